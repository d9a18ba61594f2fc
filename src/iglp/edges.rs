//! Collects the edges that directives ask for, leaving out those that others imply.
//!
//! LLVM adds them all. An implied edge without latency changes no depth, no height and no ready cycle, and is never
//! the one that releases a node. The others go in in LLVM's order, which decides the order in which nodes become ready.

use cranelift_entity::EntityRef;

use super::record::IglpRecord;
use super::region::{IglpRegion, NodeSet};
use crate::dag::{Dag, DepKind, NodeBitSet, NodeId, Reachability, SDep};
use crate::program::Register;
use crate::target::Traits;

/// When LLVM adds an edge: variants in this order, and within one, field by field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EdgeRank {
    /// Between a `sched_barrier`, counted from the bottom, and a node that it holds.
    SchedBarrier { barrier: u32, node: NodeId },
    /// Left in the graph by an exact search that ended on a perfect fit.
    ExactSearch { pipeline: u32, assigned: NodeId, other: u32 },
    /// From a member to its own group's `sched_group_barrier`.
    OwnBarrier { pipeline: u32, barrier_from_end: u32, member: NodeId },
    /// From a member to one of a later group. The edge to that group's barrier, with no `to`, comes first.
    LaterGroup { pipeline: u32, group: u32, later_group: u32, to: Option<NodeId>, from: NodeId },
}

pub struct EdgeCollector<'a> {
    dag: &'a Dag,
    reach: Reachability,
    /// Without the weak edges, if there are any: they close cycles, but they imply no order.
    strong_reach: Option<Reachability>,
    /// Moves that the scheduler keeps beside their one neighbour only while they have no other edge
    /// (`GenericScheduler::reschedulePhysReg`). Even an implied edge matters to these.
    lone_sources: NodeSet,
    lone_sinks: NodeSet,
    edges: Vec<(EdgeRank, NodeId, NodeId)>,
    junctions: usize,
    junction_threshold: usize,
    /// Whether the reachability still follows new edges.
    is_tracking: bool,
}

/// The collected edges in LLVM's order. It no longer borrows the DAG.
pub struct RankedEdges {
    edges: Vec<(EdgeRank, NodeId, NodeId)>,
    junctions: usize,
}

impl<'a> EdgeCollector<'a> {
    pub fn new(region: &IglpRegion<'a>, junction_threshold: usize) -> Self {
        let dag = region.dag;
        let has_weak = dag.ids().any(|node| dag[node].successors.iter().any(|edge| edge.reason.is_weak()));
        let is_lone = |node: NodeId, edges: &[SDep]| {
            matches!(edges, [SDep { reason: DepKind::Data, register: Some(Register::Physical(_)), .. }])
                && !region.function.allocated
                && region.instruction(node).is(Traits::MOVE_IMMEDIATE)
        };
        Self {
            dag,
            reach: Reachability::new(dag),
            strong_reach: has_weak.then(|| Reachability::over(dag, |edge| !edge.reason.is_weak())),
            lone_sources: region.select(|node| is_lone(node, &dag[node].successors)),
            lone_sinks: region.select(|node| is_lone(node, &dag[node].predecessors)),
            edges: Vec::new(),
            junctions: 0,
            junction_threshold,
            is_tracking: true,
        }
    }

    pub fn reach(&self) -> &Reachability {
        &self.reach
    }

    pub fn strong_reach(&self) -> &Reachability {
        self.strong_reach.as_ref().unwrap_or(&self.reach)
    }

    /// Puts one node before another, unless that would close a cycle. Returns whether it did.
    /// Models `SchedGroup::tryAddEdge` (AMDGPUIGroupLP.cpp).
    pub fn try_add(&mut self, from: NodeId, to: NodeId, rank: impl FnOnce() -> EdgeRank) -> bool {
        if self.strong_reach().reaches(from, to) {
            self.push_if_lone(rank(), from, to);
            return true;
        }
        if self.reach.ancestors(from).contains(to.index()) {
            return false;
        }
        self.note_order(&[from], &[to]);
        self.push(rank(), from, to);
        true
    }

    /// Takes an edge that closes no cycle. Reachability learns of it through [`Self::note_order`].
    pub fn push(&mut self, rank: EdgeRank, from: NodeId, to: NodeId) {
        if !self.is_full() {
            self.edges.push((rank, from, to));
        }
    }

    pub fn is_full(&self) -> bool {
        self.edges.len() > IglpRecord::MAX_EDGES
    }

    /// Takes an edge that others imply, if it matters even so.
    pub fn push_if_lone(&mut self, rank: EdgeRank, from: NodeId, to: NodeId) {
        let is_lone = self.lone_sources.contains(from.index()) || self.lone_sinks.contains(to.index());
        if is_lone && !self.dag.has_edge(from, to) {
            self.push(rank, from, to);
        }
    }

    pub fn is_lone(&self, node: NodeId) -> bool {
        self.lone_sources.contains(node.index()) || self.lone_sinks.contains(node.index())
    }

    /// Takes out of `wanted` the nodes that `from` is known to precede, and to which an edge would not matter.
    pub fn drop_implied(&self, from: NodeId, known: &NodeBitSet, wanted: &mut NodeBitSet) {
        if !self.lone_sources.contains(from.index()) {
            let mut implied = known.clone();
            implied.difference_with(&self.lone_sinks);
            wanted.difference_with(&implied);
        }
    }

    pub fn note_order(&mut self, sources: &[NodeId], sinks: &[NodeId]) {
        if self.is_tracking {
            self.reach.connect(sources, sinks);
            self.strong_reach.iter_mut().for_each(|reach| reach.connect(sources, sinks));
        }
    }

    pub fn stop_tracking(&mut self) {
        self.is_tracking = false;
    }

    pub fn junction_threshold(&self) -> usize {
        self.junction_threshold
    }

    /// The id that the DAG will give it.
    pub fn new_junction(&mut self) -> NodeId {
        self.junctions += 1;
        NodeId::new(self.dag.size() + self.junctions)
    }

    pub fn finish(mut self) -> RankedEdges {
        self.edges.sort_unstable();
        RankedEdges { edges: self.edges, junctions: self.junctions }
    }
}

impl RankedEdges {
    pub fn add_to(self, dag: &mut Dag) {
        dag.add_junctions(self.junctions);
        for (_, from, to) in self.edges {
            dag.append(from, to, DepKind::Pipeline, 0);
        }
    }
}
