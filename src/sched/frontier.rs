//! The nodes that one end of an order could take next.
//!
//! Queue order matters: ties among pending nodes go to the first, and a full queue takes no more.

use cranelift_entity::EntityRef;

use super::End;
use super::clock::Clock;
use super::costs::Costs;
use crate::dag::{Dag, Edge, NodeId};

#[derive(Clone, Copy, Default)]
pub struct Progress {
    /// Edges to nodes that this end has yet to take.
    pub strong: u32,
    pub weak: u32,
    /// The cycle at which its operands are there.
    pub ready: u32,
}

pub struct Frontier<'a> {
    pub end: End,
    pub clock: Clock<'a>,
    pub available: Vec<NodeId>,
    /// Free of dependences, but blocked by a unit or a hazard, or turned away by a full queue.
    pub pending: Vec<NodeId>,
    /// The cluster of the node that was taken last.
    pub cluster: Option<u32>,
    pub has_weak_edges: bool,
    costs: &'a Costs<'a>,
    progress: Vec<Progress>,
    limit: usize,
}

impl<'a> Frontier<'a> {
    pub fn new(dag: &Dag, costs: &'a Costs<'a>, end: End, clock: Clock<'a>) -> Self {
        let count = |node: NodeId| {
            let edges = if end == End::Top { &dag[node].predecessors } else { &dag[node].successors };
            let weak = edges.iter().filter(|edge| edge.reason.is_weak()).count() as u32;
            Progress { strong: edges.len() as u32 - weak, weak, ready: 0 }
        };
        let progress: Vec<Progress> = dag.ids().chain([dag.exit()]).map(count).collect();
        let has_weak_edges = progress.iter().any(|progress| progress.weak > 0);
        let limit = costs.model.scheduling.ready_limit.max(1);
        let (available, pending) = (Vec::new(), Vec::new());
        Self { end, clock, available, pending, cluster: None, has_weak_edges, costs, progress, limit }
    }

    /// Queues the nodes that wait for nothing.
    pub fn open(&mut self, dag: &Dag, taken: &[bool]) {
        let mut roots: Vec<NodeId> = dag.ids().filter(|&node| self.progress(node).strong == 0).collect();
        if self.end == End::Bottom {
            roots.reverse();
        }
        roots.into_iter().for_each(|node| self.queue(node));
        if self.end == End::Bottom {
            self.release_beyond(dag, dag.exit(), taken);
        }
    }

    pub fn progress(&self, node: NodeId) -> Progress {
        self.progress[node.index()]
    }

    /// Notes that a node issues now or later, and returns when.
    pub fn start(&mut self, node: NodeId) -> u32 {
        let ready = &mut self.progress[node.index()].ready;
        *ready = self.clock.cycle.max(*ready);
        self.cluster = self.costs[node].cluster;
        *ready
    }

    /// Returns whether any node came free.
    pub fn release_beyond(&mut self, dag: &Dag, node: NodeId, taken: &[bool]) -> bool {
        let edges: &[Edge] = if self.end == End::Top { &dag[node].successors } else { &dag[node].predecessors };
        let (start, mut has_released) = (self.progress(node).ready, false);
        for edge in edges {
            let progress = &mut self.progress[edge.node.index()];
            if edge.reason.is_weak() {
                progress.weak -= 1;
                continue;
            }
            progress.ready = progress.ready.max(start.saturating_add(edge.latency));
            progress.strong -= 1;
            if progress.strong == 0 && taken.get(edge.node.index()) == Some(&false) {
                self.queue(edge.node);
                has_released = true;
            }
        }
        has_released
    }

    pub fn withdraw(&mut self, node: NodeId) {
        if self.progress(node).strong == 0 {
            for queue in [&mut self.available, &mut self.pending] {
                if let Some(position) = queue.iter().position(|&found| found == node) {
                    queue.swap_remove(position);
                    return;
                }
            }
        }
    }

    /// Sorts the queues by what is blocked now, and lets cycles pass until something is available.
    pub fn settle(&mut self) {
        if self.clock.has_moved {
            self.retry_pending();
        }
        let mut position = if self.clock.has_tightened() { 0 } else { self.available.len() };
        while let Some(&node) = self.available.get(position) {
            if self.clock.blocks(&self.costs[node]) {
                self.pending.push(self.available.swap_remove(position));
            } else {
                position += 1;
            }
        }
        while self.available.is_empty() && !self.pending.is_empty() {
            self.clock.tick();
            self.retry_pending();
        }
    }

    /// Lets cycles pass until a pending node can issue.
    pub fn wait_for(&mut self, node: NodeId) {
        if self.progress(node).ready > self.clock.cycle {
            self.clock.advance_to(self.progress(node).ready);
        }
        while self.clock.blocks(&self.costs[node]) {
            self.clock.tick();
        }
        self.retry_pending();
    }

    /// The longest path that still lies ahead of this end.
    pub fn latency_ahead(&self) -> u32 {
        let queued = self.available.iter().chain(&self.pending);
        queued.map(|&node| self.costs[node].paths(self.end).1).fold(self.clock.outstanding, u32::max)
    }

    fn queue(&mut self, node: NodeId) {
        if self.admits(node) { &mut self.available } else { &mut self.pending }.push(node);
    }

    fn retry_pending(&mut self) {
        if self.available.is_empty() {
            self.clock.earliest_ready = u32::MAX;
        }
        let mut position = 0;
        while let Some(&node) = self.pending.get(position).filter(|_| self.available.len() < self.limit) {
            if self.admits(node) {
                self.available.push(self.pending.swap_remove(position));
            } else {
                position += 1;
            }
        }
        self.clock.has_moved = false;
    }

    fn admits(&mut self, node: NodeId) -> bool {
        if self.costs.model.buffer == 0 {
            let ready = self.progress(node).ready;
            self.clock.earliest_ready = self.clock.earliest_ready.min(ready);
            if ready > self.clock.cycle {
                return false;
            }
        }
        self.available.len() < self.limit && !self.clock.blocks(&self.costs[node])
    }
}
