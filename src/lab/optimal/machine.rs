//! The cost that the search minimises: a region's *length*.
//!
//! One wave issues the region once, in order, on an idle machine with the target's `hardware` timing. The
//! length is the cycle in which the last result is ready and the last unit free. Every time in the model is
//! a maximum of earlier times plus constants, so a state that is nowhere later than another never ends later.

use cranelift_entity::EntityRef;

use crate::dag::{Dag, Reason};
use crate::program::{Function, InstId};
use crate::target::{Cost, Target};

/// Instructions, by their positions in the region.
pub type Set = u128;

pub fn members(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(first)
    })
}

#[derive(Clone, Debug, Default)]
pub struct Job {
    pub cost: Cost,
    /// The earlier jobs that it must follow.
    pub after: Set,
    /// Those of them whose results it reads.
    pub reads: Set,
}

impl Job {
    /// From its start until it has nothing left to do.
    pub fn duration(&self) -> u64 {
        let held = self.cost.holds.iter().map(|&(_, cycles)| cycles);
        held.fold(self.cost.latency, u32::max).max(self.cost.issues.into()).into()
    }
}

/// Where a unit's times lie in a [`State`].
#[derive(Clone, Copy, Debug)]
pub struct Unit {
    /// When each copy is free, in ascending order; then when each of its latest jobs started, oldest first.
    pub first: usize,
    pub copies: usize,
    pub queue: usize,
}

pub struct Machine {
    pub jobs: Vec<Job>,
    pub units: Vec<Unit>,
    /// The issue slots, as a unit that each job holds for a cycle.
    pub slots: Unit,
    /// By job, those that read its result.
    pub readers: Vec<Set>,
}

#[derive(Clone, Debug)]
pub struct State {
    pub done: Set,
    /// The latest issue.
    pub now: u64,
    /// The length, if nothing else were to come.
    pub end: u64,
    /// For each job, when the results that it reads from `done` are ready; then the units' times.
    pub times: Vec<u64>,
}

impl Machine {
    /// Takes a graph of at most [`Set::BITS`] instructions.
    pub fn of_region(target: &Target, function: &Function, dag: &Dag) -> Self {
        let job = |(node, id)| {
            let mut job = Job { cost: cost_of(target, function, id), ..Job::default() };
            for edge in dag[node].predecessors.iter().filter(|edge| !edge.reason.is_weak()) {
                job.after |= 1 << edge.node.index();
                job.reads |= Set::from(edge.reason == Reason::Data) << edge.node.index();
            }
            job
        };
        let hardware = &target.hardware;
        let units = hardware.units.values().map(|unit| (unit.count.get().into(), unit.queue.into()));
        let width = hardware.out_of_order.as_ref().map_or(1, |core| core.width() as usize);
        Self::new(dag.instructions().map(job).collect(), units, width)
    }

    /// Each unit is given as its copies and the length of its queue.
    pub fn new(jobs: Vec<Job>, units: impl Iterator<Item = (usize, usize)>, width: usize) -> Self {
        let mut next = jobs.len();
        let mut lay_out = |(copies, queue): (usize, usize)| {
            next += copies + queue;
            Unit { first: next - copies - queue, copies, queue }
        };
        let units = units.map(&mut lay_out).collect();
        let slots = lay_out((width, 0));
        let mut readers = vec![0; jobs.len()];
        for (reader, job) in jobs.iter().enumerate() {
            members(job.reads).for_each(|writer| readers[writer] |= 1 << reader);
        }
        Self { jobs, units, slots, readers }
    }

    pub fn idle(&self) -> State {
        State { done: 0, now: 0, end: 0, times: vec![0; self.slots.first + self.slots.copies] }
    }

    pub fn left(&self, state: &State) -> Set {
        Set::MAX.checked_shr(Set::BITS - self.jobs.len() as u32).unwrap_or(0) & !state.done
    }

    /// The jobs that may come next.
    pub fn ready(&self, state: &State) -> impl Iterator<Item = usize> {
        members(self.left(state)).filter(|&job| self.jobs[job].after & !state.done == 0)
    }

    /// Nothing if `order` is not an order of all jobs that keeps their dependences.
    pub fn length(&self, order: &[usize]) -> Option<u64> {
        let step = |state: State, &job: &usize| self.ready(&state).any(|it| it == job).then(|| self.issue(&state, job));
        order.iter().try_fold(self.idle(), step).filter(|state| self.left(state) == 0).map(|state| state.end)
    }

    /// An order that keeps the dependences, and is `wanted` if that does. Allocation removes some
    /// instructions; each comes back just before the first that must follow it.
    pub fn completed(&self, wanted: impl Iterator<Item = usize>) -> Vec<usize> {
        let (mut order, mut placed) = (Vec::new(), 0);
        wanted.chain(0..self.jobs.len()).for_each(|job| self.place(job, &mut order, &mut placed));
        order
    }

    fn place(&self, job: usize, order: &mut Vec<usize>, placed: &mut Set) {
        if *placed >> job & 1 == 0 {
            *placed |= 1 << job;
            members(self.jobs[job].after).for_each(|earlier| self.place(earlier, order, placed));
            order.push(job);
        }
    }

    /// When the job that was just issued has left the issue slots and its units as good as untouched.
    pub fn settled(&self, state: &State, job: usize) -> u64 {
        let held = self.jobs[job].cost.holds.iter().map(|&(unit, _)| self.units[unit]);
        let times = held.flat_map(|unit| &state.times[unit.first..][..unit.copies + unit.queue]);
        times.copied().fold(state.now + 1, u64::max)
    }

    pub fn issue(&self, before: &State, position: usize) -> State {
        let (job, mut state) = (&self.jobs[position], before.clone());
        let times = &mut state.times;
        let mut start = std::mem::take(&mut times[position]);
        if job.cost.issues {
            let held = || job.cost.holds.iter().map(|&(unit, cycles)| (self.units[unit], u64::from(cycles)));
            // A unit with a queue holds the wave only while that is full.
            let room = held().map(|(unit, _)| times[unit.first + if unit.queue > 0 { unit.copies } else { 0 }]);
            state.now = room.fold(start.max(state.now).max(times[self.slots.first]), u64::max);
            start = held().map(|(unit, _)| times[unit.first]).fold(state.now, u64::max);
            self.slots.occupy(times, state.now, 1);
            held().for_each(|(unit, cycles)| unit.occupy(times, start, cycles));
        }
        for reader in members(self.readers[position]) {
            times[reader] = times[reader].max(start + u64::from(job.cost.latency));
        }
        state.end = state.end.max(start + job.duration());
        state.done |= 1 << position;
        state
    }
}

/// A bundle takes one slot, and holds each unit for as long as all its members together.
fn cost_of(target: &Target, function: &Function, id: InstId) -> Cost {
    let mut total = Cost::default();
    for cost in function.unbundled(&id).iter().map(|&member| target.cost(&function[member].opcode)) {
        total.issues |= cost.issues;
        total.latency = total.latency.max(total.interval().saturating_add(cost.latency));
        for (unit, cycles) in cost.holds.into_iter().filter(|_| cost.issues) {
            match total.holds.iter_mut().find(|(held, _)| *held == unit) {
                Some((_, held)) => *held = held.saturating_add(cycles),
                None => total.holds.push((unit, cycles)),
            }
        }
    }
    total
}

impl Unit {
    fn occupy(self, times: &mut [u64], start: u64, cycles: u64) {
        let (free, started) = times[self.first..][..self.copies + self.queue].split_at_mut(self.copies);
        free[0] = start + cycles;
        free.sort_unstable();
        if let Some(oldest) = started.first_mut() {
            *oldest = start;
            started.rotate_left(1);
        }
    }
}
