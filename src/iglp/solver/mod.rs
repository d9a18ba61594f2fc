//! Assigns instructions to groups. Models `PipelineSolver` (AMDGPUIGroupLP.cpp).
//!
//! The cost of an assignment is the number of members of other groups that the instruction cannot be ordered with,
//! because the edge would close a cycle.

mod costs;
mod exact;
mod greedy;
mod rules;
mod state;
#[cfg(test)]
mod tests;

use self::state::{PipelineInstr, SolverState};
use super::group::SyncPipeline;
use super::options::Solver;
use super::record::SolverStop;
use super::region::IglpRegion;
use super::rule::WatchedEdges;
use crate::dag::Reachability;

/// Fills the pipelines' groups. Models `PipelineSolver::solve` (AMDGPUIGroupLP.cpp).
pub fn solve(
    region: &IglpRegion<'_>,
    reach: &Reachability,
    pipelines: &mut [SyncPipeline],
    watched: Option<&WatchedEdges>,
    solver: Solver,
) -> SolverStop {
    let mut instrs = Vec::new();
    for (position, pipeline) in pipelines.iter().enumerate() {
        instrs.extend(pipeline.candidates.iter().map(|&node| PipelineInstr { pipeline: position, node }));
    }
    if instrs.is_empty() {
        return SolverStop::NothingToPlace;
    }
    // What it costs to leave an instruction out of all groups: `MissPenalty`.
    let miss_penalty = instrs.len() as u64 / 2 + 1;
    let state = SolverState::new(region, reach.clone(), pipelines, watched);
    let bound = greedy::solve(state, &instrs, miss_penalty, solver);
    if solver == Solver::Greedy || bound == 0 {
        return SolverStop::Greedy;
    }
    let state = SolverState::new(region, reach.clone(), pipelines, watched);
    exact::improve(state, &instrs, miss_penalty, bound)
}
