//! Lower bounds on the length of any order that begins with a given prefix.

use std::collections::BinaryHeap;

use super::machine::{Job, Machine, State, Unit, members};

pub struct Bounds<'a> {
    machine: &'a Machine,
    /// By job, the least that the region lasts from its start on.
    pub tails: Vec<u64>,
    /// By job, the later ones that it delays, and by how much at least from its start.
    delays: Vec<Vec<(usize, u64)>>,
    /// Each unit with the jobs that hold it, and for how long.
    demands: Vec<(Unit, Vec<(usize, u64)>)>,
}

/// Work for one unit.
struct Piece {
    earliest: u64,
    work: u64,
    /// The least that the region lasts after it.
    rest: u64,
}

impl<'a> Bounds<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        let (jobs, units) = (&machine.jobs, &machine.units);
        let mut tails: Vec<u64> = jobs.iter().map(Job::duration).collect();
        let mut delays = vec![Vec::new(); jobs.len()];
        let mut demands: Vec<_> = units.iter().chain([&machine.slots]).map(|&unit| (unit, Vec::new())).collect();
        for (later, job) in jobs.iter().enumerate().rev() {
            for earlier in members(job.after) {
                let cost = &jobs[earlier].cost;
                // A job that waits in a queue may start after one that was issued later.
                let starts_at_issue = cost.issues && cost.holds.iter().all(|&(unit, _)| units[unit].queue == 0);
                let by_order = (starts_at_issue && job.cost.issues).then_some(u64::from(machine.slots.copies == 1));
                let by_result = (job.reads >> earlier & 1 == 1).then_some(u64::from(cost.latency));
                if let Some(delay) = by_order.max(by_result) {
                    tails[earlier] = tails[earlier].max(delay + tails[later]);
                    delays[earlier].push((later, delay));
                }
            }
            for &(unit, cycles) in job.cost.holds.iter().chain(&[(units.len(), 1)]).filter(|_| job.cost.issues) {
                demands[unit].1.push((later, cycles.into()));
            }
        }
        Self { machine, tails, delays, demands }
    }

    /// The longest chain of dependences that is left or, if more, what the work left for one unit takes.
    pub fn of(&self, state: &State) -> u64 {
        let (machine, left) = (self.machine, self.machine.left(state));
        let next_issue = state.now.max(state.times[machine.slots.first]);
        let (mut issues, mut bound) = (state.times[..machine.jobs.len()].to_vec(), state.end);
        for job in members(left) {
            let cost = &machine.jobs[job].cost;
            let mut start = issues[job];
            if cost.issues {
                issues[job] = start.max(next_issue);
                let free = cost.holds.iter().map(|&(unit, _)| state.times[machine.units[unit].first]);
                start = free.fold(issues[job], u64::max);
            }
            bound = bound.max(start + self.tails[job]);
            self.delays[job].iter().for_each(|&(later, delay)| issues[later] = issues[later].max(start + delay));
        }
        for (unit, demands) in &self.demands {
            // Several copies are no faster than one that is so many times as fast.
            let speed = unit.copies as u64;
            let piece = |&(job, work): &(usize, u64)| {
                let earliest = issues[job].max(state.times[unit.first]);
                Piece { earliest: earliest * speed, work, rest: (self.tails[job] - work) * speed }
            };
            let pieces = demands.iter().filter(|(job, _)| left >> job & 1 == 1).map(piece);
            bound = bound.max(with_interruptions(pieces.collect()).div_ceil(speed));
        }
        bound
    }
}

/// The least length if a unit could put a piece aside at any time: it then always takes the one with the longest rest.
fn with_interruptions(mut pieces: Vec<Piece>) -> u64 {
    pieces.sort_unstable_by_key(|piece| piece.earliest);
    let (mut waiting, mut length) = (BinaryHeap::new(), 0);
    for (position, piece) in pieces.iter().enumerate() {
        waiting.push((piece.rest, piece.work));
        let (mut now, until) = (piece.earliest, pieces.get(position + 1).map_or(u64::MAX, |next| next.earliest));
        while now < until
            && let Some((rest, work)) = waiting.pop()
        {
            let done = work.min(until - now);
            now += done;
            if done < work {
                waiting.push((rest, work - done));
            } else {
                length = length.max(now + rest);
            }
        }
    }
    length
}
