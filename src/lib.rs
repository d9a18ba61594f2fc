//! A simulator of LLVM's instruction schedulers.

mod alias;
mod analysis;
mod check;
mod cli;
mod compile;
mod dag;
mod diagnostic;
#[cfg(test)]
mod fuzz;
mod hazard;
mod kernel;
mod lab;
mod liveness;
mod llc;
mod lower;
mod mir;
mod pipeline;
mod program;
mod regalloc;
mod report;
mod reuse;
mod sched;
mod sim;
mod target;
mod waits;
mod workload;
mod yaml;

pub use cli::main;
#[doc(hidden)]
pub use lab::phase_timers;
