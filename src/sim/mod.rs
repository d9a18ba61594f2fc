//! Cycle estimates, from a target's `hardware` timing.
//!
//! The hot path becomes a [`Trace`], one of two cores runs it until it repeats itself, and an
//! [`Estimate`] is a view of the [`Record`] of that run.

mod bounds;
mod dataflow;
mod estimate;
mod in_order;
mod out_of_order;
mod record;
mod steady;
mod summary;
#[cfg(test)]
mod tests;
mod trace;

pub use estimate::*;
use in_order::InOrderCore;
use out_of_order::OutOfOrderCore;
use record::Record;
use summary::Summary;
use trace::Trace;

use crate::program::{Function, InstId};
use crate::target::{HardwareModel, Target};

/// Simulates the function's hot loop or, without one, its main path.
///
/// The function should be allocated and have its waits and nops. One that is not still gets a fair
/// estimate, since every read waits for its value, but pays for no hazard and no coarse wait.
pub fn simulate(target: &Target, function: &Function, settings: &Settings) -> Estimate {
    let trace = Trace::new(target, function);
    match run(&target.hardware, function, &trace, settings.waves) {
        Some(record) => Summary { target, function, trace: &trace, record: &record }.estimate(settings.timeline),
        None => summary::of_nothing(target, function, &trace, 1),
    }
}

/// [`Estimate::cycles`] alone, for a search that has no use for the bounds and the causes.
pub fn cycles(target: &Target, function: &Function, waves: u32) -> f64 {
    let trace = Trace::new(target, function);
    run(&target.hardware, function, &trace, waves).map_or(1.0, |record| record.cycles(trace.steps.len()))
}

/// Each instruction of the hot path that makes a value, with one that reads it in that iteration or a later one.
pub fn flow(target: &Target, function: &Function) -> Vec<(InstId, InstId)> {
    let trace = Trace::new(target, function);
    let sources = trace.steps.iter().flat_map(|step| trace.sources(step).iter().map(move |source| (source.step, step)));
    sources.map(|(writer, reader)| (trace.steps[writer as usize].instruction, reader.instruction)).collect()
}

/// Gives nothing for code that takes no time.
fn run(hardware: &HardwareModel, function: &Function, trace: &Trace, waves: u32) -> Option<Record> {
    let steps = Some(trace.steps.len()).filter(|&steps| steps > 0)?;
    let record = match &hardware.out_of_order {
        Some(shape) => {
            steady::run(OutOfOrderCore::new(hardware, shape, trace), trace, Record::new(shape.width(), 1, steps))
        }
        None => {
            let waves = waves.clamp(1, MAX_WAVES);
            let core = InOrderCore::new(hardware, trace, waves, waves_of_one_workgroup(hardware, function));
            steady::run(core, trace, Record::new(1, waves, steps))
        }
    };
    Some(record).filter(|record| record.cycles(steps) > 0.0)
}

/// How many waves a workgroup puts on one SIMD.
fn waves_of_one_workgroup(hardware: &HardwareModel, function: &Function) -> u32 {
    let Some(workgroup) = &hardware.workgroup else { return 1 };
    let sizes = workgroup.attributes.iter().find_map(|name| function.attributes.named.get(name));
    let threads = sizes.into_iter().flat_map(|sizes| sizes.split(',')).filter_map(|size| size.trim().parse().ok());
    threads.fold(1, u32::max).div_ceil(workgroup.threads_per_round.get().into())
}
