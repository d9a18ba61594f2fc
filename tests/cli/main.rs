//! Tests of the `schedlab` command, as a user runs it.

mod analyses;
#[cfg(unix)]
mod compilers;
mod diagnose;
mod diff;
mod experiments;
mod explain;
#[cfg(unix)]
mod faults;
mod hand_written;
mod handling;
#[cfg(unix)]
mod lab;
mod layers;
mod limits;
mod loops;
#[cfg(unix)]
mod pages;
mod pictures;
mod prediction;
#[cfg(unix)]
mod reentry;
#[cfg(unix)]
mod releases;
mod run;
#[cfg(unix)]
mod scratch;
mod support;
mod targets;
mod traces;
mod tune;
mod tune_source;
mod workloads;
