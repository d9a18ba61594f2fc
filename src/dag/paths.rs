//! The longest paths into and out of each node.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;

use super::{Dag, DepKind, NodeId};

/// Models `SUnit::getDepth` and `SUnit::getHeight` (ScheduleDAG.h). Weak edges count too.
pub struct PathLengths {
    depths: Vec<u32>,
    heights: Vec<u32>,
}

impl PathLengths {
    pub fn new(dag: &Dag) -> Self {
        let order = dag.topological_order();
        let mut paths = Self { depths: vec![0; order.len()], heights: vec![0; order.len()] };
        for &node in &order {
            let reached = dag[node].predecessors.iter().map(|edge| paths.depth(edge.node).saturating_add(edge.latency));
            paths.depths[node.index()] = reached.max().unwrap_or(0);
        }
        for &node in order.iter().rev() {
            let reached = dag[node].successors.iter().map(|edge| paths.height(edge.node).saturating_add(edge.latency));
            paths.heights[node.index()] = reached.max().unwrap_or(0);
        }
        paths
    }

    /// The latency from the top of the region to the node.
    pub fn depth(&self, node: NodeId) -> u32 {
        self.depths[node.index()]
    }

    /// The latency from the node to the bottom of the region.
    pub fn height(&self, node: NodeId) -> u32 {
        self.heights[node.index()]
    }

    /// Puts each node's deepest operand first, so that from the bottom it becomes ready first.
    ///
    /// Models `SUnit::biasCriticalPath` (ScheduleDAG.cpp).
    pub fn bias_critical_paths(&self, dag: &mut Dag) {
        for node in dag.ids().chain([dag.exit()]) {
            let edges = &mut dag[node].predecessors;
            let operands = || (0..edges.len()).filter(|&position| edges[position].reason == DepKind::Data);
            if operands().count() < 2 {
                continue;
            }
            // The first edge need not be an operand to keep its place, and of equals the earliest wins.
            let candidates = std::iter::once(0).chain(operands());
            let deepest = candidates.min_by_key(|&position| Reverse(self.depth(edges[position].node)));
            edges.swap(0, deepest.expect("the first edge is a candidate"));
        }
    }
}
