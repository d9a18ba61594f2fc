//! Tests of the `schedlab` command, as a user runs it.

mod analyses;
mod targets;
mod workloads;
