//! The orders of one region that a pipeline can ask for.
//!
//! llc's greedy solver gives each instruction, in region order, the first group that has room and
//! is not ahead of something that it depends on. So each place in a pipeline goes to the first
//! *ready* instruction of its class, and a sequence of classes names one order.

use std::ops::Range;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::pressure::LiveValues;
use super::timing::PathIndex;
use crate::dag::{self, NodeId, Reachability, Region};
use crate::iglp::SchedGroupMask;
use crate::lab::tune::slots::slot_of;
use crate::liveness::Liveness;
use crate::program::{Function, InstId};
use crate::target::Target;

/// The masks that planned groups have.
pub const CLASSES: [SchedGroupMask; 8] = [
    SchedGroupMask::MFMA,
    SchedGroupMask::DS_READ,
    SchedGroupMask::DS_WRITE,
    SchedGroupMask::VMEM_READ,
    SchedGroupMask::VMEM_WRITE,
    SchedGroupMask::TRANS,
    SchedGroupMask::VALU,
    SchedGroupMask::SALU,
];

/// A position in [`CLASSES`], or [`SURPLUS`].
pub type GroupClass = u8;
/// The last instructions of one class, which are to find all groups full.
pub const SURPLUS: GroupClass = CLASSES.len() as GroupClass;
pub const CLASS_COUNT: usize = CLASSES.len() + 1;
pub const MFMA: GroupClass = 0;
pub const DS_READ: GroupClass = 1;
pub const VALU: GroupClass = 6;
const SALU: GroupClass = 7;

/// Reachability grows with the square of a region, and llc's own time far sooner. Positions then fit in 16 bits.
const LARGEST_REGION: usize = 10_000;

pub fn class_of(function: &Function, id: InstId) -> Option<GroupClass> {
    let bits = SchedGroupMask::of_bundle(function, id);
    (0..).zip(CLASSES).find(|&(_, mask)| bits.contains(mask)).map(|(class, _)| class)
}

/// An instruction. Positions count from the region's start.
#[derive(Clone, Default)]
pub(super) struct PlannedNode {
    /// Absent where no group can take it.
    pub class: Option<GroupClass>,
    /// Of a copy, which no group takes yet: the class and number of the moves that will stand for it.
    moves: Option<(GroupClass, u32)>,
    /// The nearest instructions with a class that depend on it.
    pub successors: SmallVec<[u16; 8]>,
    /// How many have it among their successors.
    pub predecessors: u16,
    /// The instructions without a class that lie between those and it, in order. They are placed just before it.
    pub unclassed: SmallVec<[u16; 8]>,
}

/// Where a region lies on the hot path.
pub struct RegionPlace {
    /// How many regions lie above it. Absent for a part of one.
    pub ordinal: Option<usize>,
    pub span: Range<usize>,
}

#[derive(Clone)]
pub struct PlannedRegion {
    /// The slot for its pipeline.
    pub slot: usize,
    pub ordinal: Option<usize>,
    pub span: Range<usize>,
    pub live_values: LiveValues,
    /// The class whose last instructions are [`SURPLUS`].
    pub(super) surplus_of: Option<GroupClass>,
    pub(super) nodes: Vec<PlannedNode>,
}

impl PlannedRegion {
    /// Absent where the region has no slot, nothing to order, or too much.
    pub fn new(
        target: &Target,
        function: &Function,
        liveness: &Liveness,
        region: &Region,
        RegionPlace { ordinal, span }: RegionPlace,
        becomes_moves: impl Fn(InstId) -> bool,
    ) -> Option<Self> {
        if span.len() > LARGEST_REGION {
            return None;
        }
        let mut instructions = region.instructions(function).iter().rev();
        let (marker, slot) = instructions.find_map(|&id| Some((id, slot_of(&function[id])?)))?;
        let graph = dag::build(target, function, region);
        assert_eq!(graph.size(), span.len(), "each instruction on the path has a node");
        let live_values = LiveValues::new(target, function, liveness, region);
        let mut nodes = vec![PlannedNode::default(); graph.size()];
        // A group takes only instructions above it.
        for (node, id) in graph.instructions().take_while(|&(_, id)| id != marker) {
            let position = node.index();
            nodes[position].class = class_of(function, id);
            if becomes_moves(id) {
                nodes[position].moves = Some(match live_values.defined_at(position) {
                    0 => (SALU, 1),
                    registers => (VALU, registers),
                });
            }
        }
        if nodes.iter().filter(|node| node.class.is_some()).count() < 2 {
            return None;
        }
        link(&mut nodes, &Reachability::new(&graph));
        Some(Self { slot, ordinal, span, live_values, surplus_of: None, nodes })
    }

    /// The position in this region of an instruction that lies in it.
    pub fn position(&self, index: PathIndex) -> usize {
        index as usize - self.span.start
    }

    pub fn index(&self, position: usize) -> PathIndex {
        (self.span.start + position) as PathIndex
    }

    /// For the surplus, the class that groups know it by.
    pub fn written_class(&self, class: Option<GroupClass>) -> Option<GroupClass> {
        if class == Some(SURPLUS) { self.surplus_of } else { class }
    }

    /// The positions of a class's instructions.
    pub fn members(&self, class: GroupClass) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(move |&position| self.nodes[position].class == Some(class))
    }

    /// The classes of those of the instructions that lie in this region and have one.
    pub fn classes(&self, order: &[PathIndex]) -> impl Iterator<Item = GroupClass> {
        let own = order.iter().filter(|&&index| self.span.contains(&(index as usize)));
        own.filter_map(|&index| self.nodes[self.position(index)].class)
    }

    /// The places that this region's part of an order takes in a pipeline. Those for moves are spare before
    /// allocation, which does little harm; without them, all that follows would be late after it.
    pub fn places(&self, order: &[PathIndex]) -> impl Iterator<Item = (GroupClass, u32)> {
        let nodes = order[self.span.clone()].iter().map(|&index| &self.nodes[self.position(index)]);
        nodes.filter_map(|node| node.class.map(|class| (class, 1)).or(node.moves))
    }

    /// The vector registers that are live after each instruction of this region's part of an order.
    pub fn pressures(&self, order: &[PathIndex]) -> impl Iterator<Item = i32> {
        let mut pressure = self.live_values.at_top();
        order[self.span.clone()].iter().map(move |&index| pressure.advance(self.position(index)))
    }
}

/// Gives the nodes with a class the transitive reduction of the dependences among them.
fn link(nodes: &mut [PlannedNode], reachability: &Reachability) {
    for position in 0..nodes.len() {
        if nodes[position].class.is_none() {
            continue;
        }
        let mut ancestors = reachability.ancestors(NodeId::new(position)).clone();
        // Nearest first, so that each one with a class hides its own ancestors.
        while let Some(ancestor) = ancestors.last() {
            ancestors.remove(ancestor);
            if nodes[ancestor].class.is_some() {
                ancestors.difference_with(reachability.ancestors(NodeId::new(ancestor)));
                nodes[ancestor].successors.push(position as u16);
                nodes[position].predecessors += 1;
            } else {
                nodes[position].unclassed.insert(0, ancestor as u16);
            }
        }
    }
}
