//! Branch and bound over all orders that keep the dependences.
//!
//! A prefix is dropped for one of three reasons, none of which can lose a shorter order:
//! - a lower bound shows that it cannot beat the best one;
//! - another order of the same instructions, searched already, left the machine nowhere later;
//! - it ends with a stall in which another instruction could have come and gone without a trace.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::bounds::Bounds;
use super::machine::{Machine, Set, State};

/// The times that the table of searched states may hold, and its states for one set of instructions.
const MAX_TIMES: usize = 8 << 20;
const MAX_RIVALS: usize = 16;

pub struct Found {
    pub order: Vec<usize>,
    pub length: u64,
    /// No order is shorter. It equals `length` unless the budget ran out.
    pub lower_bound: u64,
    pub steps: u64,
}

struct Search<'a> {
    machine: &'a Machine,
    bounds: Bounds<'a>,
    searched: FxHashMap<Set, Vec<Vec<u64>>>,
    times_kept: usize,
    prefix: Vec<usize>,
    best: (u64, Vec<usize>),
    steps: u64,
    budget: u64,
}

/// Starts from the best of the `known` orders. A step is one instruction tried at the end of a prefix.
pub fn shortest<'a>(machine: &Machine, known: impl Iterator<Item = &'a Vec<usize>>, budget: u64) -> Found {
    let as_written: Vec<usize> = (0..machine.jobs.len()).collect();
    let priced = |order: Vec<usize>| Some((machine.length(&order)?, order));
    let best = known.cloned().chain([as_written]).filter_map(priced).min().unwrap_or((u64::MAX, Vec::new()));
    let (bounds, searched) = (Bounds::new(machine), FxHashMap::default());
    let mut search = Search { machine, bounds, searched, times_kept: 0, prefix: Vec::new(), best, steps: 0, budget };
    let floor = search.bounds.of(&machine.idle());
    let is_whole = search.extend(&machine.idle(), floor).is_some();
    let (length, order) = search.best;
    Found { order, length, lower_bound: if is_whole { length } else { floor }, steps: search.steps }
}

impl Search<'_> {
    /// Searches all completions of the prefix, none of which is shorter than `floor`. Fails when out of budget.
    fn extend(&mut self, state: &State, floor: u64) -> Option<()> {
        if floor >= self.best.0 {
            return Some(());
        }
        if self.machine.left(state) == 0 {
            self.best = (state.end, self.prefix.clone());
            return Some(());
        }
        if self.is_dominated(state) {
            return Some(());
        }
        let mut ready: Vec<usize> = self.machine.ready(state).collect();
        // A job that takes no slot has the same times wherever it stands.
        if let Some(&free) = ready.iter().find(|&&job| !self.machine.jobs[job].cost.issues) {
            ready = vec![free];
        }
        self.steps = Some(self.steps + ready.len() as u64).filter(|&steps| steps <= self.budget)?;
        let nexts: Vec<(usize, State)> = ready.into_iter().map(|job| (job, self.machine.issue(state, job))).collect();
        let filler = nexts.iter().map(|(job, next)| (self.machine.settled(next, *job), *job)).min()?;
        let is_tight = |(job, next): &(usize, State)| *job == filler.1 || next.now < filler.0;
        let with_bound = |(job, next): (usize, State)| (self.bounds.of(&next).max(floor), job, next);
        let mut choices: Vec<_> = nexts.into_iter().filter(is_tight).map(with_bound).collect();
        choices.sort_by_key(|(bound, job, next)| (*bound, next.now, Reverse(self.bounds.tails[*job])));
        for (bound, job, next) in choices {
            self.prefix.push(job);
            self.extend(&next, bound)?;
            self.prefix.pop();
        }
        Some(())
    }

    /// If not, remembers the state.
    fn is_dominated(&mut self, state: &State) -> bool {
        // To a job that issues, all times up to now are alike. What has ended before the best length cannot matter.
        let is_free = |at: usize| self.machine.jobs.get(at).is_some_and(|job| !job.cost.issues);
        let times =
            state.times.iter().enumerate().map(|(at, &time)| if is_free(at) { time } else { time.max(state.now) });
        let mut own: Vec<u64> = [state.end.max(self.best.0 - 1), state.now].into_iter().chain(times).collect();
        let is_no_later = |a: &[u64], b: &[u64]| a.iter().zip(b).all(|(a, b)| a <= b);
        if self.searched.get(&state.done).is_some_and(|rivals| rivals.iter().any(|rival| is_no_later(rival, &own))) {
            return true;
        }
        if self.times_kept < MAX_TIMES {
            own[0] = state.end;
            let rivals = self.searched.entry(state.done).or_default();
            self.times_kept -= rivals.len() * own.len();
            rivals.retain(|rival| !is_no_later(&own, rival));
            rivals.truncate(MAX_RIVALS - 1);
            self.times_kept += (rivals.len() + 1) * own.len();
            rivals.insert(0, own);
        }
        false
    }
}
