//! The orders of one region that a pipeline can ask for.
//!
//! llc's greedy solver gives each instruction, in region order, the first group that has room and
//! is not ahead of something that it depends on. So each place in a pipeline goes to the first
//! *ready* instruction of its class, and a sequence of classes names one order.

use std::ops::Range;

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::model::Step;
use super::values::Values;
use crate::dag::{self, NodeId, Reachability, Region};
use crate::iglp::Mask;
use crate::lab::tune::frame::slot_of;
use crate::liveness::Liveness;
use crate::program::{Function, InstId};
use crate::target::Target;

pub const CLASSES: [Mask; 8] =
    [Mask::MFMA, Mask::DS_READ, Mask::DS_WRITE, Mask::VMEM_READ, Mask::VMEM_WRITE, Mask::TRANS, Mask::VALU, Mask::SALU];

/// A position in [`CLASSES`].
pub type Class = u8;
const VECTOR: Class = 6;
const SCALAR: Class = 7;

pub fn class_of(function: &Function, id: InstId) -> Option<Class> {
    (0..).zip(CLASSES).find(|(_, mask)| mask.matches(function, id)).map(|(class, _)| class)
}

/// Positions count from the region's start.
#[derive(Clone, Default)]
struct Node {
    /// Absent where no group can take it.
    class: Option<Class>,
    /// Of a copy, which no group takes yet: the class and number of the moves that will stand for it.
    moves: Option<(Class, u32)>,
    /// The nearest instructions with a class that depend on it.
    unlocks: SmallVec<[u16; 8]>,
    /// How many unlock it.
    locks: u16,
    /// Those without a class that it depends on.
    escorts: SmallVec<[u16; 8]>,
}

pub struct Area {
    pub slot: usize,
    /// How many regions of the hot path lie above it.
    pub ordinal: usize,
    pub span: Range<usize>,
    pub values: Values,
    nodes: Vec<Node>,
}

/// Reachability grows with the square of a region, and llc's own time far sooner.
const LARGEST: usize = 10_000;

impl Area {
    /// Absent where the region has no slot, or nothing to order.
    pub fn new(
        target: &Target,
        function: &Function,
        liveness: &Liveness,
        region: &Region,
        ordinal: usize,
        span: Range<usize>,
        becomes_moves: impl Fn(InstId) -> bool,
    ) -> Option<Self> {
        let slots = region.instructions(function).iter().rev().find_map(|&id| Some((id, slot_of(&function[id])?)));
        let (marker, slot) = slots.filter(|_| span.len() <= LARGEST)?;
        let graph = dag::build(target, function, region);
        let reach = Reachability::new(&graph);
        let mut nodes = vec![Node::default(); graph.size()];
        let values = Values::new(target, function, liveness, region);
        for (node, id) in graph.instructions().take_while(|&(_, id)| id != marker) {
            let moves = match values.born(node.index()) {
                0 => (SCALAR, 1),
                registers => (VECTOR, registers),
            };
            nodes[node.index()].class = class_of(function, id);
            nodes[node.index()].moves = becomes_moves(id).then_some(moves);
        }
        for position in 0..nodes.len() {
            let mut open = reach.ancestors(NodeId::new(position)).clone();
            while let Some(above) = open.maximum().filter(|_| nodes[position].class.is_some()) {
                open.remove(above);
                if nodes[above].class.is_some() {
                    open.difference_with(reach.ancestors(NodeId::new(above)));
                    nodes[above].unlocks.push(position as u16);
                    nodes[position].locks += 1;
                } else {
                    nodes[position].escorts.insert(0, above as u16);
                }
            }
        }
        let area = Self { slot, ordinal, span, values, nodes };
        (area.nodes.iter().flat_map(|node| node.class).count() > 1).then_some(area)
    }

    /// The classes of those of the steps that lie in this region and have one.
    pub fn classes(&self, order: &[Step]) -> impl Iterator<Item = Class> {
        order.iter().filter_map(|&step| self.nodes.get((step as usize).wrapping_sub(self.span.start))?.class)
    }

    /// The places that an order of this region takes in a pipeline. Those for moves are spare before
    /// allocation, which does little harm; without them, all that follows would be late after it.
    pub fn places(&self, order: &[Step]) -> impl Iterator<Item = (Class, u32)> {
        let nodes = order.iter().map(|&step| &self.nodes[step as usize - self.span.start]);
        nodes.filter_map(|node| node.class.map(|class| (class, 1)).or(node.moves))
    }
}

/// An order of a region as it grows.
pub struct Filler<'a> {
    area: &'a Area,
    locks: Vec<u16>,
    ready: [FixedBitSet; CLASSES.len()],
    /// One bit for each class that has a ready instruction.
    available: u8,
    taken: Vec<bool>,
    pub order: Vec<Step>,
}

impl<'a> Filler<'a> {
    pub fn new(area: &'a Area) -> Self {
        let size = area.nodes.len();
        let ready = std::array::from_fn(|_| FixedBitSet::with_capacity(size));
        Self { area, locks: vec![0; size], ready, available: 0, taken: vec![false; size], order: Vec::new() }
    }

    pub fn restart(&mut self) {
        self.order.clear();
        self.taken.fill(false);
        for (position, node) in self.area.nodes.iter().enumerate() {
            self.locks[position] = node.locks;
            if node.locks == 0 {
                self.release(position);
            }
        }
    }

    /// The step that each class would give next.
    pub fn heads(&self) -> impl Iterator<Item = (Class, Step)> {
        let head =
            |(class, ready): (Class, &FixedBitSet)| Some((class, (self.area.span.start + ready.minimum()?) as Step));
        (0..).zip(&self.ready).filter_map(head)
    }

    /// Appends the first ready instruction of a class, after those that only come along with it.
    #[inline]
    pub fn take(&mut self, class: Class) {
        let ready = &mut self.ready[usize::from(class)];
        let Some(position) = ready.minimum() else { return };
        ready.remove(position);
        if ready.is_clear() {
            self.available &= !(1 << class);
        }
        let node = &self.area.nodes[position];
        node.escorts.iter().for_each(|&escort| self.append(escort.into()));
        self.append(position);
        for below in node.unlocks.iter().map(|&below| usize::from(below)) {
            self.locks[below] -= 1;
            if self.locks[below] == 0 {
                self.release(below);
            }
        }
    }

    /// Appends what no class has brought along.
    pub fn finish(&mut self) {
        (0..self.taken.len()).for_each(|position| self.append(position));
    }

    /// The order for a sequence of all the region's classes. A class that has nothing ready waits until it has.
    pub fn follow(&mut self, classes: &[Class]) -> &[Step] {
        self.restart();
        let (mut owed, mut waiting) = ([0_u32; CLASSES.len()], 0_u8);
        for &class in classes {
            owed[usize::from(class)] += 1;
            waiting |= 1 << class;
            while waiting & self.available != 0 {
                let class = (waiting & self.available).trailing_zeros() as usize;
                self.take(class as Class);
                owed[class] -= 1;
                waiting &= !(u8::from(owed[class] == 0) << class);
            }
        }
        self.finish();
        &self.order
    }

    fn release(&mut self, position: usize) {
        if let Some(class) = self.area.nodes[position].class {
            self.ready[usize::from(class)].insert(position);
            self.available |= 1 << class;
        }
    }

    fn append(&mut self, position: usize) {
        if !std::mem::replace(&mut self.taken[position], true) {
            self.order.push((self.area.span.start + position) as Step);
        }
    }
}
