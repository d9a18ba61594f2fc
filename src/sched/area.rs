//! A region before allocation, with what is live around it and what its attempts have found.

use cranelift_entity::EntityRef;

use crate::dag::{NodeId, Region};
use crate::liveness::{Live, Liveness, Mentions, Pressure, View, mark_definitions};
use crate::program::{Function, InstId, RegisterOperand};
use crate::target::Target;

pub struct Area {
    pub region: Region,
    pub live_in: Live,
    /// Below the boundary, if there is one.
    live_out: Live,
    /// Of the present order.
    pub pressure: Pressure,
    /// Whether a candidate has ever reached a limit.
    pub is_high: bool,
    /// Whether an order has ever needed more registers than the function may use.
    pub is_excess: bool,
}

impl Area {
    pub fn new(region: Region) -> Self {
        let (live_in, live_out) = (Live::new(), Live::new());
        Self { region, live_in, live_out, pressure: Pressure::default(), is_high: false, is_excess: false }
    }

    /// Finds what is live around areas that stand in visiting order.
    pub fn surround(areas: &mut [Self], function: &Function, liveness: &Liveness) {
        for in_block in areas.chunk_by_mut(|a, b| a.region.block == b.region.block) {
            let borders: Vec<usize> =
                in_block.iter().rev().flat_map(|area| [area.region.span.start, area.region.span.end + 1]).collect();
            let mut live = liveness.at(function, in_block[0].region.block, &borders).into_iter();
            for area in in_block.iter_mut().rev() {
                (area.live_in, area.live_out) = (live.next().unwrap_or_default(), live.next().unwrap_or_default());
            }
        }
    }

    /// Without debug instructions.
    pub fn instructions<'f>(&self, function: &'f Function) -> impl Iterator<Item = InstId> + use<'f> {
        self.region.instructions(function).iter().copied().filter(|&id| !function[id].is_debug())
    }

    /// Of its instructions in their present order, then of its boundary.
    pub fn mentions(&self, target: &Target, function: &Function) -> Mentions {
        let follows =
            |operand: &RegisterOperand| operand.as_physical().is_some_and(|found| !target.registers.is_reserved(found));
        let by_lanes = target.compiler.scheduling.track_lanes;
        let view = View { live_in: &self.live_in, live_out: &self.live_out, by_lanes, follows: &follows };
        Mentions::new(function, self.instructions(function).chain(self.region.boundary(function)), &view)
    }

    pub fn measure(&mut self, target: &Target, function: &Function, mentions: &Mentions) {
        let count = mentions.count() - usize::from(self.region.boundary(function).is_some());
        self.pressure = peak(target, function, mentions, 0..count);
        if count == 0 {
            for &(register, lanes) in &self.live_in {
                self.pressure.change(&target.registers, function.virtuals[register], 0, lanes);
            }
        }
    }

    pub fn install(
        &self,
        target: &Target,
        function: &mut Function,
        mentions: &Mentions,
        nodes: &[NodeId],
        order: &[InstId],
    ) {
        if !nodes.is_sorted() {
            self.region.reorder(function, order);
            let numbered: Vec<(usize, InstId)> =
                nodes.iter().map(|node| node.index()).zip(order.iter().copied()).collect();
            mark_definitions(function, mentions, &numbered, target.compiler.scheduling.track_lanes);
        }
    }
}

pub fn peak(
    target: &Target,
    function: &Function,
    mentions: &Mentions,
    order: impl DoubleEndedIterator<Item = usize> + ExactSizeIterator,
) -> Pressure {
    mentions.pressures(&target.registers, function, order).fold(Pressure::default(), Pressure::max)
}
