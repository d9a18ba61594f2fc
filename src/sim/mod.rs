//! Cycle estimates, from a target's `hardware` timing.
//!
//! The hot path becomes a [`Trace`], one of two cores runs it until it repeats itself, and an
//! [`Estimate`] is a view of the [`SimulationRecord`] of that run. Nothing here models LLVM.

mod bounds;
pub mod calibrate;
mod dataflow;
mod estimate;
mod in_flight;
mod in_order;
mod issue;
mod opcode_model;
mod out_of_order;
mod record;
mod relaxation;
mod steady;
mod summary;
#[cfg(test)]
mod tests;
mod trace;
mod wait_purpose;
mod workgroup;

pub use estimate::*;
pub use in_flight::InFlight;
use in_order::InOrderCore;
pub use issue::{IssueEffects, Reservation, ReservationTable, UnitShape, bundled_cost};
use opcode_model::OpcodeModel;
use out_of_order::OutOfOrderCore;
use record::{Detail, SimulationRecord};
pub use relaxation::Relaxation;
use summary::EstimateBuilder;
pub use summary::InstructionTime;
use trace::Trace;
pub use wait_purpose::wait_purposes;
use workgroup::Workgroups;

use crate::program::{Function, InstId, RunConditions};
use crate::target::{Target, Traits};

/// Simulates the function's hot loop or, without one, its main path.
///
/// The function should be final code: allocated, with its waits and nops. It needs no memory operands and no
/// bundles, so it may come from assembly. Earlier code still gets a fair
/// estimate, since every read waits for its value, but pays for no hazard and no coarse wait.
pub fn simulate(target: &Target, function: &Function, settings: &SimulationSettings) -> Estimate {
    let trace = Trace::new(target, function, &function.attributes.conditions);
    let detail = if settings.timeline { Detail::Events } else { Detail::Stalls };
    match run(target, function, &trace, settings.waves, detail) {
        Some(record) => {
            EstimateBuilder { target, function, trace: &trace, record: &record }.estimate(settings.timeline)
        }
        None => summary::empty_estimate(target, function, &trace, 1),
    }
}

/// [`Estimate::cycles`] alone, for a search that has no use for the bounds and the causes.
pub fn cycles(target: &Target, function: &Function, waves: u32) -> f64 {
    cycles_under(target, function, waves, &function.attributes.conditions)
}

/// [`cycles_under`] from a shorter run, for sifting candidates. With several waves it may be a few per cent off.
pub fn rough_cycles(target: &Target, function: &Function, waves: u32, conditions: &RunConditions) -> f64 {
    let trace = Trace::new(target, function, conditions);
    run(target, function, &trace, waves, Detail::Rough).map_or(1.0, |record| record.cycles(trace.steps.len()))
}

/// The instructions that all waves issue for [`rough_cycles`].
pub fn rough_work(target: &Target, function: &Function, waves: u32) -> u64 {
    let trace = Trace::new(target, function, &function.attributes.conditions);
    run(target, function, &trace, waves, Detail::Rough).map_or(0, |record| record.totals().issued)
}

/// [`cycles`], without what a relaxation leaves out.
pub fn relaxed_cycles(target: &Target, function: &Function, waves: u32, relaxation: &Relaxation) -> f64 {
    cycles_of(target, function, &Trace::relaxed(target, function, &function.attributes.conditions, relaxation), waves)
}

/// [`cycles`] in another run than the function's own.
pub fn cycles_under(target: &Target, function: &Function, waves: u32, conditions: &RunConditions) -> f64 {
    cycles_of(target, function, &Trace::new(target, function, conditions), waves)
}

fn cycles_of(target: &Target, function: &Function, trace: &Trace, waves: u32) -> f64 {
    run(target, function, trace, waves, Detail::Sums).map_or(1.0, |record| record.cycles(trace.steps.len()))
}

/// So many latencies, in equal ratios from one end of the target's range to the other. Empty where the run's own
/// latency is known, or where the estimate does not depend on one.
pub fn latency_points(target: &Target, function: &Function, estimate: &Estimate, points: u32) -> Vec<u32> {
    debug_assert!(points >= 2, "a range has two ends");
    let is_open = function.attributes.conditions.memory_latency.is_none() && estimate.memory_latency.is_some();
    let Some(range) = target.hardware.memory.latency_range.filter(|_| is_open) else { return Vec::new() };
    let [lowest, highest] = range.map(|clocks| f64::from(clocks.get()));
    let point =
        |number: u32| (lowest * (highest / lowest).powf(f64::from(number) / f64::from(points - 1))).round() as u32;
    (0..points).map(point).collect()
}

/// The cycles at each of [`latency_points`].
pub fn over_latency_range(target: &Target, function: &Function, estimate: &Estimate, points: u32) -> Vec<LatencyPoint> {
    let point = |memory_latency: u32| {
        let conditions = RunConditions { memory_latency: Some(memory_latency), ..function.attributes.conditions };
        LatencyPoint { memory_latency, cycles: cycles_under(target, function, estimate.waves, &conditions) }
    };
    latency_points(target, function, estimate, points).into_iter().map(point).collect()
}

/// The mean time that a wave spends on each instruction of the hot path, in the order in which they run.
pub fn instruction_times(
    target: &Target,
    function: &Function,
    waves: u32,
    conditions: &RunConditions,
) -> Vec<InstructionTime> {
    let trace = Trace::new(target, function, conditions);
    match run(target, function, &trace, waves, Detail::Stalls) {
        Some(record) => EstimateBuilder { target, function, trace: &trace, record: &record }.instruction_times(),
        None => Vec::new(),
    }
}

/// Whether the halves of each workgroup run a barrier apart.
pub fn is_ping_pong(target: &Target, function: &Function) -> bool {
    Workgroups::of(target, function).is_staggered
}

/// The waves on a SIMD without which the code cannot be judged: both halves of a ping-pong kernel, two where it sets
/// priorities, and otherwise one.
pub fn fewest_waves(target: &Target, function: &Function) -> u32 {
    let workgroups = Workgroups::of(target, function);
    if workgroups.is_staggered {
        return workgroups.waves.div_ceil(target.hardware.simds.get().into()).min(MAX_WAVES);
    }
    let code = function.hot_blocks().into_iter().flat_map(|block| function.members(block)).map(|id| &function[id]);
    let mut boundaries = code.filter(|instruction| instruction.is(Traits::SIDE_EFFECTS));
    let conditions = &function.attributes.conditions;
    1 + u32::from(boundaries.any(|instruction| OpcodeModel::new(target, instruction, conditions).sets_priority))
}

/// The waves to simulate: those that are asked for, with enough to judge the code, or else all, but no more than fit.
pub fn waves_within(target: &Target, function: &Function, asked: Option<u32>, occupancy: u32) -> u32 {
    let wanted = asked.map_or(MAX_WAVES, |asked| asked.max(fewest_waves(target, function)));
    wanted.min(occupancy).clamp(1, MAX_WAVES)
}

/// Each instruction of the hot path that makes a value, with one that reads it in that iteration or a later one.
pub fn flow(target: &Target, function: &Function) -> Vec<(InstId, InstId)> {
    let trace = Trace::new(target, function, &function.attributes.conditions);
    let mut pairs = Vec::new();
    for reader in &trace.steps {
        for producer in trace.producers(reader) {
            pairs.push((trace.steps[producer.step as usize].instruction, reader.instruction));
        }
    }
    pairs
}

/// Gives nothing for code that takes no time.
fn run(target: &Target, function: &Function, trace: &Trace, waves: u32, detail: Detail) -> Option<SimulationRecord> {
    let steps = trace.steps.len();
    if steps == 0 {
        return None;
    }
    let hardware = &target.hardware;
    let record = match &hardware.out_of_order {
        Some(shape) => {
            let record = SimulationRecord::new(shape.width(), 1, 1, detail);
            steady::run(OutOfOrderCore::new(hardware, shape, trace), trace, record)
        }
        None => {
            // SIMDs that share nothing all do the same.
            let is_shared = trace.opcodes.iter().any(|model| model.is_shared);
            let simds = if is_shared { hardware.simds.get().into() } else { 1 };
            let mut record = SimulationRecord::new(1, simds, waves.clamp(1, MAX_WAVES), detail);
            let core =
                InOrderCore::new(hardware, trace, Workgroups::simulated(target, function, trace, waves), &mut record);
            steady::run(core, trace, record)
        }
    };
    (record.cycles(steps) > 0.0).then_some(record)
}
