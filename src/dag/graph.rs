//! The dependence graph of one region.
//!
//! Edges stay in the order in which they were added: it decides the order in which nodes become
//! ready, and that breaks some of the scheduler's ties.

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};
use serde::Serialize;

use crate::program::{InstId, Register};

/// An instruction's position in its region, debug instructions not counted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);
entity_impl!(NodeId, "node");

/// Why one instruction must, or should, follow another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// Read after write.
    Data,
    /// Write after read.
    Anti,
    /// Write after write.
    Output,
    /// Two accesses may overlap.
    Alias,
    /// One end has side effects or is an ordered access.
    Fence,
    /// The scheduler's own bookkeeping: a result that is used after the region, a cluster's users.
    Artificial,
    /// A directive asked for this order.
    Pipeline,
    /// A wish that the two be adjacent.
    Cluster,
    /// A wish that spares a copy.
    Copy,
}

impl Reason {
    /// Whether the scheduler may break the edge.
    pub fn is_weak(self) -> bool {
        matches!(self, Self::Cluster | Self::Copy)
    }

    pub fn is_artificial(self) -> bool {
        matches!(self, Self::Artificial | Self::Pipeline)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The other end.
    pub node: NodeId,
    pub reason: Reason,
    pub latency: u32,
    pub register: Option<Register>,
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    /// Absent only on an exit node at the end of a block.
    pub instruction: Option<InstId>,
    pub latency: u32,
    pub predecessors: Vec<Edge>,
    pub successors: Vec<Edge>,
    pub cluster: Option<u32>,
}

/// A region's instructions in their present order, then one exit node for all that follows.
#[derive(Clone, Debug)]
pub struct Dag {
    nodes: PrimaryMap<NodeId, Node>,
}

impl Dag {
    pub fn new(instructions: impl IntoIterator<Item = InstId>, boundary: Option<InstId>) -> Self {
        let instructions = instructions.into_iter().map(Some).chain([boundary]);
        Self { nodes: instructions.map(|instruction| Node { instruction, ..Node::default() }).collect() }
    }

    /// The number of instructions; the exit node is not one.
    pub fn size(&self) -> usize {
        self.nodes.len() - 1
    }

    pub fn exit(&self) -> NodeId {
        NodeId(self.size() as u32)
    }

    /// Every node but the exit.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + Clone + use<> {
        (0..self.exit().0).map(NodeId)
    }

    /// Every node but the exit, with its instruction.
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = (NodeId, InstId)> {
        self.ids().filter_map(|node| Some((node, self[node].instruction?)))
    }

    /// Adds an edge without a register. The caller sees to it that no cycle closes.
    pub fn order(&mut self, from: NodeId, to: NodeId, reason: Reason, latency: u32) {
        self.link(from, Edge { node: to, reason, latency, register: None });
    }

    /// Adds an edge, or raises the latency of its twin. The caller sees to it that no cycle closes.
    pub fn link(&mut self, from: NodeId, forward: Edge) {
        let backward = Edge { node: from, ..forward };
        let raise_twin = |edges: &mut [Edge], new: Edge| {
            let is_twin = |old: &&mut Edge| Edge { latency: new.latency, ..**old } == new;
            let twin = edges.iter_mut().rev().find(is_twin);
            twin.map(|twin| twin.latency = twin.latency.max(new.latency)).is_some()
        };
        let to = forward.node;
        let (near, far) = ((from, forward, true), (to, backward, false));
        let mut ends = [near, far];
        if self[from].successors.len() > self[to].predecessors.len() {
            ends.reverse();
        }
        let mut exists = true;
        for (node, edge, outgoing) in ends {
            let node = &mut self.nodes[node];
            let edges = if outgoing { &mut node.successors } else { &mut node.predecessors };
            exists = exists && raise_twin(edges, edge);
            if !exists {
                edges.push(edge);
            }
        }
    }
}

impl Index<NodeId> for Dag {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

impl IndexMut<NodeId> for Dag {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id]
    }
}
