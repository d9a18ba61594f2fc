//! The longest paths into and out of each node.

use cranelift_entity::EntityRef;

use super::{Dag, NodeId, Reason};

pub struct Paths {
    depths: Vec<u32>,
    heights: Vec<u32>,
}

impl Paths {
    pub fn new(dag: &Dag) -> Self {
        let order = dag.topological_order();
        let mut paths = Self { depths: vec![0; dag.size() + 1], heights: vec![0; dag.size() + 1] };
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
    pub fn favour_deepest_operands(&self, dag: &mut Dag) {
        for node in dag.ids().chain([dag.exit()]) {
            let edges = &mut dag[node].predecessors;
            let operands = || edges.iter().enumerate().filter(|(_, edge)| edge.reason == Reason::Data);
            let deepest = operands().rev().max_by_key(|(_, edge)| self.depth(edge.node));
            if let Some((position, edge)) = deepest
                && self.depth(edge.node) > self.depth(edges[0].node)
                && operands().nth(1).is_some()
            {
                edges.swap(0, position);
            }
        }
    }
}
