//! The greedy solver: each instruction in turn takes the first of its cheapest groups.

use super::state::{PipelineInstr, SolverState};
use crate::iglp::options::Solver;

#[derive(Clone, Copy)]
struct GreedyChoice {
    group: usize,
    /// The members of other groups that it cannot be ordered with.
    missed: u64,
    /// What it adds to the bound.
    counted: u64,
}

/// Returns the bound for the exact search, which has a meaning only if `solver` is the exact one.
/// Models `PipelineSolver::solveGreedy` (AMDGPUIGroupLP.cpp).
pub fn solve(mut state: SolverState<'_>, instrs: &[PipelineInstr], miss_penalty: u64, solver: Solver) -> u64 {
    let mut bound = 0;
    let mut is_linking = true;
    for &instr in instrs {
        match greedy_find(&state, instr, solver) {
            Some(choice) => {
                if is_linking {
                    // Some releases move each later choice's edges into their list of all edges before they add them.
                    let has_edges = state.members_outside(instr.pipeline, choice.group) > choice.missed;
                    is_linking = state.region.profile.greedy_links_every_choice || !has_edges;
                    state.assign(instr, choice.group);
                } else {
                    state.assign_unlinked(instr, choice.group);
                }
                bound += choice.counted;
            }
            None => bound += miss_penalty,
        }
    }
    bound
}

/// The first of the cheapest groups that accept the instruction.
/// Models `PipelineSolver::greedyFind` (AMDGPUIGroupLP.cpp).
fn greedy_find(state: &SolverState<'_>, instr: PipelineInstr, solver: Solver) -> Option<GreedyChoice> {
    let rules = state.rules(instr.pipeline);
    let mut costs = state.costs(instr);
    let mut best: Option<GreedyChoice> = None;
    let mut last_cost = 0;
    for (position, group) in rules.pipeline.groups.iter().enumerate() {
        // Rules remember what they are asked, so they are asked even once no group can be cheaper.
        if !group.is_candidate(instr.node) || !rules.accepts(position, instr.node) {
            continue;
        }
        // Only the exact search needs the cost of a group that cannot win.
        if solver == Solver::Greedy && best.is_some_and(|best| costs.lower_bound() >= best.missed) {
            continue;
        }
        last_cost = costs.of(position);
        if best.is_none_or(|best| last_cost < best.missed) {
            best = Some(GreedyChoice { group: position, missed: last_cost, counted: last_cost });
        }
        if last_cost == 0 {
            break;
        }
    }
    let best = best?;
    let counted = if rules.region.profile.greedy_cost_is_last_tried { last_cost } else { best.missed };
    Some(GreedyChoice { counted, ..best })
}
