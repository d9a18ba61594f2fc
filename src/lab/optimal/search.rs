//! Branch and bound over all orders that keep the dependences.
//!
//! A prefix is dropped only if a lower bound shows that it cannot beat the best order, or if another
//! order of the same instructions, searched already, left the machine nowhere later.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::machine::{Machine, Set, State, Unit, members};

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

/// One job's demand on one unit.
struct Demand {
    job: usize,
    cycles: u64,
    /// The least that the region lasts after the job has let go of the unit.
    rest: u64,
}

struct Search<'a> {
    machine: &'a Machine,
    /// By job, the least that the region lasts from its start on.
    tails: Vec<u64>,
    /// Those with the longest rest first.
    demands: Vec<(Unit, Vec<Demand>)>,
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
    let tails = tails(machine);
    let (demands, searched) = (demands(machine, &tails), FxHashMap::default());
    let mut search =
        Search { machine, tails, demands, searched, times_kept: 0, prefix: Vec::new(), best, steps: 0, budget };
    let floor = search.bound(&machine.idle());
    let is_whole = search.extend(&machine.idle(), floor).is_some();
    let (length, order) = search.best;
    Found { order, length, lower_bound: if is_whole { length } else { floor }, steps: search.steps }
}

fn tails(machine: &Machine) -> Vec<u64> {
    let mut tails: Vec<u64> = machine.jobs.iter().map(|job| job.duration()).collect();
    for (later, job) in machine.jobs.iter().enumerate().rev() {
        for earlier in members(job.after) {
            let cost = &machine.jobs[earlier].cost;
            // A job that waits in a queue may start after one that was issued later.
            let starts_at_issue = cost.issues && cost.holds.iter().all(|&(unit, _)| machine.units[unit].queue == 0);
            if job.reads >> earlier & 1 == 1 {
                tails[earlier] = tails[earlier].max(u64::from(cost.latency) + tails[later]);
            } else if starts_at_issue && job.cost.issues {
                tails[earlier] = tails[earlier].max(tails[later]);
            }
        }
    }
    tails
}

fn demands(machine: &Machine, tails: &[u64]) -> Vec<(Unit, Vec<Demand>)> {
    let mut all: Vec<_> = machine.units.iter().chain([&machine.slots]).map(|&unit| (unit, Vec::new())).collect();
    for (job, found) in machine.jobs.iter().enumerate().filter(|(_, job)| job.cost.issues) {
        for &(unit, cycles) in found.cost.holds.iter().chain(&[(machine.units.len(), 1)]) {
            all[unit].1.push(Demand { job, cycles: cycles.into(), rest: tails[job] - u64::from(cycles) });
        }
    }
    all.iter_mut().for_each(|(_, demands)| demands.sort_by_key(|demand| Reverse(demand.rest)));
    all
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
        let try_next = |job: usize| {
            let next = self.machine.issue(state, job);
            (self.bound(&next).max(floor), job, next)
        };
        let mut choices: Vec<_> = ready.into_iter().map(try_next).collect();
        choices.sort_by_key(|(bound, job, next)| (*bound, next.now, Reverse(self.tails[*job])));
        for (bound, job, next) in choices {
            self.prefix.push(job);
            self.extend(&next, bound)?;
            self.prefix.pop();
        }
        Some(())
    }

    /// The longest chain of dependences that is left or, if more, the work that is left for one unit.
    fn bound(&self, state: &State) -> u64 {
        let left = self.machine.left(state);
        let next_issue = state.now.max(state.times[self.machine.slots.first]);
        let earliest = |job: usize| {
            let issues = self.machine.jobs[job].cost.issues;
            state.times[job].max(if issues { next_issue } else { 0 })
        };
        let mut bound = members(left).map(|job| earliest(job) + self.tails[job]).fold(state.end, u64::max);
        for (unit, demands) in &self.demands {
            let (mut first, mut work) = (u64::MAX, 0);
            // Of the jobs so far, one copy has at least its share, and the last of them at least this rest.
            for demand in demands.iter().filter(|demand| left >> demand.job & 1 == 1) {
                first = first.min(earliest(demand.job).max(state.times[unit.first]));
                work += demand.cycles;
                bound = bound.max(first + work.div_ceil(unit.copies as u64) + demand.rest);
            }
        }
        bound
    }

    /// If not, remembers the state.
    fn is_dominated(&mut self, state: &State) -> bool {
        // To a job that issues, all times up to now are alike.
        let is_free = |at: usize| self.machine.jobs.get(at).is_some_and(|job| !job.cost.issues);
        let times =
            state.times.iter().enumerate().map(|(at, &time)| if is_free(at) { time } else { time.max(state.now) });
        let own: Vec<u64> = [state.now, state.end].into_iter().chain(times).collect();
        let is_no_later = |a: &[u64], b: &[u64]| a.iter().zip(b).all(|(a, b)| a <= b);
        if self.searched.get(&state.done).is_some_and(|rivals| rivals.iter().any(|rival| is_no_later(rival, &own))) {
            return true;
        }
        if self.times_kept < MAX_TIMES {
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
