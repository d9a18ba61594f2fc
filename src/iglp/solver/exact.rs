//! Branch and bound. Models `PipelineSolver::solveExact` (AMDGPUIGroupLP.cpp).
//!
//! The search is depth first, with one level for each instruction. A level tries its groups from the cheapest, and
//! last of all leaves the instruction out. Of equally cheap assignments the first one found wins, so equal groups
//! must be tried in llc's order.

use super::state::{PipelineInstr, SolverCheckpoint, SolverState};
use crate::iglp::group::AssignedNode;
use crate::iglp::record::SolverStop;

/// A unit of work is one group or member looked at, or one word of reachability changed.
const WORK_BUDGET: usize = 30_000_000;
/// Bounds the memory that is held for backtracking, at 16 bytes each.
const MAX_HELD: usize = 4_000_000;

#[derive(Clone, Copy)]
struct SearchBranch {
    cost: u64,
    /// Absent for leaving the instruction out.
    group: Option<u32>,
}

/// One instruction's place in the search.
struct SearchLevel {
    /// The cost of the instructions before it.
    cost: u64,
    /// Those not yet tried, the next one last.
    branches: Vec<SearchBranch>,
    /// The group that it is in at present, and the state before that.
    assigned: Option<(usize, SolverCheckpoint)>,
    /// How many branches this level and those before it began with.
    held: usize,
}

/// Replaces the greedy assignment with the best one that costs less than `bound`, if there is one.
pub fn improve(mut state: SolverState<'_>, instrs: &[PipelineInstr], miss_penalty: u64, mut bound: u64) -> SolverStop {
    let gives_up_early = state.region.profile.costly_group_ends_branch;
    let mut best: Vec<Vec<AssignedNode>> =
        state.pipelines.iter_mut().map(|pipeline| pipeline.replace(Vec::new())).collect();
    let mut stack = vec![SearchLevel::new(&state, instrs[0], miss_penalty, 0, 0)];
    let mut work = 0;
    let stop = loop {
        let Some(depth) = stack.len().checked_sub(1) else { break SolverStop::Exhausted };
        let level = &mut stack[depth];
        let instr = instrs[depth];
        if let Some((group, before)) = level.assigned.take() {
            state.undo(instr, group, before);
        }
        let Some(branch) = level.branches.pop() else {
            stack.pop();
            continue;
        };
        let cost = level.cost + branch.cost;
        if cost > bound {
            // The groups that are left cost no less, but leaving the instruction out may.
            if gives_up_early {
                stack.pop();
            }
            continue;
        }
        let group = branch.group.map(|group| group as usize);
        let rules = state.rules(instr.pipeline);
        // Rules remember what they are asked, so they are asked even for a branch that only equals the bound.
        let is_accepted = group.is_none_or(|group| rules.accepts(group, instr.node));
        if !is_accepted || cost == bound {
            continue;
        }

        work += 1 + rules.pipeline.groups.len() + rules.pipeline.assigned().len();
        let before = state.checkpoint();
        if let Some(group) = group {
            state.assign(instr, group);
            level.assigned = Some((group, before));
        }
        let changes = state.checkpoint().reach.changes();
        work += changes - before.reach.changes();
        let held = level.held;
        if let Some(&next) = instrs.get(depth + 1) {
            stack.push(SearchLevel::new(&state, next, miss_penalty, cost, held));
        } else {
            bound = cost;
            best = state.pipelines.iter().map(|pipeline| pipeline.assigned().to_vec()).collect();
        }

        if bound == 0 {
            break SolverStop::Perfect;
        }
        if work > WORK_BUDGET || changes + held > MAX_HELD {
            break SolverStop::Budget;
        }
    };
    for (pipeline, assigned) in state.pipelines.iter_mut().zip(best) {
        pipeline.replace(assigned);
    }
    stop
}

impl SearchLevel {
    /// Models `PipelineSolver::populateReadyList` (AMDGPUIGroupLP.cpp).
    fn new(state: &SolverState<'_>, instr: PipelineInstr, miss_penalty: u64, cost: u64, held: usize) -> Self {
        let mut costs = state.costs(instr);
        let mut branches = Vec::new();
        for (position, group) in state.pipelines[instr.pipeline].groups.iter().enumerate() {
            // A full group is never taken, but it stays in the list, where it shifts the others in the sort.
            if group.is_candidate(instr.node) {
                let cost = if group.is_full() { miss_penalty } else { costs.of(position) };
                branches.push(SearchBranch { cost, group: Some(position as u32) });
            }
        }
        sort_as_std_sort(&mut branches);
        branches.push(SearchBranch { cost: miss_penalty, group: None });
        branches.reverse();
        Self { cost, held: held + branches.len(), branches, assigned: None }
    }
}

/// Sorts by cost, and leaves equal costs in the order that `std::sort` does in an llc built with libstdc++: it
/// partitions ranges of more than 16 around a median of three, which shuffles them, and then sorts stably.
fn sort_as_std_sort(branches: &mut [SearchBranch]) {
    const LONGEST_UNPARTITIONED: usize = 16;
    let mut ranges = vec![&mut *branches];
    while let Some(range) = ranges.pop() {
        if range.len() > LONGEST_UNPARTITIONED {
            let cut = partition(range);
            let (cheap, costly) = range.split_at_mut(cut);
            ranges.extend([cheap, costly]);
        }
    }
    branches.sort_by_key(|branch| branch.cost);
}

/// Hoare's partition, with the pivot kept at the front. Returns where the costlier part starts.
fn partition(range: &mut [SearchBranch]) -> usize {
    let first = 1;
    let middle = range.len() / 2;
    let last = range.len() - 1;
    let less = |one: usize, other: usize| range[one].cost < range[other].cost;
    let median = match (less(first, middle), less(middle, last), less(first, last)) {
        (true, true, _) | (false, false, false) => middle,
        (true, false, true) | (false, true, false) => last,
        (true, false, false) | (false, _, true) => first,
    };
    range.swap(0, median);
    let pivot = range[0].cost;
    let mut low = 1;
    let mut high = range.len();
    loop {
        low += range[low..].iter().take_while(|branch| branch.cost < pivot).count();
        high -= 1 + range[..high].iter().rev().take_while(|branch| branch.cost > pivot).count();
        if low >= high {
            return low;
        }
        range.swap(low, high);
        low += 1;
    }
}
