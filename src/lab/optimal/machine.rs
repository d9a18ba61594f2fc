//! The cost that the search minimises: a region's *length*.
//!
//! One wave issues the region once, in order, on an idle machine with the target's `hardware` timing. The
//! length is the cycle in which the last result is ready and the last unit free. Every time in the model is
//! a maximum of earlier times plus constants, so a state that is nowhere later than another never ends later.

use cranelift_entity::EntityRef;

use crate::dag::{Dag, DepKind};
use crate::program::Function;
use crate::sim::{self, ReservationTable, UnitShape};
use crate::target::{IssueCost, Target};

/// A set of nodes, with one bit for each position in the region.
pub type NodeBits = u128;

pub fn contains(set: NodeBits, node: usize) -> bool {
    set >> node & 1 == 1
}

/// In ascending order.
pub fn members(mut set: NodeBits) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if set == 0 {
            return None;
        }
        let first = set.trailing_zeros() as usize;
        set &= set - 1;
        Some(first)
    })
}

/// An instruction of the region.
#[derive(Clone, Debug, Default)]
pub struct CostedNode {
    pub cost: IssueCost,
    /// The earlier nodes that it must follow.
    pub predecessors: NodeBits,
    /// Those of them whose results it reads.
    pub producers: NodeBits,
}

/// A region, and the units that it runs on.
pub struct RegionMachine {
    pub nodes: Vec<CostedNode>,
    /// The target's units, idle, and after them the issue slots as a unit that each node holds for a cycle.
    pub units: ReservationTable,
    /// By node, those that read its result.
    readers: Vec<NodeBits>,
}

/// The machine after a prefix of an order.
#[derive(Clone, Debug)]
pub struct PrefixState {
    pub issued: NodeBits,
    /// The latest issue.
    pub now: u64,
    /// The length, if nothing else were to come.
    pub end: u64,
    /// For each node that is left, when the results that it reads from `issued` are ready.
    pub operands_ready: Vec<u64>,
    pub units: ReservationTable,
}

impl RegionMachine {
    /// Takes a graph of at most [`NodeBits::BITS`] instructions.
    pub fn of_region(target: &Target, function: &Function, dag: &Dag) -> Self {
        let mut nodes = Vec::new();
        for (node, id) in dag.instructions() {
            let mut costed = CostedNode { cost: sim::bundled_cost(target, function, id), ..CostedNode::default() };
            for edge in dag[node].predecessors.iter().filter(|edge| !edge.reason.is_weak()) {
                costed.predecessors |= 1 << edge.node.index();
                if edge.reason == DepKind::Data {
                    costed.producers |= 1 << edge.node.index();
                }
            }
            nodes.push(costed);
        }
        let width = target.hardware.out_of_order.as_ref().map_or(1, |core| core.width());
        Self::new(nodes, UnitShape::all_of(&target.hardware), width)
    }

    /// `width` nodes can issue in one cycle.
    pub fn new(nodes: Vec<CostedNode>, units: impl IntoIterator<Item = UnitShape>, width: u32) -> Self {
        assert!(nodes.len() <= NodeBits::BITS as usize);
        let mut readers = vec![0; nodes.len()];
        for (reader, node) in nodes.iter().enumerate() {
            debug_assert_eq!(node.predecessors >> reader, 0, "each edge leads to a later node");
            for producer in members(node.producers) {
                readers[producer] |= 1 << reader;
            }
        }
        let slots = UnitShape { copies: width, queue: 0 };
        Self { nodes, units: ReservationTable::new(units.into_iter().chain([slots])), readers }
    }

    /// The unit that stands for the issue slots.
    pub fn issue_slots(&self) -> usize {
        self.units.unit_count() - 1
    }

    pub fn idle(&self) -> PrefixState {
        let operands_ready = vec![0; self.nodes.len()];
        PrefixState { issued: 0, now: 0, end: 0, operands_ready, units: self.units.clone() }
    }

    /// The nodes that have not issued.
    pub fn remaining(&self, state: &PrefixState) -> NodeBits {
        let all = NodeBits::MAX.unbounded_shr(NodeBits::BITS - self.nodes.len() as u32);
        all & !state.issued
    }

    /// The nodes that may come next.
    pub fn ready(&self, state: &PrefixState) -> impl Iterator<Item = usize> {
        members(self.remaining(state)).filter(|&node| self.nodes[node].predecessors & !state.issued == 0)
    }

    /// The state after one more node, which must be ready.
    pub fn issue(&self, before: &PrefixState, node: usize) -> PrefixState {
        debug_assert!(self.ready(before).any(|ready| ready == node), "the order keeps the dependences");
        let cost = &self.nodes[node].cost;
        let mut state = before.clone();
        // Zeroed, so that it tells no two states apart from here on.
        let mut start = std::mem::take(&mut state.operands_ready[node]);
        if cost.issues {
            let slot = [(self.issue_slots(), 1)];
            let slot_free = state.units.issue_cycle(&slot, start.max(state.now));
            state.now = state.units.issue_cycle(&cost.holds, slot_free);
            state.units.reserve(&slot, state.now, ());
            start = state.units.reserve(&cost.holds, state.now, ());
        }
        for reader in members(self.readers[node]) {
            state.operands_ready[reader] = state.operands_ready[reader].max(start + u64::from(cost.latency));
        }
        state.end = state.end.max(start + cost.duration());
        state.issued |= 1 << node;
        state
    }

    /// `order` must hold every node, and keep their dependences.
    pub fn length(&self, order: &[usize]) -> u64 {
        assert_eq!(order.len(), self.nodes.len());
        order.iter().fold(self.idle(), |state, &node| self.issue(&state, node)).end
    }

    /// An order that keeps the dependences, and is `wanted` if that does. Allocation removes some
    /// instructions; each comes back just before the first that must follow it.
    pub fn completed(&self, wanted: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut order = Vec::new();
        let mut placed = 0;
        for node in wanted.chain(0..self.nodes.len()) {
            self.place_after_predecessors(node, &mut order, &mut placed);
        }
        order
    }

    fn place_after_predecessors(&self, node: usize, order: &mut Vec<usize>, placed: &mut NodeBits) {
        if contains(*placed, node) {
            return;
        }
        *placed |= 1 << node;
        for predecessor in members(self.nodes[node].predecessors) {
            self.place_after_predecessors(predecessor, order, placed);
        }
        order.push(node);
    }

    /// The first cycle in which the node that has just issued can delay nothing through its issue slot or its units.
    pub fn released_at(&self, state: &PrefixState, node: usize) -> u64 {
        let ends = self.nodes[node].cost.holds.iter().flat_map(|&(unit, _)| state.units.ends_of(unit));
        ends.fold(state.now + 1, u64::max)
    }
}
