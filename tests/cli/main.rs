//! Tests of the `schedlab` command, as a user runs it.

mod analyses;
mod experiments;
mod prediction;
mod run;
mod support;
mod targets;
mod workloads;
