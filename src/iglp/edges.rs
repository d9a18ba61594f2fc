//! Collects the edges that directives ask for, leaving out those that others imply.
//!
//! LLVM adds them all. An implied edge without latency changes no depth, no height and no ready cycle, and is never
//! the one that releases a node. The others go in in LLVM's order, which decides the order in which nodes become ready.

use cranelift_entity::EntityRef;

use super::region::{IglpRegion, NodeSet};
use crate::dag::{Dag, DepKind, NodeId, Reachability, SDep};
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
}

/// The collected edges in LLVM's order. It no longer borrows the DAG.
pub struct RankedEdges(Vec<(EdgeRank, NodeId, NodeId)>);

impl<'a> EdgeCollector<'a> {
    pub fn new(region: &IglpRegion<'a>) -> Self {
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
        }
    }

    pub fn reach(&self) -> &Reachability {
        &self.reach
    }

    /// Puts one node before another, unless that would close a cycle. Returns whether it did.
    /// Models `SchedGroup::tryAddEdge` (AMDGPUIGroupLP.cpp).
    pub fn try_add(&mut self, from: NodeId, to: NodeId, rank: impl FnOnce() -> EdgeRank) -> bool {
        let is_implied = self.strong_reach.as_ref().unwrap_or(&self.reach).reaches(from, to);
        if is_implied {
            let is_lone = self.lone_sources.contains(from.index()) || self.lone_sinks.contains(to.index());
            if is_lone && !self.dag.has_edge(from, to) {
                self.edges.push((rank(), from, to));
            }
            return true;
        }
        if self.reach.ancestors(from).contains(to.index()) {
            return false;
        }
        self.reach.add(from, to);
        if let Some(strong_reach) = &mut self.strong_reach {
            strong_reach.add(from, to);
        }
        self.edges.push((rank(), from, to));
        true
    }

    pub fn finish(mut self) -> RankedEdges {
        self.edges.sort_unstable();
        RankedEdges(self.edges)
    }
}

impl RankedEdges {
    pub fn add_to(self, dag: &mut Dag) {
        for (_, from, to) in self.0 {
            dag.append(from, to, DepKind::Pipeline, 0);
        }
    }
}
