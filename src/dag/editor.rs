//! Adds edges to a finished DAG without closing a cycle.

use super::{Dag, DepKind, NodeId, Reachability};

/// Models `ScheduleDAGInstrs::addEdge` and `canAddEdge` (ScheduleDAGInstrs.cpp).
pub struct DagEditor<'a> {
    pub dag: &'a mut Dag,
    /// Built on the first question, since most mutations of most regions ask none.
    reachability: Option<Reachability>,
}

impl<'a> DagEditor<'a> {
    pub fn new(dag: &'a mut Dag) -> Self {
        Self { dag, reachability: None }
    }

    pub fn reaches(&mut self, from: NodeId, to: NodeId) -> bool {
        from != to && self.reachability().reaches(from, to)
    }

    /// Whether no path joins two different nodes.
    pub fn are_unordered(&mut self, node: NodeId, other: NodeId) -> bool {
        !self.reaches(node, other) && !self.reaches(other, node)
    }

    /// Adds an edge without latency, unless it would close a cycle. Returns whether the order now holds.
    pub fn try_order(&mut self, from: NodeId, to: NodeId, reason: DepKind) -> bool {
        if from == to || self.reaches(to, from) {
            return false;
        }
        let is_implied = self.reaches(from, to);
        // An artificial edge beside another between the same two would change nothing, and clusters ask for many.
        let is_redundant = is_implied && reason.is_artificial() && self.dag.has_edge(from, to);
        if !is_redundant {
            self.dag.order(from, to, reason, 0);
        }
        if !is_implied {
            self.reachability().add(from, to);
        }
        true
    }

    /// Hands the DAG to code that edits it on its own.
    pub fn release(&mut self) -> &mut Dag {
        self.reachability = None;
        self.dag
    }

    fn reachability(&mut self) -> &mut Reachability {
        self.reachability.get_or_insert_with(|| Reachability::new(self.dag))
    }
}
