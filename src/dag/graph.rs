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
    clusters: u32,
}

impl Dag {
    pub fn new(instructions: impl IntoIterator<Item = InstId>, boundary: Option<InstId>) -> Self {
        let instructions = instructions.into_iter().map(Some).chain([boundary]);
        Self { nodes: instructions.map(|instruction| Node { instruction, ..Node::default() }).collect(), clusters: 0 }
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
        order
    }

    pub fn has_edge(&self, from: NodeId, to: NodeId) -> bool {
        let (outgoing, incoming) = (&self[from].successors, &self[to].predecessors);
        let (edges, other) = if outgoing.len() < incoming.len() { (outgoing, to) } else { (incoming, from) };
        edges.iter().any(|edge| edge.node == other)
    }

    pub fn new_cluster(&mut self) -> u32 {
        self.clusters += 1;
        self.clusters
    }

    /// Gives each edge between two nodes a new latency.
    pub fn retime(&mut self, from: NodeId, to: NodeId, latency: impl Fn(&Edge) -> u32) {
        let retime = |edges: &mut [Edge], other: NodeId| {
            edges.iter_mut().filter(|edge| edge.node == other).for_each(|edge| edge.latency = latency(edge));
        };
        retime(&mut self[from].successors, to);
        retime(&mut self[to].predecessors, from);
    }

    /// As [`Self::order`], without the search for a twin.
    pub fn append(&mut self, from: NodeId, to: NodeId, reason: Reason, latency: u32) {
        self[from].successors.push(Edge { node: to, reason, latency, register: None });
        self[to].predecessors.push(Edge { node: from, reason, latency, register: None });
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
