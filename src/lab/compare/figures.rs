//! The figures of one compiled function.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::Figures;
use crate::compile::Compiled;
use crate::iglp::{Group, Pipeline, Placement, Stop};
use crate::program::InstId;
use crate::reuse::Phase;
use crate::sim::{self, SimulationSettings};
use crate::target::{SchedStage, Target};

impl Figures {
    /// Simulates up to `waves` waves, but no more than fit.
    pub(super) fn new(target: &Target, compiled: &Compiled, waves: u32) -> Self {
        let waves = waves.min(compiled.occupancy);
        let shared = (waves > 1).then(|| {
            sim::simulate(target, compiled.after(Phase::Waits), &SimulationSettings { waves, timeline: false })
        });
        let estimate = shared.as_ref().unwrap_or(&compiled.estimate);
        let (placements, positions) = (placements(compiled), final_positions(compiled));
        let pipelines = placements.iter().flat_map(|(placement, _)| &placement.pipelines);
        let met: Vec<bool> = pipelines.flat_map(|pipeline| groups_met(pipeline, &positions)).collect();
        let clocks = estimate.cycles * f64::from(estimate.clocks_per_cycle);
        let threads = target.occupancy.in_modes(|feature| compiled.input.attributes.has_feature(feature)).wave_size;
        Self {
            cycles: estimate.cycles,
            clocks,
            clocks_per_thread: clocks / f64::from(threads),
            bound: estimate.bound(),
            share_of_bound: estimate.bound() / estimate.cycles,
            matrix_use: estimate.matrix_use,
            registers: compiled.usage,
            spills: compiled.spills,
            allocator: compiled.allocator,
            occupancy: compiled.occupancy,
            waves: estimate.waves,
            groups: met.len(),
            unmet_groups: met.iter().filter(|&&is_met| !is_met).count(),
            remarks: placements.iter().flat_map(remarks).collect::<IndexSet<_>>().into_iter().map(Into::into).collect(),
            distance: None,
        }
    }
}

/// For each region of the hot loop, who was put in which group, and whether that order was thrown away.
///
/// After allocation the groups are filled anew, from bundles, so that counts only where nothing came before it.
fn placements(compiled: &Compiled) -> Vec<(&Placement, bool)> {
    let hot = compiled.input.hot_blocks();
    let attempts = || compiled.attempts.iter().filter(|attempt| hot.contains(&attempt.block));
    let has_pre_ra = attempts().any(|attempt| attempt.stage != SchedStage::PostRa);
    let mut by_directive = IndexMap::new();
    for attempt in attempts().filter(|attempt| !has_pre_ra || attempt.stage != SchedStage::PostRa) {
        let Some(placement) = &attempt.placement else { continue };
        let is_directive =
            |&&id: &&InstId| compiled.input.instructions.get(id).is_some_and(|it| it.directive().is_some());
        let region = attempt.before.iter().filter(is_directive).min();
        let is_reverted = attempt.revert().is_some();
        if !is_reverted || !by_directive.contains_key(&region) {
            by_directive.insert(region, (placement, is_reverted));
        }
    }
    by_directive.into_values().collect()
}

fn final_positions(compiled: &Compiled) -> FxHashMap<InstId, usize> {
    let function = compiled.after(Phase::PostRa);
    let order = function.blocks.values().flat_map(|block| &block.order);
    order.flat_map(|id| std::iter::once(id).chain(&function[*id].members)).copied().zip(0..).collect()
}

/// A group is met if it is full, and none of its members comes before one of the previous group's.
fn groups_met(pipeline: &Pipeline, positions: &FxHashMap<InstId, usize>) -> Vec<bool> {
    let is_asked = |group: &&Group| !group.members.is_empty() || !group.from_strategy && group.size > 0;
    let mut previous_end = None;
    let is_met = |group: &Group| {
        let places = || group.members.iter().filter_map(|id| positions.get(id));
        let is_in_turn = places().all(|place| previous_end < Some(place));
        previous_end = places().max().or(previous_end);
        is_in_turn && (group.from_strategy || group.members.len() as i64 >= group.size.into())
    };
    pipeline.groups.iter().filter(is_asked).map(is_met).collect()
}

fn remarks(&(placement, is_reverted): &(&Placement, bool)) -> impl Iterator<Item = &'static str> + use<> {
    let strategy = placement.strategy.as_ref();
    let facts = [
        (strategy.is_some_and(|used| used.name.is_none()), "unknown strategy"),
        (strategy.is_some_and(|used| used.failed.is_some()), "strategy does not apply"),
        (strategy.is_some_and(|used| used.stale), "stale analysis"),
        (!placement.ignored.is_empty(), "iglp_opt ignored"),
        (is_reverted, "order reverted"),
        (placement.stop == Stop::Budget, "solver out of budget"),
    ];
    facts.into_iter().filter_map(|(holds, remark)| holds.then_some(remark))
}
