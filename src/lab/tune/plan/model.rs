//! The hot path, reduced to what the planner needs to cost any order of it.

use cranelift_entity::SecondaryMap;

use super::region::{PlannedRegion, RegionPlace};
use super::timing::{self, PathIndex, TimedInstruction};
use crate::compile::Compiled;
use crate::dag;
use crate::lab::tune::slots::SlottedFunction;
use crate::liveness::Liveness;
use crate::program::{Function, InstId};
use crate::reuse::Phase;
use crate::sim::{ReservationTable, UnitShape};
use crate::target::{Class, Target, Traits};

pub struct PlanModel {
    /// By [`PathIndex`].
    pub instructions: Vec<TimedInstruction>,
    /// Those whose order a pipeline can set.
    pub regions: Vec<PlannedRegion>,
    /// All idle.
    pub(super) units: ReservationTable,
    /// How many the target has.
    pub(super) distances: usize,
    pub(super) is_loop: bool,
    /// The order that the scheduler finds without a pipeline.
    pub(super) unguided: Vec<PathIndex>,
    /// The places for pipelines.
    pub slots: usize,
}

/// An order of the whole hot path.
#[derive(Clone, Debug)]
pub struct OrderPlan {
    pub(super) order: Vec<PathIndex>,
    /// The vector registers that it may keep live.
    pub(super) register_limit: i32,
    /// By region, what its registers and groups cost, in cycles.
    pub(super) penalties: Vec<f64>,
    pub cycles: u64,
}

impl OrderPlan {
    pub fn cost(&self) -> f64 {
        self.cycles as f64 + self.penalties.iter().sum::<f64>()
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
        Self {
            instructions: timing::time_path(target, function, allocated, &path, |id| is_copy(id) && !is_emitted[id]),
            regions,
            units: ReservationTable::new(UnitShape::all_of(&target.hardware)),
            distances: target.hardware.distances.len(),
            is_loop: unguided.estimate.is_loop,
            unguided: scheduled.filter_map(|(id, _)| indices[id]).collect(),
            slots: layout.slots.len(),
        }
    }

    pub(super) fn written_order(&self) -> Vec<PathIndex> {
        (0..self.instructions.len() as PathIndex).collect()
    }

    /// The most vector registers that are live in a plan.
    pub fn peak(&self, plan: &OrderPlan) -> i32 {
        self.regions.iter().flat_map(|region| region.pressures(&plan.order)).fold(0, i32::max)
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
            let place = RegionPlace { ordinal, span: index_of(region.span.start)..index_of(region.span.end) };
            regions.extend(PlannedRegion::new(target, function, &liveness, &region, place, &becomes_moves));
            ordinal += 1;
        }
    }
    (path, regions)
}
