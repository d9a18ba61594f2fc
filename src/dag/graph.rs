//! The dependence DAG of one region.
//!
//! Edges stay in the order in which they were added: it decides the order in which nodes become
//! ready, and that breaks some of the scheduler's ties.

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::program::{DepKind, InstId, Register};

/// An instruction's position in its region, debug instructions not counted.
///
/// Models `SUnit::NodeNum` (ScheduleDAG.h).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);
entity_impl!(NodeId, "node");

/// An edge, as one of its ends sees it.
///
/// Models `SDep` (ScheduleDAG.h).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SDep {
    /// The other end.
    pub node: NodeId,
    pub reason: DepKind,
    pub latency: u32,
    pub register: Option<Register>,
}

impl SDep {
    /// A data, anti or output dependence.
    pub fn through(register: Register, node: NodeId, reason: DepKind, latency: u32) -> Self {
        Self { node, reason, latency, register: Some(register) }
    }
}

type SDepList = SmallVec<[SDep; 4]>;

/// Models `SUnit` (ScheduleDAG.h).
#[derive(Clone, Debug, Default)]
pub struct SUnit {
    /// Absent only on an exit node at the end of a block.
    pub instruction: Option<InstId>,
    pub latency: u32,
    pub predecessors: SDepList,
    pub successors: SDepList,
    /// Shared by the nodes that clustering or fusion wants adjacent.
    pub cluster: Option<u32>,
}

/// A region's instructions in their present order, then one exit node for all that follows.
///
/// Models `ScheduleDAG` (ScheduleDAG.h), whose `ExitSU` follows the instructions here.
///
/// Past the exit there may be *junctions*. One stands for an edge from each of its predecessors to each of its
/// successors, in its place in their lists. Only [`super::PathLengths`] and the list scheduler know them.
#[derive(Clone, Debug)]
pub struct Dag {
    nodes: PrimaryMap<NodeId, SUnit>,
    /// The number of instructions.
    size: usize,
    clusters: u32,
}

impl Dag {
    /// Of the edges that one junction stands for, in a graph that is kept for a report.
    pub const MOST_SHOWN_EDGES: usize = 100_000;

    pub fn new(instructions: impl IntoIterator<Item = InstId>, boundary: Option<InstId>) -> Self {
        let instructions = instructions.into_iter().map(Some).chain([boundary]);
        let nodes: PrimaryMap<_, _> =
            instructions.map(|instruction| SUnit { instruction, ..SUnit::default() }).collect();
        Self { size: nodes.len() - 1, nodes, clusters: 0 }
    }

    /// The number of instructions; the exit node is not one.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn exit(&self) -> NodeId {
        NodeId(self.size() as u32)
    }

    /// Every node but the exit.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + Clone + use<> {
        (0..self.exit().0).map(NodeId)
    }

    /// The instructions, the exit and the junctions.
    pub fn all_ids(&self) -> impl ExactSizeIterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    pub fn junctions(&self) -> impl ExactSizeIterator<Item = NodeId> + use<> {
        self.all_ids().skip(self.size + 1)
    }

    pub fn is_junction(&self, node: NodeId) -> bool {
        node > self.exit()
    }

    pub fn add_junctions(&mut self, count: usize) {
        for _ in 0..count {
            self.nodes.push(SUnit::default());
        }
    }

    /// Puts the edges that the junctions stand for in their places.
    ///
    /// Of a junction with more than `most` edges, only those that leave its first predecessor or reach its first
    /// successor are kept.
    pub fn expand_junctions(&mut self, most: usize) {
        if self.junctions().len() == 0 {
            return;
        }
        let mut nodes = Vec::from_iter(std::mem::take(&mut self.nodes).into_iter().map(|(_, node)| node));
        let junctions = nodes.split_off(self.size + 1);
        let expand = |node: usize, edges: &mut SDepList, is_forward: bool| {
            let direct: FxHashSet<NodeId> =
                edges.iter().filter(|edge| !edge.reason.is_weak()).map(|edge| edge.node).collect();
            for edge in std::mem::take(edges) {
                let Some(position) = (edge.node.0 as usize).checked_sub(self.size + 1) else {
                    edges.push(edge);
                    continue;
                };
                let SUnit { predecessors, successors, .. } = &junctions[position];
                let [near, far] = if is_forward { [predecessors, successors] } else { [successors, predecessors] };
                let is_whole = near.len() * far.len() <= most || near[0].node.0 as usize == node;
                let kept = if is_whole { &far[..] } else { &far[..1] };
                edges.extend(kept.iter().filter(|edge| !direct.contains(&edge.node)).copied());
            }
        };
        for (index, node) in nodes.iter_mut().enumerate() {
            expand(index, &mut node.successors, true);
            expand(index, &mut node.predecessors, false);
        }
        self.nodes = nodes.into_iter().collect();
    }

    /// The instruction of any node but an exit without a boundary.
    pub fn instruction(&self, node: NodeId) -> InstId {
        self[node].instruction.expect("only the exit node may lack an instruction")
    }

    /// Every node but the exit, with its instruction.
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = (NodeId, InstId)> {
        self.ids().map(|node| (node, self.instruction(node)))
    }

    /// Every node, the exit included, each after all of its predecessors.
    pub fn topological_order(&self) -> Vec<NodeId> {
        let mut waiting: Vec<usize> = self.nodes.values().map(|node| node.predecessors.len()).collect();
        let mut order = Vec::with_capacity(waiting.len());
        order.extend(self.nodes.keys().filter(|node| waiting[node.0 as usize] == 0));
        let mut visited = 0;
        while let Some(&node) = order.get(visited) {
            visited += 1;
            for edge in &self[node].successors {
                waiting[edge.node.0 as usize] -= 1;
                if waiting[edge.node.0 as usize] == 0 {
                    order.push(edge.node);
                }
            }
        }
        assert_eq!(order.len(), self.nodes.len(), "no mutation closes a cycle");
        order
    }

    pub fn has_edge(&self, from: NodeId, to: NodeId) -> bool {
        let (outgoing, incoming) = (&self[from].successors, &self[to].predecessors);
        // Either list would tell, and a barrier's may be very long.
        let (edges, other) = if outgoing.len() < incoming.len() { (outgoing, to) } else { (incoming, from) };
        edges.iter().any(|edge| edge.node == other)
    }

    pub fn new_cluster(&mut self) -> u32 {
        self.clusters += 1;
        self.clusters
    }

    /// Gives each edge between two nodes a new latency.
    pub fn retime(&mut self, from: NodeId, to: NodeId, latency: impl Fn(&SDep) -> u32) {
        let retime = |edges: &mut [SDep], other: NodeId| {
            edges.iter_mut().filter(|edge| edge.node == other).for_each(|edge| edge.latency = latency(edge));
        };
        retime(&mut self[from].successors, to);
        retime(&mut self[to].predecessors, from);
    }

    /// As [`Self::order`], without the search for a twin: an edge that differs at most in its latency.
    pub fn append(&mut self, from: NodeId, to: NodeId, reason: DepKind, latency: u32) {
        self[from].successors.push(SDep { node: to, reason, latency, register: None });
        self[to].predecessors.push(SDep { node: from, reason, latency, register: None });
    }

    /// Adds an edge without a register. The caller sees to it that no cycle closes.
    pub fn order(&mut self, from: NodeId, to: NodeId, reason: DepKind, latency: u32) {
        self.link(from, SDep { node: to, reason, latency, register: None });
    }

    /// Adds an edge, or raises the latency of its twin. The caller sees to it that no cycle closes.
    ///
    /// Models `SUnit::addPred` (ScheduleDAG.cpp).
    pub fn link(&mut self, from: NodeId, forward: SDep) {
        let to = forward.node;
        debug_assert!(from != to && from != self.exit(), "an edge joins two nodes, and none leaves the exit");
        let backward = SDep { node: from, ..forward };
        // Both ends list a twin or neither does, so a miss in the shorter list settles it.
        let has_twin = if self[from].successors.len() <= self[to].predecessors.len() {
            find_twin(&mut self[from].successors, forward).is_some()
        } else {
            find_twin(&mut self[to].predecessors, backward).is_some()
        };
        if has_twin {
            raise_twin(&mut self[from].successors, forward);
            raise_twin(&mut self[to].predecessors, backward);
        } else {
            self[from].successors.push(forward);
            self[to].predecessors.push(backward);
        }
    }
}

/// A twin is usually among the last edges that were added.
fn find_twin(edges: &mut [SDep], new: SDep) -> Option<&mut SDep> {
    edges.iter_mut().rev().find(|old| old.node == new.node && old.reason == new.reason && old.register == new.register)
}

fn raise_twin(edges: &mut [SDep], new: SDep) {
    let twin = find_twin(edges, new).expect("both ends list an edge");
    twin.latency = twin.latency.max(new.latency);
}

impl Index<NodeId> for Dag {
    type Output = SUnit;

    fn index(&self, id: NodeId) -> &SUnit {
        &self.nodes[id]
    }
}

impl IndexMut<NodeId> for Dag {
    fn index_mut(&mut self, id: NodeId) -> &mut SUnit {
        &mut self.nodes[id]
    }
}
