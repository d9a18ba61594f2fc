//! Branch and bound, in the order of `-amdgpu-igrouplp-exact-solver`, so that ties end the same.

use super::Task;
use super::trial::{Mark, Trial};
use crate::iglp::SolverStop;
use crate::iglp::plan::{Line, Seat};

/// A unit of work is one group or member looked at, or one word of reachability changed.
const WORK_BUDGET: usize = 30_000_000;
/// Bounds the memory that is held for backtracking, at 16 bytes each.
const MAX_HELD: usize = 4_000_000;

/// One instruction's place in the search.
struct Frame {
    /// The cost of the instructions before it.
    cost: u64,
    /// Price and group of the choices not yet tried, the next one last. No group means leaving it out.
    choices: Vec<(u64, Option<usize>)>,
    placed: Option<(usize, Mark)>,
    /// How many choices this frame and those below it began with.
    held: usize,
}

/// Replaces the greedy assignment with the best one that costs less than `bound`, if there is one.
pub fn improve(mut trial: Trial<'_>, tasks: &[Task], penalty: u64, mut bound: u64) -> SolverStop {
    let mut best: Vec<Vec<Seat>> = trial.lines.iter_mut().map(|line| reseat(line, Vec::new())).collect();
    let mut stack = vec![Frame::new(&trial, tasks[0], penalty, 0, 0)];
    let mut work = 0;
    let stop = loop {
        let Some(depth) = stack.len().checked_sub(1) else { break SolverStop::Exhausted };
        let (frame, task) = (&mut stack[depth], tasks[depth]);
        if let Some((stage, mark)) = frame.placed.take() {
            trial.undo(task, stage, mark);
        }
        // A group that is too dear ends the frame, even where leaving the instruction out is cheaper.
        let Some((price, stage)) = frame.choices.pop().filter(|&(price, _)| frame.cost + price <= bound) else {
            stack.pop();
            continue;
        };
        let scene = trial.scene(task.0);
        let is_open = stage.is_none_or(|stage| !scene.line.stages[stage].is_full() && scene.admits(stage, task.1));
        let cost = frame.cost + price;
        if !is_open || cost >= bound {
            continue;
        }
        work += 1 + scene.line.stages.len() + scene.line.seats.len();
        let before = trial.mark();
        if let Some(stage) = stage {
            trial.place(task, stage);
            frame.placed = Some((stage, before));
        }
        let (changes, held) = (trial.mark().reach.changes(), frame.held);
        work += changes - before.reach.changes();
        if let Some(&next) = tasks.get(depth + 1) {
            stack.push(Frame::new(&trial, next, penalty, cost, held));
        } else {
            bound = cost;
            best = trial.lines.iter().map(|line| line.seats.clone()).collect();
        }
        if bound == 0 {
            break SolverStop::Perfect;
        } else if work > WORK_BUDGET || changes + held > MAX_HELD {
            break SolverStop::Budget;
        }
    };
    for (line, seats) in trial.lines.iter_mut().zip(best) {
        reseat(line, seats);
    }
    stop
}

impl Frame {
    fn new(trial: &Trial<'_>, task: Task, penalty: u64, cost: u64, held: usize) -> Self {
        let mut prices = trial.prices(task);
        let stages = trial.lines[task.0].stages.iter().enumerate().filter(|(_, stage)| stage.is_candidate(task.1));
        let mut choices: Vec<_> =
            stages.map(|(at, stage)| (if stage.is_full() { penalty } else { prices.of(at) }, Some(at))).collect();
        partition_as_libstdcxx(&mut choices);
        choices.sort_by_key(|&(price, _)| price);
        choices.push((penalty, None));
        choices.reverse();
        Self { cost, held: held + choices.len(), choices, placed: None }
    }
}

/// Returns the seats that the line had.
fn reseat(line: &mut Line, seats: Vec<Seat>) -> Vec<Seat> {
    line.stages.iter_mut().for_each(|stage| stage.filled = 0);
    seats.iter().for_each(|seat| line.stages[seat.stage as usize].filled += 1);
    std::mem::replace(&mut line.seats, seats)
}

/// llc sorts the choices with `std::sort`, whose quicksort stage shuffles equal prices in lists of
/// more than 16. After that stage, it sorts stably.
fn partition_as_libstdcxx<T>(items: &mut [(u64, T)]) {
    let mut ranges = vec![items];
    while let Some(items) = ranges.pop() {
        if items.len() <= 16 {
            continue;
        }
        let (first, middle, last) = (1, items.len() / 2, items.len() - 1);
        let less = |one: usize, other: usize| items[one].0 < items[other].0;
        let median = match (less(first, middle), less(middle, last), less(first, last)) {
            (true, true, _) | (false, false, false) => middle,
            (true, false, true) | (false, true, false) => last,
            (true, false, false) | (false, _, true) => first,
        };
        items.swap(0, median);
        let pivot = items[0].0;
        let (mut low, mut high) = (1, items.len());
        loop {
            low += items[low..].iter().take_while(|item| item.0 < pivot).count();
            high -= 1 + items[..high].iter().rev().take_while(|item| item.0 > pivot).count();
            if low >= high {
                break;
            }
            items.swap(low, high);
            low += 1;
        }
        ranges.extend(<[_; 2]>::from(items.split_at_mut(low)));
    }
}
