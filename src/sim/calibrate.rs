//! The memory latency and the bank conflicts of a run, from the time that its waves spent on each instruction.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::opcode_model::OpcodeModel;
use super::trace::{StepAction, Trace};
use super::{InstructionTime, instruction_times};
use crate::program::{Function, InstId, RunConditions};
use crate::target::Target;

/// A wait that takes fewer clocks than this may have waited only for the LDS, or for its turn.
const LEAST_MEMORY_STALL: f64 = 32.0;
const LEAST_STALL_BESIDE_LDS: f64 = 100.0;
/// A wait may be for a load of so many iterations before.
const ITERATIONS: usize = 8;
/// Where only some accesses conflict, the factor lies between two powers of two.
const CONFLICT_FACTORS: [f64; 9] = [1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 16.0, 32.0];
/// Conflicts that explain less of an iteration's time cannot be told from noise.
const LEAST_CONFLICT_SHARE: f64 = 0.01;

/// The mean clocks from the issue before an instruction to its own, where it was measured.
pub type MeasuredClocks<'a> = &'a dyn Fn(InstId) -> Option<f64>;

/// What a run shows of its memory latency, in clocks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MeasuredLatency {
    /// Waves waited for their loads.
    Mean(f64),
    /// They never did, so the loads took no longer than this.
    AtMost(f64),
}

/// A wait in the mean iteration.
struct MeasuredWait {
    instruction: InstId,
    clocks: f64,
    /// From the issue of the youngest access to memory that it waits for until it ends.
    round_trip: Option<f64>,
    is_for_memory_alone: bool,
    is_for_lds_alone: bool,
}

impl MeasuredWait {
    fn stalls_for_memory(&self) -> bool {
        self.clocks > if self.is_for_memory_alone { LEAST_MEMORY_STALL } else { LEAST_STALL_BESIDE_LDS }
    }
}

/// The mean round trip of the loads that were waited for, each weighed by its stall. Absent if no wait is for memory.
pub fn memory_latency(target: &Target, function: &Function, measured: MeasuredClocks) -> Option<MeasuredLatency> {
    let waits = waits(&Trace::new(target, function, &RunConditions::default()), measured);
    let stalls = waits.iter().filter(|wait| wait.stalls_for_memory());
    let stalls = stalls.filter_map(|wait| Some((wait.round_trip?, wait.clocks)));
    let stalled: f64 = stalls.clone().map(|(_, clocks)| clocks).sum();
    if stalled > 0.0 {
        return Some(MeasuredLatency::Mean(stalls.map(|(round_trip, clocks)| round_trip * clocks / stalled).sum()));
    }
    waits.iter().filter_map(|wait| wait.round_trip).min_by(f64::total_cmp).map(MeasuredLatency::AtMost)
}

/// Those that wait for anything.
fn waits(trace: &Trace, measured: MeasuredClocks) -> Vec<MeasuredWait> {
    // By counter, each operation that it counts, with the clock of its issue.
    let mut counted: Vec<VecDeque<(&OpcodeModel, f64)>> = vec![VecDeque::new(); trace.counters.names().len()];
    let mut now = 0.0;
    let mut waits = Vec::new();
    for _ in 0..if trace.repeats { ITERATIONS } else { 1 } {
        waits.clear();
        for step in &trace.steps {
            // An instruction that no wave ran has taken no time.
            let Some(clocks) = measured(step.instruction) else { continue };
            now += clocks;
            for &counter in &step.counters {
                counted[usize::from(counter)].push_back((trace.model(step), now));
            }
            let StepAction::Wait(limits) = &step.action else { continue };
            let mut awaited = Vec::new();
            for &(counter, allowed) in limits {
                let counted = &mut counted[counter as usize];
                awaited.extend(counted.drain(..counted.len().saturating_sub(allowed as usize)));
            }
            if awaited.is_empty() {
                continue;
            }
            let accesses = awaited.iter().filter(|(model, _)| model.is_memory_access);
            waits.push(MeasuredWait {
                instruction: step.instruction,
                clocks,
                round_trip: accesses.map(|&(_, issue)| now - issue).min_by(f64::total_cmp),
                is_for_memory_alone: awaited.iter().all(|(model, _)| model.is_memory_access),
                is_for_lds_alone: awaited.iter().all(|(model, _)| model.uses_banks),
            });
        }
    }
    waits
}

/// The factor under which the model's time at LDS accesses, and at the waits for them alone, is nearest to the
/// measured. Absent where there is no such access, or no model of banks.
pub fn lds_conflicts(
    target: &Target,
    function: &Function,
    waves: u32,
    conditions: &RunConditions,
    measured: MeasuredClocks,
) -> Option<f64> {
    let trace = Trace::new(target, function, conditions);
    let accesses = trace.steps.iter().filter(|step| trace.model(step).uses_banks).map(|step| step.instruction);
    let waits = waits(&trace, measured).into_iter().filter(|wait| wait.is_for_lds_alone).map(|wait| wait.instruction);
    let judged: FxHashMap<InstId, f64> = accesses.chain(waits).filter_map(|id| Some((id, measured(id)?))).collect();
    if judged.is_empty() {
        return None;
    }
    let clocks_per_cycle = f64::from(target.hardware.clocks_per_cycle.get());
    // Instruction by instruction: a total would spread the conflicts of a few accesses over all, and fill the banks.
    let error = |factor: f64| -> f64 {
        let conditions = RunConditions { lds_conflicts: Some(factor), ..*conditions };
        let difference = |time: &InstructionTime| Some(time.cycles * clocks_per_cycle - judged.get(&time.instruction)?);
        instruction_times(target, function, waves, &conditions).iter().filter_map(difference).map(f64::abs).sum()
    };
    let errors = CONFLICT_FACTORS.map(|factor| (factor, error(factor)));
    let (factor, least) = errors.into_iter().min_by(|one, other| one.1.total_cmp(&other.1))?;
    let iteration: f64 = trace.steps.iter().filter_map(|step| measured(step.instruction)).sum();
    let (_, without_conflicts) = errors[0];
    Some(if without_conflicts - least >= LEAST_CONFLICT_SHARE * iteration { factor } else { 1.0 })
}
