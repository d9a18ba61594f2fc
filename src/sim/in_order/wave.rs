//! One wave: where it is, and what its own past holds its next instruction to.

use std::collections::VecDeque;
use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::distances::DistanceTimers;
use crate::sim::estimate::StallCause;
use crate::sim::issue::Reservation;
use crate::sim::record::{Earliest, Issuer, SimulationRecord, StallReason};
use crate::sim::steady::ResultTimes;
use crate::sim::trace::{StepAction, Trace};

/// What a counter has room for at first.
const USUAL_OPERATIONS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WaveState {
    Running,
    /// At the barrier that is its next step, or at the extra one by which a ping-pong kernel's half starts late.
    AtBarrier,
    Finished,
}

pub struct Wave {
    /// Its next instruction.
    pub at: Issuer,
    pub state: WaveState,
    /// Whether it is still at that extra barrier.
    pub starts_late: bool,
    pub iteration: u32,
    pub priority: u32,
    /// The first cycle that has been neither used nor charged to a stall.
    pub next: u64,
    /// When its next instruction could issue if it had the SIMD to itself.
    pub ready: Earliest,
    /// The length and the step of its longest stall since it last left a barrier.
    pub longest_stall: (u64, u32),
    pub distances: DistanceTimers,
    results: ResultTimes,
    /// By counter: the operations that it still counts, oldest first, each owned by its step.
    counted: Vec<VecDeque<Reservation<u32>>>,
}

impl Wave {
    pub fn new(number: u32, trace: &Trace, distances: DistanceTimers) -> Self {
        Self {
            at: Issuer { step: 0, wave: number },
            state: WaveState::Running,
            starts_late: false,
            iteration: 0,
            priority: 0,
            next: 0,
            ready: Earliest::at(0),
            longest_stall: (0, 0),
            distances,
            results: ResultTimes::new(trace),
            counted: trace.counters.names().iter().map(|_| VecDeque::with_capacity(USUAL_OPERATIONS)).collect(),
        }
    }

    /// Finds what the next instruction needs from this wave.
    #[inline(always)]
    pub fn prepare(&mut self, trace: &Trace, record: &mut SimulationRecord) {
        let step = &trace.steps[self.at.step as usize];
        let model = trace.model(step);
        if model.prefix > 0 {
            record.prefix(model.prefix);
            self.next += u64::from(model.prefix);
            self.ready.cycle += u64::from(model.prefix);
        }
        if step.may_await_operands {
            self.results.await_operands(trace, step, self.at.wave, &mut self.ready);
        }
        self.distances.hold(model, &mut self.ready);
        if let StepAction::Wait(limits) = &step.action {
            for &(counter, allowed) in limits {
                let counted = &mut self.counted[counter as usize];
                let awaited = counted.len().saturating_sub(allowed as usize);
                for Reservation { until, owner } in counted.drain(..awaited) {
                    let by = Issuer { step: owner, ..self.at };
                    self.ready.not_before(until, || StallReason::on(StallCause::Counter, Some(counter as usize), by));
                }
            }
        }
    }

    /// Takes note of the instruction that has issued in `now`, and whose result is ready in `done`.
    #[inline(always)]
    pub fn expect_result(&mut self, counters: &[u8], now: u64, done: u64) {
        self.results.push(done);
        for &counter in counters {
            let counted = &mut self.counted[usize::from(counter)];
            // In a loop that never waits on this counter, the list would otherwise grow without end.
            while counted.pop_front_if(|operation| operation.until <= now).is_some() {}
            counted.push_back(Reservation { until: done, owner: self.at.step });
        }
    }

    /// Charges the time up to `cycle` to the next instruction.
    #[inline]
    pub fn stall_until(&mut self, cycle: u64, reason: Option<StallReason>, record: &mut SimulationRecord) {
        if cycle <= self.next {
            return;
        }
        let reason = reason.expect("each lost cycle has a reason");
        let lost = cycle - self.next;
        record.stall(self.at, lost, reason);
        if lost > self.longest_stall.0 && reason.cause != StallCause::Barrier {
            self.longest_stall = (lost, self.at.step);
        }
        self.next = cycle;
        self.ready.cycle = self.ready.cycle.max(cycle);
    }

    pub fn fingerprint(&self, trace: &Trace, now: u64, state: &mut FxHasher) {
        let ahead = |cycle: u64| cycle.saturating_sub(now);
        state.write_u32(self.at.step);
        state.write_u32(self.priority);
        state.write_u8(self.state as u8);
        state.write_u64(ahead(self.next));
        state.write_u64(ahead(self.ready.cycle));
        self.distances.fingerprint(now, state);
        self.results.fingerprint(trace, now, state);
        for counted in &self.counted {
            for operation in counted.iter().skip_while(|operation| operation.until <= now) {
                state.write_u64(ahead(operation.until));
            }
        }
    }
}
