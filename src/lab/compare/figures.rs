//! The figures of one compiled function.

use indexmap::IndexSet;

use super::result::{IterationWork, RowFigures};
use crate::compile::{Compiled, Input, RegionGroups};
use crate::iglp::SolverStop;
use crate::program::{Function, multiplications};
use crate::reuse::Phase;
use crate::sim::{self, SimulationSettings, SimulationStop};
use crate::target::Class;

pub const DOES_NOT_APPLY: &str = "strategy does not apply";
/// Enough to double the latency from one to the next on CDNA.
const LATENCY_POINTS: u32 = 4;

impl RowFigures {
    /// Simulates up to `waves` waves, but no more than fit, and both halves of a ping-pong kernel. `compiled` has the
    /// estimate for one.
    pub(super) fn new(input: &Input, compiled: &Compiled, waves: u32) -> Self {
        let (target, code) = (&input.target, compiled.after(Phase::Waits));
        let waves = sim::waves_within(target, code, Some(waves), compiled.occupancy);
        let several = (waves > 1).then(|| sim::simulate(target, code, &SimulationSettings { waves, timeline: false }));
        let estimate = several.as_ref().unwrap_or(&compiled.estimate);
        let clocks = estimate.cycles * f64::from(estimate.clocks_per_cycle);
        let threads = target.occupancy.in_modes(|feature| compiled.input.attributes.has_feature(feature)).wave_size;
        let groups = compiled.hot_groups(target);
        let group_tally = groups.tally();
        let mut remarks: IndexSet<&str> = groups.regions.iter().flat_map(remarks).collect();
        if compiled.mispredicted.iter().any(|block| block.is_hot) {
            remarks.insert("the model's order differs");
        }
        if estimate.stop == SimulationStop::Budget {
            remarks.insert("no period found");
        }
        Self {
            cycles: estimate.cycles,
            clocks,
            clocks_per_thread: clocks / f64::from(threads),
            work: IterationWork::of(&compiled.input),
            conditions: input.conditions(estimate),
            latency_range: sim::over_latency_range(target, code, estimate, LATENCY_POINTS),
            bound: estimate.bound(),
            share_of_bound: estimate.bound() / estimate.cycles,
            matrix_use: estimate.matrix_use,
            registers: compiled.usage,
            spills: compiled.spills,
            allocator: compiled.allocator,
            is_by_compiler: compiled.is_by_compiler,
            why_model: None,
            why_unsafe: None,
            occupancy: compiled.occupancy,
            waves: estimate.waves,
            groups: group_tally.asked,
            unmet_groups: group_tally.unmet(),
            group_tally,
            remarks: remarks.into_iter().map(str::to_owned).collect(),
            distance: None,
        }
    }
}

impl IterationWork {
    pub(crate) fn of(function: &Function) -> Self {
        let code = function.hot_blocks().into_iter().flat_map(|block| function.emitted(block)).map(|id| &function[id]);
        let code: Vec<_> = code.filter(|instruction| instruction.class() != Class::Copy).collect();
        let multiply_adds = code.iter().map(|instruction| multiplications(instruction)).sum::<f64>() as u64;
        Self { multiply_adds, instructions: code.len() }
    }
}

fn remarks(region: &RegionGroups<'_>) -> Vec<&'static str> {
    let Some(record) = region.record() else { return Vec::new() };
    let strategy = record.strategy.as_ref();
    let remarks = [
        (strategy.is_some_and(|used| used.name.is_none()), "unknown strategy"),
        (strategy.is_some_and(|used| used.failed.is_some()), DOES_NOT_APPLY),
        (strategy.is_some_and(|used| used.stale), "stale analysis"),
        (!record.ignored.is_empty(), "iglp_opt ignored"),
        (region.is_reverted(), "order reverted"),
        (record.stop == SolverStop::Budget, "solver out of budget"),
    ];
    remarks.into_iter().filter(|&(holds, _)| holds).map(|(_, remark)| remark).collect()
}
