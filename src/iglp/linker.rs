//! Collects the edges that directives ask for, leaving out those that others imply.
//!
//! LLVM adds them all. An implied edge without latency changes no depth, no height and no ready
//! cycle, and is never the one that releases a node. The others go in in LLVM's order, which
//! decides the order in which nodes become ready.

use cranelift_entity::EntityRef;

use super::view::{NodeSet, View};
use crate::dag::{Dag, DepKind, NodeId, Reachability, SDep};
use crate::program::Register;
use crate::target::Traits;

/// When LLVM adds an edge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    SchedBarrier {
        fence: u32,
        node: NodeId,
    },
    /// Left in the graph by an exact search that ended on a perfect fit.
    Search {
        line: u32,
        placed: NodeId,
        other: u32,
    },
    /// From a member to its own group's barrier.
    Closing {
        line: u32,
        barrier_from_end: u32,
        member: NodeId,
    },
    /// Within one later group, the edge to its barrier comes first.
    Pair {
        line: u32,
        stage: u32,
        later_stage: u32,
        to: Option<NodeId>,
        from: NodeId,
    },
}

pub struct Linker<'a> {
    dag: &'a Dag,
    reach: Reachability,
    /// Without the weak edges, if there are any: they close cycles, but they imply no order.
    firm: Option<Reachability>,
    /// Moves that the scheduler keeps beside their one neighbour only while they have no other edge.
    lone_sources: NodeSet,
    lone_sinks: NodeSet,
    edges: Vec<(Turn, NodeId, NodeId)>,
}

pub struct Edges(Vec<(Turn, NodeId, NodeId)>);

impl<'a> Linker<'a> {
    pub fn new(view: &View<'a>) -> Self {
        let dag = view.dag;
        let has_weak = dag.ids().any(|node| dag[node].successors.iter().any(|edge| edge.reason.is_weak()));
        let is_lone = |node: NodeId, edges: &[SDep]| {
            matches!(edges, [SDep { reason: DepKind::Data, register: Some(Register::Physical(_)), .. }])
                && !view.function.allocated
                && view.instruction(node).is(Traits::MOVE_IMMEDIATE)
        };
        Self {
            dag,
            reach: Reachability::new(dag),
            firm: has_weak.then(|| Reachability::over(dag, |edge| !edge.reason.is_weak())),
            lone_sources: view.select(|node| is_lone(node, &dag[node].successors)),
            lone_sinks: view.select(|node| is_lone(node, &dag[node].predecessors)),
            edges: Vec::new(),
        }
    }

    pub fn reach(&self) -> &Reachability {
        &self.reach
    }

    /// Puts one node before another, unless that would close a cycle. Returns whether it did.
    pub fn order(&mut self, from: NodeId, to: NodeId, turn: impl FnOnce() -> Turn) -> bool {
        if self.firm.as_ref().unwrap_or(&self.reach).reaches(from, to) {
            let is_lone = self.lone_sources.contains(from.index()) || self.lone_sinks.contains(to.index());
            if is_lone && !self.dag.has_edge(from, to) {
                self.edges.push((turn(), from, to));
            }
            return true;
        }
        if self.reach.ancestors(from).contains(to.index()) {
            return false;
        }
        self.reach.add(from, to);
        if let Some(firm) = &mut self.firm {
            firm.add(from, to);
        }
        self.edges.push((turn(), from, to));
        true
    }

    pub fn finish(mut self) -> Edges {
        self.edges.sort_unstable();
        Edges(self.edges)
    }
}

impl Edges {
    pub fn add_to(self, dag: &mut Dag) {
        for (_, from, to) in self.0 {
            dag.append(from, to, DepKind::Pipeline, 0);
        }
    }
}
