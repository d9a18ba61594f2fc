//! A SIMD whose waves each issue in order, one instruction a cycle.
//!
//! Time jumps from one issue to the next: whichever wave can go first does, and of several the
//! oldest in the earliest iteration. Taking turns instead would keep the waves in step, all waiting at once.

use std::collections::VecDeque;
use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::estimate::StallCause;
use super::issue::{Reservation, ReservationTable, UnitShape};
use super::record::{Earliest, IssueEvent, SimulationRecord, StallReason};
use super::steady::{CoreModel, ResultTimes};
use super::trace::{StepAction, Trace};
use crate::target::HardwareModel;

#[derive(Clone, Copy, PartialEq, Eq)]
enum WaveState {
    Running,
    AtBarrier,
    Finished,
}

#[derive(Clone)]
struct WaveModel {
    state: WaveState,
    iteration: u32,
    step: usize,
    /// The cycle after its last issue.
    next: u64,
    /// When its next instruction could issue if it had the SIMD to itself.
    ready: Earliest,
    results: ResultTimes,
    /// By counter: the operations that it still counts, oldest first, each owned by its step.
    counted: Vec<VecDeque<Reservation<u32>>>,
}

pub struct InOrderCore<'a> {
    trace: &'a Trace,
    taken_branch: u64,
    /// How many neighbouring waves belong to one workgroup, and so meet at a barrier.
    workgroup_waves: usize,
    waves: Vec<WaveModel>,
    /// A reservation's owner is a step.
    units: ReservationTable<u32>,
    /// By unit, its issue port. Only another wave can be in the way there.
    port_of: Vec<usize>,
    /// The first cycle in which each port is free.
    ports: Vec<u64>,
    now: u64,
}

impl<'a> InOrderCore<'a> {
    pub fn new(hardware: &HardwareModel, trace: &'a Trace, waves: u32, workgroup_waves: u32) -> Self {
        debug_assert!(waves > 0 && workgroup_waves > 0);
        let wave = WaveModel {
            state: WaveState::Running,
            iteration: 0,
            step: 0,
            next: 0,
            ready: Earliest::at(0),
            results: ResultTimes::new(trace),
            counted: vec![VecDeque::new(); trace.counters.names().len()],
        };
        let mut core = Self {
            trace,
            taken_branch: hardware.taken_branch.into(),
            workgroup_waves: workgroup_waves as usize,
            waves: vec![wave; waves as usize],
            units: ReservationTable::new(UnitShape::all_of(hardware)),
            port_of: (0..hardware.units.len()).map(|unit| hardware.port(unit)).collect(),
            ports: vec![0; hardware.units.len()],
            now: 0,
        };
        for wave in 0..core.waves.len() {
            core.prepare(wave);
        }
        core
    }

    /// Finds what the wave's next instruction needs from its own wave and workgroup.
    fn prepare(&mut self, index: usize) {
        let wave = &mut self.waves[index];
        let step = &self.trace.steps[wave.step];
        wave.results.await_operands(self.trace, step, &mut wave.ready);
        match &step.action {
            StepAction::Wait(limits) => {
                for &(counter, allowed) in limits {
                    let counted = &mut wave.counted[counter as usize];
                    let awaited = counted.len().saturating_sub(allowed as usize);
                    for Reservation { until, owner } in counted.drain(..awaited) {
                        let reason = || StallReason::on(StallCause::Counter, Some(counter as usize), owner);
                        wave.ready.not_before(until, reason);
                    }
                }
            }
            StepAction::Barrier => self.arrive_at_barrier(index),
            StepAction::Execute | StepAction::Idle(_) => {}
        }
    }

    /// The last wave of a workgroup to arrive releases them all.
    fn arrive_at_barrier(&mut self, index: usize) {
        self.waves[index].state = WaveState::AtBarrier;
        let mut workgroups = self.waves.chunks_mut(self.workgroup_waves);
        let workgroup = workgroups.nth(index / self.workgroup_waves).expect("each wave is in a workgroup");
        if workgroup.iter().all(|wave| wave.state == WaveState::AtBarrier) {
            let last = workgroup.iter().map(|wave| wave.ready.cycle).max().expect("this wave is in it");
            for wave in workgroup {
                wave.state = WaveState::Running;
                wave.ready.not_before(last, || StallReason::plain(StallCause::Barrier));
            }
        }
    }

    /// When the wave's next instruction can issue, given the units and ports that all waves share.
    fn earliest(&self, wave: &WaveModel) -> Earliest {
        let cost = self.trace.cost(&self.trace.steps[wave.step]);
        let mut earliest = wave.ready;
        earliest.cycle = self.units.issue_cycle(&cost.holds, earliest.cycle);
        if earliest.cycle > wave.next {
            // A tie with an operand goes to the unit, since breaking the dependence would gain nothing.
            let mut held = cost.holds.iter().map(|&(unit, _)| unit);
            if let Some(unit) = held.find(|&unit| self.units.gate(unit).until == earliest.cycle) {
                let cause = if self.units.shape(unit).queue > 0 { StallCause::Queue } else { StallCause::Unit };
                earliest.reason = Some(StallReason::on(cause, Some(unit), self.units.gate(unit).owner));
            }
        }
        if let Some(unit) = cost.unit() {
            // A short wait for the port does not hide a longer one that came before it.
            let reason = earliest.reason.unwrap_or(StallReason::plain(StallCause::OtherWave));
            earliest.not_before(self.ports[self.port_of[unit]], || reason);
        }
        earliest
    }

    /// Issues one instruction, and returns its wave. Gives nothing once all waves have finished.
    fn advance(&mut self, record: &mut SimulationRecord) -> Option<usize> {
        let running = self.waves.iter().enumerate().filter(|(_, wave)| wave.state == WaveState::Running);
        let candidates = running.map(|(index, wave)| (index, self.earliest(wave), wave.iteration));
        let (index, earliest, _) = candidates.min_by_key(|&(_, earliest, iteration)| (earliest.cycle, iteration))?;
        self.now = earliest.cycle;
        self.issue(index, earliest.reason, record);

        let wave = &mut self.waves[index];
        wave.step += 1;
        if wave.step == self.trace.steps.len() {
            wave.step = 0;
            wave.iteration += 1;
            if !self.trace.repeats {
                wave.state = WaveState::Finished;
                return Some(index);
            }
        }
        self.prepare(index);
        Some(index)
    }

    /// Issues the wave's next instruction now. `stalled_by` is what kept it from issuing sooner.
    fn issue(&mut self, index: usize, stalled_by: Option<StallReason>, record: &mut SimulationRecord) {
        let now = self.now;
        let wave = &mut self.waves[index];
        let position = wave.step as u32;
        let step = &self.trace.steps[wave.step];
        let cost = self.trace.cost(step);
        let start = self.units.reserve(&cost.holds, now, position);
        if let Some(unit) = cost.unit() {
            self.ports[self.port_of[unit]] = now + 1;
        }

        // A nop does no work, so all its cycles count as a stall.
        let idle = if let StepAction::Idle(cycles) = step.action { u64::from(cycles) } else { 0 };
        let used = u32::from(idle == 0);
        record.events.push(IssueEvent { step: position, wave: index as u32, issue: now, start, used });
        debug_assert!(stalled_by.is_some() || now == wave.next, "each lost cycle has a reason");
        if let Some(reason) = stalled_by {
            record.stall(now - wave.next, reason);
        }
        record.stall(idle, StallReason::plain(StallCause::WaitStates));

        let done = start + u64::from(cost.latency);
        wave.results.push(done);
        for &counter in &step.counters {
            let counted = &mut wave.counted[usize::from(counter)];
            // In a loop that never waits on this counter, the list would otherwise grow without end.
            while counted.pop_front_if(|operation| operation.until <= now).is_some() {}
            counted.push_back(Reservation { until: done, owner: position });
        }
        wave.next = now + idle.max(1);
        wave.ready = Earliest::at(wave.next);
        if step.is_taken_branch {
            wave.ready.not_before(wave.next + self.taken_branch, || StallReason::plain(StallCause::Branch));
        }
    }
}

impl CoreModel for InOrderCore<'_> {
    fn iterate(&mut self, record: &mut SimulationRecord) {
        while let Some(wave) = self.advance(record) {
            if wave == 0 && self.waves[0].step == 0 {
                break;
            }
        }
    }

    fn fingerprint(&self, state: &mut FxHasher) {
        let ahead = |cycle: u64| cycle.saturating_sub(self.now);
        for cycle in self.ports.iter().copied().chain(self.units.ends()) {
            state.write_u64(ahead(cycle));
        }
        for wave in &self.waves {
            state.write_u32(wave.iteration.wrapping_sub(self.waves[0].iteration));
            state.write_usize(wave.step);
            state.write_u64(wave.next.wrapping_sub(self.now));
            state.write_u64(ahead(wave.ready.cycle));
            wave.results.fingerprint(self.trace, self.now, state);
            for counted in &wave.counted {
                for operation in counted.iter().skip_while(|operation| operation.until <= self.now) {
                    state.write_u64(ahead(operation.until));
                }
            }
        }
    }

    fn drain(&mut self, record: &mut SimulationRecord) {
        while self.advance(record).is_some() {}
        let ends = record.events.iter().map(|event| event.start + self.trace.cost_at(event.step).duration());
        let end = ends.chain(self.waves.iter().map(|wave| wave.next)).max().expect("there is a wave");
        record.stall(self.waves.iter().map(|wave| end - wave.next).sum(), StallReason::plain(StallCause::Drain));
    }
}
