//! Which defs the scored form of rematerialisation may move, and what each move is worth.

use cranelift_entity::SecondaryMap;

use super::def_use::{DefUseInfo, InstPosition};
use super::region_state::RegionState;
use super::sinking::SinkableDef;
use crate::liveness::{Liveness, Pressure};
use crate::program::block_frequencies;
use crate::program::{Budget, Function, RegisterOperand, VirtualId};
use crate::target::Target;

/// The registers that every region should make do with. Models `GCNRPTarget` (GCNRegPressure.h).
#[derive(Clone, Copy)]
pub struct PressureTarget<'a> {
    pub budget: &'a Budget,
    pub scalar: u32,
    pub vector: u32,
}

impl PressureTarget<'_> {
    /// The registers too many: scalar, vector, accumulator, and in the pool that the last two may share.
    pub fn excess(self, pressure: &Pressure) -> [u32; 4] {
        let budget = self.budget;
        let in_file = self.vector.min(budget.architected_vector);
        let in_pool = if budget.unified { budget.vector_total(pressure.usage()) } else { 0 };
        [
            pressure.scalar().saturating_sub(self.scalar.min(budget.scalar_limit(1))),
            pressure.vector().saturating_sub(in_file),
            pressure.accumulator().saturating_sub(in_file),
            in_pool.saturating_sub(self.vector.min(budget.addressable_vector)),
        ]
    }

    pub fn is_met_by(self, pressure: &Pressure) -> bool {
        self.excess(pressure) == [0; 4]
    }

    /// How many of the saved registers are among those too many. Models `GCNRPTarget::getNumRegsBenefit`.
    pub fn benefit(self, pressure: &Pressure, saved: &Pressure) -> u32 {
        let [scalar, vector, accumulator, pool] = self.excess(pressure);
        let in_files = vector.min(saved.vector()) + accumulator.min(saved.accumulator());
        scalar.min(saved.scalar()) + in_files + pool.min(saved.vector() + saved.accumulator() - in_files)
    }
}

/// A region that a def's result is live into or out of.
#[derive(Clone, Copy)]
pub struct LiveRegion {
    /// In visiting order.
    pub index: usize,
    /// Whether the result only passes through, so that the move is sure to lower the region's pressure.
    pub is_sure: bool,
    frequency: i64,
}

/// The greatest is moved first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RematScore {
    /// Against spills: how often the busiest region that it helps runs.
    helped_frequency: i64,
    /// How much less often the def would run.
    frequency_saved: i64,
    /// The registers that it saves in all regions. A sure one counts twice.
    impact: u32,
}

/// Models `PreRARematStage::ScoredRemat` (GCNSchedStrategy.h).
pub struct RematCandidate {
    pub def: SinkableDef,
    pub saved: Pressure,
    pub regions: Vec<LiveRegion>,
    frequency_saved: i64,
}

impl RematCandidate {
    /// Absent if the move helps no region that is above the target.
    pub fn score(&self, target: PressureTarget<'_>, states: &[RegionState], is_for_spills: bool) -> Option<RematScore> {
        let mut score = RematScore { frequency_saved: self.frequency_saved, ..RematScore::default() };
        for region in &self.regions {
            let benefit = target.benefit(&states[region.index].pressure, &self.saved);
            score.impact += if region.is_sure { 2 * benefit } else { benefit };
            if benefit > 0 && is_for_spills {
                let frequency = if region.is_sure { region.frequency } else { region.frequency / 2 };
                score.helped_frequency = score.helped_frequency.max(frequency);
            }
        }
        (score.impact > 0).then_some(score)
    }
}

/// No two of them are a def and its user. Their order breaks ties between scores.
pub fn candidates(
    target: &Target,
    function: &Function,
    states: &[RegionState],
    liveness: &Liveness,
) -> Vec<RematCandidate> {
    let def_use = DefUseInfo::new(target, function);
    let frequencies = block_frequencies(function);
    let mut by_block = SecondaryMap::<_, Vec<usize>>::new();
    (0..states.len()).for_each(|index| by_block[states[index].region.block].push(index));
    // A boundary belongs to the region that it ends.
    let region_of = |at: &InstPosition| {
        let in_block = &by_block[at.block];
        let from_below = in_block.partition_point(|&index| states[index].region.span.start > at.index);
        in_block.get(from_below).copied().filter(|&index| at.index <= states[index].region.span.end)
    };

    let mut found = Vec::new();
    let mut positions = SecondaryMap::<VirtualId, Option<(usize, usize)>>::new();
    for register in operands_first(function, &def_use) {
        let Some(id) = def_use.only_def(register) else { continue };
        let Some(def) = def_use.rematerializable(id) else { continue };
        let Some(user_region) = region_of(&def.user).filter(|_| region_of(&def.position).is_some()) else { continue };
        let is_taken = |operand: &RegisterOperand| operand.as_virtual().is_some_and(|other| positions[other].is_some());
        let user = function.blocks[def.user.block].order[def.user.index];
        if function[user].definitions().any(is_taken)
            || function[id].reads().any(is_taken)
            || !def_use.has_operands_at_use(id, &def, liveness)
        {
            continue;
        }
        let mut saved = Pressure::default();
        saved.change(&target.registers, function.virtuals[register], 0, def.lanes);
        positions[register] = Some((found.len(), user_region));
        found.push(RematCandidate {
            def: SinkableDef::new(function, id, &def),
            saved,
            regions: Vec::new(),
            frequency_saved: frequencies[def.position.block] - frequencies[def.user.block],
        });
    }
    for (index, state) in states.iter().enumerate() {
        for (position, user_region) in
            state.live_in.iter().chain(&state.live_out).filter_map(|&(live, _)| positions[live])
        {
            let regions = &mut found[position].regions;
            match regions.last_mut().filter(|region| region.index == index) {
                // It is live both in and out.
                Some(region) => region.is_sure = index != user_region,
                None => regions.push(LiveRegion { index, is_sure: false, frequency: frequencies[state.region.block] }),
            }
        }
    }
    found
}

/// The registers by number, except that the operands of a def that could move come before its result.
///
/// Models the order of `Rematerializer::analyze` (Rematerializer.cpp).
fn operands_first(function: &Function, def_use: &DefUseInfo<'_>) -> Vec<VirtualId> {
    let mut order = Vec::new();
    let mut is_seen = SecondaryMap::<VirtualId, bool>::new();
    let mut worklist: Vec<(VirtualId, bool)> =
        function.virtuals.keys().rev().map(|register| (register, false)).collect();
    while let Some((register, has_operands_listed)) = worklist.pop() {
        if has_operands_listed {
            order.push(register);
        } else if !std::mem::replace(&mut is_seen[register], true)
            && let Some(id) = def_use.only_def(register).filter(|&id| def_use.movable(id).is_some())
        {
            worklist.push((register, true));
            let operands: Vec<VirtualId> = function[id].reads().filter_map(RegisterOperand::as_virtual).collect();
            worklist.extend(operands.into_iter().rev().map(|operand| (operand, false)));
        }
    }
    order
}
