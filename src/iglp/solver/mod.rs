//! Assigns instructions to groups. The cost of a choice is the number of members of other groups
//! that it cannot be ordered with.

mod exact;
#[cfg(test)]
mod tests;
mod trial;

use self::trial::Trial;
use super::plan::{Line, Watch};
use super::view::View;
use super::{Solver, SolverStop};
use crate::dag::{NodeId, Reachability};

/// An instruction to place, and the position of its pipeline.
type Task = (usize, NodeId);

/// Fills the pipelines' seats.
pub fn solve(
    view: &View<'_>,
    reach: &Reachability,
    lines: &mut [Line],
    watch: Option<Watch>,
    solver: Solver,
) -> SolverStop {
    let tasks = lines.iter().enumerate().flat_map(|(at, line)| line.candidates.iter().map(move |&node| (at, node)));
    let tasks: Vec<Task> = tasks.collect();
    if tasks.is_empty() {
        return SolverStop::NothingToPlace;
    }
    let penalty = tasks.len() as u64 / 2 + 1;
    let mut trial = Trial::new(view, reach.clone(), lines, watch.as_ref());
    let bound = tasks.iter().map(|&task| place_greedily(&mut trial, task, solver).unwrap_or(penalty)).sum();
    if solver == Solver::Greedy || bound == 0 {
        return SolverStop::Greedy;
    }
    exact::improve(Trial::new(view, reach.clone(), lines, watch.as_ref()), &tasks, penalty, bound)
}

/// Gives the instruction to the first of its cheapest groups, if any takes it.
///
/// Returns what LLVM 22 adds to the bound of the exact search: the cost of the last group that it
/// priced, which need not be the one that it chose.
fn place_greedily(trial: &mut Trial<'_>, task: Task, solver: Solver) -> Option<u64> {
    let (line, node) = task;
    let scene = trial.scene(line);
    let mut prices = trial.prices(task);
    let mut best: Option<(u64, usize)> = None;
    let mut last = 0;
    for (position, stage) in scene.line.stages.iter().enumerate() {
        // Rules remember what they are asked, so they are asked even once no group can be cheaper.
        if stage.is_full() || !stage.is_candidate(node) || !scene.admits(position, node) {
            continue;
        }
        if solver == Solver::Greedy && best.is_some_and(|(cost, _)| prices.floor() >= cost) {
            continue;
        }
        last = prices.of(position);
        if best.is_none_or(|(cost, _)| last < cost) {
            best = Some((last, position));
        }
        if last == 0 {
            break;
        }
    }
    trial.place(task, best?.1);
    Some(last)
}
