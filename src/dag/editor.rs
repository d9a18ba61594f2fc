//! Adds edges to a finished graph without closing a cycle.

use super::{Dag, NodeId, Reachability, Reason};

pub struct Editor<'a> {
    pub dag: &'a mut Dag,
    /// Built on the first question, since most mutations of most regions ask none.
    reachability: Option<Reachability>,
}

impl<'a> Editor<'a> {
    pub fn new(dag: &'a mut Dag) -> Self {
        Self { dag, reachability: None }
    }

    pub fn reaches(&mut self, from: NodeId, to: NodeId) -> bool {
        from != to && self.reachability.get_or_insert_with(|| Reachability::new(self.dag)).reaches(from, to)
    }

    /// Adds an edge without latency, unless it would close a cycle. Returns whether the order now holds.
    pub fn try_order(&mut self, from: NodeId, to: NodeId, reason: Reason) -> bool {
        if from == to || self.reaches(to, from) {
            return false;
        }
        let is_implied = self.reaches(from, to);
        if !is_implied || !reason.is_artificial() || !self.dag.has_edge(from, to) {
            self.dag.order(from, to, reason, 0);
        }
        if let Some(reachability) = self.reachability.as_mut().filter(|_| !is_implied) {
            reachability.add(from, to);
        }
        true
    }

    /// Hands the graph to code that edits it on its own.
    pub fn release(&mut self) -> &mut Dag {
        self.reachability = None;
        self.dag
    }
}
