//! IGLP: the order that `sched_barrier`, `sched_group_barrier` and `iglp_opt` ask for.
//!
//! Models AMDGPUIGroupLP.cpp. The mutation reads a region's directives and makes groups of them (`builder`), or has
//! a strategy make them (`builtin`, `strategy`). The `solver` assigns instructions to the groups, and `link` turns
//! the filled groups into edges of the DAG.

mod builder;
mod builtin;
mod edges;
mod group;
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
pub use crate::profile::IglpStrategy;

use crate::dag::Dag; // ALIAS
use crate::profile::Profile; // ALIAS
use crate::program::Function; // ALIAS
use crate::reuse::{Site, Store}; // ALIAS

pub type Mask = SchedGroupMask; // ALIAS
pub type Entry = SchedulingPhase; // ALIAS
pub type Placement = IglpRecord; // ALIAS
pub type Pipeline = FilledPipeline; // ALIAS
pub type Group = FilledGroup; // ALIAS
pub type Member = GroupMember; // ALIAS
pub type Fence = SchedBarrier; // ALIAS
pub type Stop = SolverStop; // ALIAS

// ALIAS: `IGroupLpMutation`
pub struct Request<'a> {
    pub entry: SchedulingPhase,
    pub solver: Solver,
    pub strategy: Option<&'a Strategy>,
}

// ALIAS: `IGroupLpMutation::apply`
pub fn apply(
    dag: &mut Dag,
    function: &Function,
    request: &Request<'_>,
    site: Site<'_>,
    store: &mut Store,
) -> Option<IglpRecord> {
    let Request { entry, solver, strategy } = *request;
    IGroupLpMutation { profile: Profile::usual(), phase: entry, solver, strategy }.apply(dag, function, site, store)
}

// ALIAS: `profile.iglp.strategy(id)`
pub fn strategy_name(id: i64) -> Option<&'static str> {
    IglpStrategy::from_id(id).map(IglpStrategy::name)
}
