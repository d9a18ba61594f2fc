//! Cycle estimates, from a target's `hardware` timing.
//!
//! The hot path becomes a [`Trace`], one of two cores runs it until it repeats itself, and an
//! [`Estimate`] is a view of the [`SimulationRecord`] of that run. Nothing here models LLVM.

mod bounds;
mod dataflow;
mod estimate;
mod in_order;
mod issue;
mod out_of_order;
mod record;
mod steady;
mod summary;
#[cfg(test)]
mod tests;
mod trace;

pub use estimate::*;
use in_order::InOrderCore;
pub use issue::{ReservationTable, UnitShape, bundled_cost};
use out_of_order::OutOfOrderCore;
use record::SimulationRecord;
use summary::EstimateBuilder;
use trace::Trace;

use crate::program::{Function, InstId};
use crate::target::Target;

/// Simulates the function's hot loop or, without one, its main path.
///
/// The function should be final code: allocated, with its waits and nops. It needs no memory operands and no
/// bundles, so it may come from assembly. Earlier code still gets a fair
/// estimate, since every read waits for its value, but pays for no hazard and no coarse wait.
pub fn simulate(target: &Target, function: &Function, settings: &SimulationSettings) -> Estimate {
    let trace = Trace::new(target, function);
    match run(target, function, &trace, settings.waves) {
        Some(record) => {
            EstimateBuilder { target, function, trace: &trace, record: &record }.estimate(settings.timeline)
        }
        None => summary::empty_estimate(target, function, &trace, 1),
    }
}

/// [`Estimate::cycles`] alone, for a search that has no use for the bounds and the causes.
pub fn cycles(target: &Target, function: &Function, waves: u32) -> f64 {
    let trace = Trace::new(target, function);
    run(target, function, &trace, waves).map_or(1.0, |record| record.cycles(trace.steps.len()))
}

/// Each instruction of the hot path that makes a value, with one that reads it in that iteration or a later one.
pub fn flow(target: &Target, function: &Function) -> Vec<(InstId, InstId)> {
    let trace = Trace::new(target, function);
    let mut pairs = Vec::new();
    for reader in &trace.steps {
        for producer in trace.producers(reader) {
            pairs.push((trace.steps[producer.step as usize].instruction, reader.instruction));
        }
    }
    pairs
}

/// Gives nothing for code that takes no time.
fn run(target: &Target, function: &Function, trace: &Trace, waves: u32) -> Option<SimulationRecord> {
    let steps = trace.steps.len();
    if steps == 0 {
        return None;
    }
    let hardware = &target.hardware;
    let record = match &hardware.out_of_order {
        Some(shape) => steady::run(
            OutOfOrderCore::new(hardware, shape, trace),
            trace,
            SimulationRecord::new(shape.width(), 1, steps),
        ),
        None => {
            let waves = waves.clamp(1, MAX_WAVES);
            let core = InOrderCore::new(hardware, trace, waves, waves_of_one_workgroup(target, function));
            steady::run(core, trace, SimulationRecord::new(1, waves, steps))
        }
    };
    (record.cycles(steps) > 0.0).then_some(record)
}

/// How many waves a workgroup puts on one SIMD.
fn waves_of_one_workgroup(target: &Target, function: &Function) -> u32 {
    let Some(workgroup) = &target.hardware.workgroup else { return 1 };
    let threads_per_round = u32::from(workgroup.threads_per_round.get());
    if let Some(waves) = function.attributes.launch_waves {
        return waves.saturating_mul(target.occupancy.wave_size).div_ceil(threads_per_round).max(1);
    }
    let sizes = workgroup.attributes.iter().find_map(|name| function.attributes.named.get(name));
    // The attribute is the user's text. Where it holds no number, no two waves share a workgroup.
    let threads = sizes.into_iter().flat_map(|sizes| sizes.split(',')).filter_map(|size| size.trim().parse().ok());
    threads.fold(1, u32::max).div_ceil(threads_per_round)
}
