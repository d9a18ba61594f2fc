//! The orders of one region that a pipeline can ask for.
//!
//! llc's greedy solver gives each instruction, in region order, the first group that has room and
//! is not ahead of something that it depends on. So each place in a pipeline goes to the first
//! *ready* instruction of its class, and a sequence of classes names one order.

use std::ops::Range;

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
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

/// A position in [`CLASSES`].
pub type GroupClass = u8;
const VALU: GroupClass = 6;
const SALU: GroupClass = 7;

/// Reachability grows with the square of a region, and llc's own time far sooner. Positions then fit in 16 bits.
const LARGEST_REGION: usize = 10_000;

pub fn class_of(function: &Function, id: InstId) -> Option<GroupClass> {
    let bits = SchedGroupMask::of_bundle(function, id);
    (0..).zip(CLASSES).find(|&(_, mask)| bits.contains(mask)).map(|(class, _)| class)
}

/// An instruction. Positions count from the region's start.
#[derive(Clone, Default)]
struct PlannedNode {
    /// Absent where no group can take it.
    class: Option<GroupClass>,
    /// Of a copy, which no group takes yet: the class and number of the moves that will stand for it.
    moves: Option<(GroupClass, u32)>,
    /// The nearest instructions with a class that depend on it.
    successors: SmallVec<[u16; 8]>,
    /// How many have it among their successors.
    predecessors: u16,
    /// The instructions without a class that lie between those and it, in order. They are placed just before it.
    unclassed: SmallVec<[u16; 8]>,
}

/// Where a region lies on the hot path.
pub struct RegionPlace {
    /// How many regions lie above it. Absent for a part of one.
    pub ordinal: Option<usize>,
    pub span: Range<usize>,
}

pub struct PlannedRegion {
    /// The slot for its pipeline.
    pub slot: usize,
    pub ordinal: Option<usize>,
    pub span: Range<usize>,
    pub live_values: LiveValues,
    nodes: Vec<PlannedNode>,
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
        Some(Self { slot, ordinal, span, live_values, nodes })
    }

    /// The position in this region of an instruction that lies in it.
    pub fn position(&self, index: PathIndex) -> usize {
        index as usize - self.span.start
    }

    fn index(&self, position: usize) -> PathIndex {
        (self.span.start + position) as PathIndex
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
        while let Some(ancestor) = ancestors.maximum() {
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

/// Builds an order of a region from the top, one class at a time.
pub struct ClassScheduler<'a> {
    region: &'a PlannedRegion,
    predecessors_left: Vec<u16>,
    /// By class, the positions that are ready.
    ready: [FixedBitSet; CLASSES.len()],
    /// One bit for each class that has a ready instruction.
    ready_classes: u8,
    is_placed: Vec<bool>,
    order: Vec<PathIndex>,
}

impl<'a> ClassScheduler<'a> {
    pub fn new(region: &'a PlannedRegion) -> Self {
        let size = region.nodes.len();
        Self {
            region,
            predecessors_left: vec![0; size],
            ready: std::array::from_fn(|_| FixedBitSet::with_capacity(size)),
            ready_classes: 0,
            is_placed: vec![false; size],
            order: Vec::new(),
        }
    }

    pub fn restart(&mut self) {
        debug_assert_eq!(self.ready_classes, 0, "the last order was finished");
        self.order.clear();
        self.is_placed.fill(false);
        for (position, node) in self.region.nodes.iter().enumerate() {
            self.predecessors_left[position] = node.predecessors;
            if node.predecessors == 0 {
                self.release(position);
            }
        }
    }

    /// The instruction that each class would give next.
    pub fn candidates(&self) -> impl Iterator<Item = (GroupClass, PathIndex)> {
        (0..).zip(&self.ready).filter_map(|(class, ready)| Some((class, self.region.index(ready.minimum()?))))
    }

    /// Appends the first ready instruction of a class, after those without a class that it needs. Returns them all.
    #[inline]
    pub fn take(&mut self, class: GroupClass) -> &[PathIndex] {
        let ready = &mut self.ready[usize::from(class)];
        let position = ready.minimum().expect("the class has a ready instruction");
        ready.remove(position);
        if ready.is_clear() {
            self.ready_classes &= !(1 << class);
        }
        let placed = self.order.len();
        let node = &self.region.nodes[position];
        for &needed in &node.unclassed {
            self.append(needed.into());
        }
        self.append(position);
        for &successor in &node.successors {
            let successor = usize::from(successor);
            self.predecessors_left[successor] -= 1;
            if self.predecessors_left[successor] == 0 {
                self.release(successor);
            }
        }
        &self.order[placed..]
    }

    /// Appends the instructions without a class that nothing has needed, and returns the whole order.
    pub fn finish(&mut self) -> &[PathIndex] {
        for position in 0..self.is_placed.len() {
            self.append(position);
        }
        &self.order
    }

    /// The order for a sequence of all the region's classes. A class that has nothing ready is put off until it has.
    pub fn follow(&mut self, classes: &[GroupClass]) -> &[PathIndex] {
        self.restart();
        let mut pending = [0_u32; CLASSES.len()];
        // One bit for each class whose count in `pending` is above zero.
        let mut pending_classes = 0_u8;
        for &class in classes {
            pending[usize::from(class)] += 1;
            pending_classes |= 1 << class;
            while pending_classes & self.ready_classes != 0 {
                let class = (pending_classes & self.ready_classes).trailing_zeros() as usize;
                self.take(class as GroupClass);
                pending[class] -= 1;
                if pending[class] == 0 {
                    pending_classes &= !(1 << class);
                }
            }
        }
        self.finish()
    }

    fn release(&mut self, position: usize) {
        if let Some(class) = self.region.nodes[position].class {
            self.ready[usize::from(class)].insert(position);
            self.ready_classes |= 1 << class;
        }
    }

    fn append(&mut self, position: usize) {
        if !self.is_placed[position] {
            self.is_placed[position] = true;
            self.order.push(self.region.index(position));
        }
    }
}
