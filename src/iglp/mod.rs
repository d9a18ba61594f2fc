//! IGLP: the order that `sched_barrier`, `sched_group_barrier` and `iglp_opt` ask for.
//!
//! Models AMDGPUIGroupLP.cpp. The mutation reads a region's directives and makes groups of them (`builder`), or has
//! a strategy make them (`builtin`, `strategy`). The `solver` assigns instructions to the groups, and `link` turns
//! the filled groups into edges of the DAG.

mod builder;
mod builtin;
mod edges;
mod group;
mod inline_asm;
mod later_groups;
mod link;
mod mask;
mod mutation;
mod options;
mod pipeline;
mod record;
mod region;
mod rule;
mod sched_barrier;
mod solver;
mod strategy;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;

pub use self::mask::SchedGroupMask;
pub use self::mutation::{IGroupLpMutation, carries_state};
pub use self::options::{SchedulingPhase, Solver};
pub use self::pipeline::{GroupSpec, PipelineSpec};
pub use self::record::*;
pub use self::strategy::Strategy;
#[cfg(any(test, feature = "fuzzing"))]
pub use self::strategy::formula::Formula;
