//! A SIMD whose waves each issue in order, one instruction a cycle.
//!
//! Time jumps from one issue to the next: whichever wave can go first does, and of several the
//! oldest in the earliest iteration. Taking turns instead would keep the waves in step, all waiting at once.

use std::collections::VecDeque;
use std::hash::Hasher;

use rustc_hash::FxHasher;
use smallvec::{SmallVec, smallvec};

use super::StallCause;
use super::record::{Blame, Earliest, Event, Record};
use super::steady::{Core, Results};
use super::trace::{Action, Trace};
use crate::target::HardwareModel;

/// A cycle at which something ends, and the step that it belongs to.
type Until = (u64, u32);

struct Unit {
    /// By copy of the unit.
    busy: SmallVec<[Until; 2]>,
    /// When each of the latest instructions leaves the queue, oldest first.
    queued: VecDeque<Until>,
    queue: usize,
    port: usize,
}

impl Unit {
    fn first_free(&mut self) -> &mut Until {
        let copy = (0..self.busy.len()).min_by_key(|&copy| self.busy[copy].0).unwrap_or(0);
        &mut self.busy[copy]
    }

    /// What keeps the next instruction from issuing to this unit.
    fn obstacle(&self) -> Option<(Until, StallCause)> {
        match self.queue {
            0 => Some((*self.busy.iter().min()?, StallCause::Unit)),
            size if self.queued.len() == size => Some((*self.queued.front()?, StallCause::Queue)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Running,
    AtBarrier,
    Finished,
}

#[derive(Clone)]
struct Wave {
    state: State,
    iteration: u32,
    step: usize,
    /// The cycle after its last issue.
    next: u64,
    /// When its next instruction could issue if it had the SIMD to itself.
    ready: Earliest,
    results: Results,
    /// By counter: when each operation that is still counted completes, oldest first.
    counted: Vec<VecDeque<Until>>,
}

pub struct InOrderCore<'a> {
    trace: &'a Trace,
    taken_branch: u64,
    /// How many neighbouring waves meet at a barrier.
    team: usize,
    waves: Vec<Wave>,
    units: Vec<Unit>,
    /// The first cycle in which each port is free.
    ports: Vec<u64>,
    now: u64,
}

impl<'a> InOrderCore<'a> {
    pub fn new(hardware: &HardwareModel, trace: &'a Trace, waves: u32, team: u32) -> Self {
        let units = hardware.units.values().enumerate().map(|(position, unit)| Unit {
            busy: smallvec![(0, 0); unit.count.get().into()],
            queued: VecDeque::new(),
            queue: unit.queue.into(),
            port: hardware.port(position),
        });
        let wave = Wave {
            state: State::Running,
            iteration: 0,
            step: 0,
            next: 0,
            ready: Earliest::at(0),
            results: Results::new(trace),
            counted: vec![VecDeque::new(); trace.counters.names().len()],
        };
        let mut core = Self {
            trace,
            taken_branch: hardware.taken_branch.into(),
            team: team.max(1) as usize,
            waves: vec![wave; waves as usize],
            units: units.collect(),
            ports: vec![0; hardware.units.len()],
            now: 0,
        };
        (0..core.waves.len()).for_each(|wave| core.prepare(wave));
        core
    }

    /// Finds what the wave's next instruction needs from its own wave and workgroup.
    fn prepare(&mut self, index: usize) {
        let (trace, wave) = (self.trace, &mut self.waves[index]);
        let step = &trace.steps[wave.step];
        for source in trace.sources(step) {
            let blame = || Blame::on(StallCause::Operand, trace.cost_at(source.step).unit(), source.step);
            wave.ready.not_before(wave.results.ready(source.back).saturating_add_signed(source.delay.into()), blame);
        }
        match &step.action {
            Action::Wait(limits) => {
                for &(counter, allowed) in limits {
                    let counted = &mut wave.counted[counter as usize];
                    for (done, step) in counted.drain(..counted.len().saturating_sub(allowed as usize)) {
                        wave.ready.not_before(done, || Blame::on(StallCause::Counter, Some(counter as usize), step));
                    }
                }
            }
            Action::Barrier => self.arrive(index),
            Action::Execute | Action::Idle(_) => {}
        }
    }

    fn arrive(&mut self, index: usize) {
        self.waves[index].state = State::AtBarrier;
        let Some(team) = self.waves.chunks_mut(self.team).nth(index / self.team) else { return };
        if team.iter().all(|wave| wave.state == State::AtBarrier) {
            let last = team.iter().map(|wave| wave.ready.cycle).max().unwrap_or(0);
            for wave in team {
                wave.state = State::Running;
                wave.ready.not_before(last, || Blame::plain(StallCause::Barrier));
            }
        }
    }

    fn earliest(&self, wave: &Wave) -> Earliest {
        let mut earliest = wave.ready;
        let cost = self.trace.cost(&self.trace.steps[wave.step]);
        for &(unit, _) in cost.holds.iter().rev() {
            if let Some(((cycle, step), cause)) = self.units[unit].obstacle() {
                // A tie goes to the unit, its own above all: breaking a dependence would gain nothing.
                if cycle >= earliest.cycle && cycle > wave.next {
                    earliest = Earliest { cycle, blame: Some(Blame::on(cause, Some(unit), step)) };
                }
            }
        }
        if let Some(unit) = cost.unit() {
            let free = self.ports[self.units[unit].port];
            // A short wait for the port does not hide a longer one that came before it.
            let blame = earliest.blame.unwrap_or(Blame::plain(StallCause::OtherWave));
            earliest.not_before(free, || blame);
        }
        earliest
    }

    /// Issues one instruction, and returns its wave.
    fn advance(&mut self, record: &mut Record) -> Option<usize> {
        let running = self.waves.iter().enumerate().filter(|(_, wave)| wave.state == State::Running);
        let candidates = running.map(|(index, wave)| (index, self.earliest(wave), wave.iteration));
        let (index, earliest, _) = candidates.min_by_key(|&(_, earliest, iteration)| (earliest.cycle, iteration))?;
        self.now = earliest.cycle;
        let position = self.waves[index].step;
        let start = self.occupy(position as u32);

        let (wave, step) = (&mut self.waves[index], &self.trace.steps[position]);
        let idle = if let Action::Idle(cycles) = step.action { u64::from(cycles) } else { 0 };
        let used = u32::from(idle == 0);
        record.events.push(Event { step: position as u32, wave: index as u32, issue: self.now, start, used });
        if let Some(blame) = earliest.blame {
            record.lose(self.now - wave.next, blame);
        }
        record.lose(idle, Blame::plain(StallCause::WaitStates));

        let done = start + u64::from(self.trace.cost(step).latency);
        wave.results.push(done);
        for &counter in &step.counters {
            let counted = &mut wave.counted[usize::from(counter)];
            while counted.pop_front_if(|&mut (done, _)| done <= self.now).is_some() {}
            counted.push_back((done, position as u32));
        }
        wave.next = self.now + idle.max(1);
        wave.ready = Earliest::at(wave.next);
        if step.is_taken_branch {
            wave.ready.not_before(wave.next + self.taken_branch, || Blame::plain(StallCause::Branch));
        }
        wave.step = if position + 1 < self.trace.steps.len() { position + 1 } else { 0 };
        wave.iteration += u32::from(wave.step == 0);
        if wave.step == 0 && !self.trace.repeats {
            wave.state = State::Finished;
        } else {
            self.prepare(index);
        }
        Some(index)
    }

    /// Takes the port and the units for a step that issues now, and returns when it starts.
    fn occupy(&mut self, step: u32) -> u64 {
        let cost = self.trace.cost_at(step);
        let Some(own) = cost.unit() else { return self.now };
        self.ports[self.units[own].port] = self.now + 1;
        let start = cost.holds.iter().map(|&(unit, _)| self.units[unit].first_free().0).fold(self.now, u64::max);
        for &(unit, cycles) in &cost.holds {
            let unit = &mut self.units[unit];
            *unit.first_free() = (start + u64::from(cycles), step);
            if unit.queue > 0 {
                if unit.queued.len() == unit.queue {
                    unit.queued.pop_front();
                }
                unit.queued.push_back((start, step));
            }
        }
        start
    }
}

impl Core for InOrderCore<'_> {
    fn iterate(&mut self, record: &mut Record) {
        while self.advance(record).is_some_and(|wave| wave != 0 || self.waves[0].step != 0) {}
    }

    fn fingerprint(&self, state: &mut FxHasher) {
        let ahead = |cycle: u64| cycle.saturating_sub(self.now);
        for (unit, &port) in self.units.iter().zip(&self.ports) {
            state.write_u64(ahead(port));
            unit.busy.iter().for_each(|&(cycle, _)| state.write_u64(ahead(cycle)));
            let waiting = unit.queued.iter().filter(|&&(cycle, _)| cycle > self.now);
            waiting.for_each(|&(cycle, _)| state.write_u64(ahead(cycle)));
        }
        for wave in &self.waves {
            state.write_u32(wave.iteration.wrapping_sub(self.waves[0].iteration));
            state.write_usize(wave.step);
            state.write_u64(wave.next.wrapping_sub(self.now));
            state.write_u64(ahead(wave.ready.cycle));
            wave.results.fingerprint(self.trace, self.now, state);
            for counted in &wave.counted {
                let pending = counted.iter().skip_while(|&&(cycle, _)| cycle <= self.now);
                pending.for_each(|&(cycle, _)| state.write_u64(ahead(cycle)));
            }
        }
    }

    fn drain(&mut self, record: &mut Record) {
        while self.advance(record).is_some() {}
        let ends = record.events.iter().map(|event| event.start + self.trace.duration(event.step));
        let end = ends.chain(self.waves.iter().map(|wave| wave.next)).max().unwrap_or(0);
        record.lose(self.waves.iter().map(|wave| end - wave.next).sum(), Blame::plain(StallCause::Drain));
    }
}
