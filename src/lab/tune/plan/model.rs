//! The hot path, reduced to what the planner needs to cost any order of it.

use cranelift_entity::SecondaryMap;

use super::region::{PlannedRegion, RegionPlace};
use super::timing::{self, PathIndex, TimedInstruction};
use crate::compile::Compiled;
use crate::dag::{self, Region};
use crate::lab::tune::slots::{SlottedFunction, slot_of};
use crate::liveness::Liveness;
use crate::program::{Function, InstId};
use crate::reuse::Phase;
use crate::sim::{InFlight, ReservationTable, UnitShape};
use crate::target::{Class, Target, Traits};

#[derive(Clone)]
pub struct PlanModel {
    /// By [`PathIndex`].
    pub instructions: Vec<TimedInstruction>,
    /// Those whose order a pipeline can set.
    pub regions: Vec<PlannedRegion>,
    /// All idle.
    pub(super) units: ReservationTable,
    /// With no request. Absent where the path has no such limit.
    pub(super) in_flight: Option<InFlight>,
    /// How many the target has.
    pub(super) distances: usize,
    pub(super) is_loop: bool,
    /// The order that the scheduler finds without a pipeline.
    pub(super) unguided: Vec<PathIndex>,
    /// The places for pipelines.
    pub slots: usize,
    pub slow_runs: Vec<SlowMemory>,
}

/// A run with a longer memory latency, in which a plan is not to be slower than the input.
#[derive(Clone, Copy)]
pub struct SlowMemory {
    /// The cycles that it adds to each access.
    pub delay: u64,
    pub most_cycles: u64,
}

/// What a plan keeps within, or pays for.
#[derive(Clone, Copy, Debug)]
pub struct PlanLimits {
    /// The vector registers that may be live.
    pub registers: i32,
    /// The cycles that it would give for one register less on average, even within that limit. The scheduler needs room
    /// for the classes that a pipeline leaves to it.
    pub per_live_register: f64,
    /// The cycles by which it is to be faster than the input where the memory is slow, as its clock may be short.
    pub latency_margin: u64,
}

/// An order of the whole hot path.
#[derive(Clone, Debug)]
pub struct OrderPlan {
    pub(super) order: Vec<PathIndex>,
    pub limits: PlanLimits,
    /// By region, what its registers and groups cost, in cycles.
    pub(super) penalties: Vec<f64>,
    pub cycles: u64,
    /// The cycles by which it is slower than the input where the memory is slow.
    pub(super) overrun: u64,
}

impl OrderPlan {
    pub fn cost(&self) -> f64 {
        (self.cycles + self.overrun) as f64 + self.penalties.iter().sum::<f64>()
    }
}

impl PlanModel {
    /// `unguided` is the layout, compiled with all its slots empty.
    pub fn new(target: &Target, layout: &SlottedFunction, unguided: &Compiled) -> Self {
        let function = &layout.function;
        // Which copies are coalesced hardly depends on the order, so one allocation stands for all.
        let allocated = unguided.after(Phase::Allocation);
        let mut is_emitted = SecondaryMap::<InstId, bool>::new();
        for id in allocated.blocks.keys().flat_map(|block| allocated.members(block)) {
            is_emitted[id] = !allocated[id].is(Traits::META);
        }
        let is_copy = |id: InstId| function[id].class() == Class::Copy;

        let (path, regions) = path_and_regions(target, function, |id| is_copy(id) && is_emitted[id]);
        let indices = timing::path_indices(function, &path);
        let scheduled = unguided.after(Phase::Reentry);
        let scheduled = function.hot_blocks().into_iter().flat_map(|block| scheduled.code(block));
        let instructions = timing::time_path(target, function, allocated, &path, |id| is_copy(id) && !is_emitted[id]);
        let costs = instructions.iter().map(|timed| &timed.cost);
        Self {
            in_flight: InFlight::new(&target.hardware, costs, target.hardware.simds.get().into()),
            instructions,
            regions,
            units: ReservationTable::new(UnitShape::all_of(&target.hardware)),
            distances: target.hardware.distances.len(),
            is_loop: unguided.estimate.is_loop,
            unguided: scheduled.filter_map(|(id, _)| indices[id]).collect(),
            slots: layout.layout.slots.len(),
            slow_runs: Vec::new(),
        }
    }

    pub(super) fn written_order(&self) -> Vec<PathIndex> {
        (0..self.instructions.len() as PathIndex).collect()
    }

    /// The most vector registers that are live in a plan.
    pub fn peak(&self, plan: &OrderPlan) -> i32 {
        self.regions.iter().flat_map(|region| region.pressures(&plan.order)).fold(0, i32::max)
    }

    /// The same in the written order.
    pub fn written_peak(&self) -> i32 {
        let order = self.written_order();
        self.regions.iter().flat_map(|region| region.pressures(&order)).fold(0, i32::max)
    }

    /// The most accumulator registers that are live in the written order.
    pub fn accumulators(&self) -> u32 {
        self.regions.iter().map(|region| region.live_values.accumulators).fold(0, u32::max)
    }
}

/// The instructions of the hot path, and those of its regions that have something to order.
fn path_and_regions(
    target: &Target,
    function: &Function,
    becomes_moves: impl Fn(InstId) -> bool,
) -> (Vec<InstId>, Vec<PlannedRegion>) {
    let liveness = Liveness::new(function);
    let mut path = Vec::new();
    let mut regions = Vec::new();
    let mut ordinal = 0;
    for block in function.hot_blocks() {
        let order = &function.blocks[block].order;
        let start = path.len();
        let index_of =
            |position: usize| start + order[..position].iter().filter(|&&id| !function[id].is_debug()).count();
        path.extend(order.iter().filter(|&&id| !function[id].is_debug()));
        for region in dag::regions(target, function, block) {
            let pieces = split_at_markers(function, region);
            for piece in &pieces {
                let span = index_of(piece.span.start)..index_of(piece.span.end);
                let place = RegionPlace { ordinal: (pieces.len() == 1).then_some(ordinal), span };
                regions.extend(PlannedRegion::new(target, function, &liveness, piece, place, &becomes_moves));
            }
            ordinal += 1;
        }
    }
    (path, regions)
}

/// A region has several markers where a loop's body was unrolled with its slot. Each copy is then planned by itself,
/// since the same groups have to suit them all.
fn split_at_markers(function: &Function, region: Region) -> Vec<Region> {
    let order = &function.blocks[region.block].order;
    let markers = region.span.clone().filter(|&position| slot_of(&function[order[position]]).is_some());
    let mut ends: Vec<usize> = markers.map(|position| position + 1).collect();
    ends.pop();
    ends.push(region.span.end);
    let starts = [region.span.start].into_iter().chain(ends.iter().copied());
    starts.zip(&ends).map(|(start, &end)| Region { span: start..end, ..region.clone() }).collect()
}
