//! Runs a core until it repeats itself.

use std::hash::Hasher;

use rustc_hash::{FxHashMap, FxHasher};

use super::estimate::{SimulationStop, StallCause};
use super::record::{Detail, Earliest, Issuer, SimulationRecord, StallReason};
use super::trace::{Trace, TraceStep};

/// The instructions that the oldest waves of all SIMDs may issue in search of a period, within the two limits below.
const BUDGET: usize = 16_000;
/// Several waves seldom find a period, and the mean of a short run can be some per cent off, as it ends with each
/// wave in the middle of an iteration.
const BUDGET_FOR_SEVERAL_WAVES: usize = 4 * BUDGET;
const FEWEST_ITERATIONS: usize = 8;
const MOST_ITERATIONS: usize = 1_000;

/// A model of a core that runs a [`Trace`].
pub trait CoreModel {
    /// Runs until wave 0 has issued one more iteration.
    fn iterate(&mut self, record: &mut SimulationRecord);

    /// Feeds in all that decides what happens next, with times counted from now.
    fn fingerprint(&self, state: &mut FxHasher);

    /// Lets every wave finish its only pass, and its last results arrive.
    fn drain(&mut self, record: &mut SimulationRecord);
}

/// Measures exactly one period. If none shows within the budget, measures the later half of the run.
pub fn run(mut core: impl CoreModel, trace: &Trace, mut record: SimulationRecord) -> SimulationRecord {
    let mut first = record.window.start;
    if !trace.repeats {
        core.iterate(&mut record);
        core.drain(&mut record);
        record.window = first..record.totals();
        return record;
    }
    let budget = match record.waves as usize {
        0 | 1 => BUDGET,
        // As much work as two waves are.
        waves if record.detail == Detail::Rough => 2 * BUDGET / waves,
        _ => BUDGET_FOR_SEVERAL_WAVES,
    };
    let iterations = (budget / record.simds as usize / trace.steps.len()).clamp(FEWEST_ITERATIONS, MOST_ITERATIONS);
    // By state, the totals when the core was first in it.
    let mut seen = FxHashMap::default();
    record.stop = SimulationStop::Budget;
    for iteration in 1..=iterations {
        core.iterate(&mut record);
        let mut state = FxHasher::default();
        core.fingerprint(&mut state);
        if let Some(earlier) = seen.insert(state.finish(), record.totals()) {
            first = earlier;
            record.stop = SimulationStop::Period;
            break;
        }
        if iteration == iterations / 2 {
            first = record.totals();
        }
    }
    record.window = first..record.totals();
    record
}

/// When the results of a wave's latest instructions are ready.
#[derive(Clone)]
pub struct ResultTimes {
    /// A ring, indexed by how many instructions the wave had issued.
    ready: Vec<u64>,
    issued: usize,
}

impl ResultTimes {
    pub fn new(trace: &Trace) -> Self {
        Self { ready: vec![0; (trace.reach + 1).next_power_of_two()], issued: 0 }
    }

    #[inline]
    pub fn push(&mut self, cycle: u64) {
        let mask = self.ready.len() - 1;
        self.ready[self.issued & mask] = cycle;
        self.issued += 1;
    }

    /// For the instruction this many before the next one; 0 for one before the first.
    fn ready(&self, back: u32) -> u64 {
        debug_assert!((back as usize) < self.ready.len(), "the ring is longer than the trace's reach");
        self.ready[self.issued.wrapping_sub(back as usize) & (self.ready.len() - 1)]
    }

    /// Delays the next instruction, `step`, until its operands are ready.
    #[inline]
    pub fn await_operands(&self, trace: &Trace, step: &TraceStep, wave: u32, earliest: &mut Earliest) {
        for producer in trace.producers(step) {
            let ready = self.ready(producer.back).saturating_add_signed(producer.delay.into());
            let unit = || trace.cost_at(producer.step).unit();
            earliest.not_before(ready, || {
                StallReason::on(StallCause::Operand, unit(), Issuer { step: producer.step, wave })
            });
        }
    }

    pub fn fingerprint(&self, trace: &Trace, now: u64, state: &mut FxHasher) {
        for back in 1..=trace.reach as u32 {
            state.write_u64(self.ready(back).saturating_sub(now));
        }
    }
}
