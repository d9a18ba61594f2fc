//! `sched_barrier`: each instruction that the mask does not let across stays on its side.

use cranelift_entity::EntityRef;

use super::edges::{EdgeCollector, EdgeRank};
use super::mask::SchedGroupMask;
use super::record::SchedBarrier;
use super::region::{IglpRegion, NodeSet};
use crate::dag::NodeId;

struct BarrierNode {
    /// Its position among the barriers, from the bottom.
    number: u32,
    node: NodeId,
    held: NodeSet,
}

impl BarrierNode {
    /// Returns false if the node should stay on its side, but cannot.
    fn hold(&self, edges: &mut EdgeCollector<'_>, node: NodeId) -> bool {
        let rank = || EdgeRank::SchedBarrier { barrier: self.number, node };
        !self.held.contains(node.index()) || edges.try_add(node.min(self.node), node.max(self.node), rank)
    }

    /// Nearest first, so that most of the farther edges are implied.
    fn hold_all_above(&self, edges: &mut EdgeCollector<'_>) {
        for node in (0..self.node.index()).rev().map(NodeId::new) {
            self.hold(edges, node);
        }
    }
}

/// Models `IGroupLPDAGMutation::addSchedBarrierEdges` (AMDGPUIGroupLP.cpp). The barriers come from the bottom up.
pub fn link(
    region: &IglpRegion<'_>,
    edges: &mut EdgeCollector<'_>,
    barriers: &[(NodeId, SchedGroupMask)],
) -> Vec<SchedBarrier> {
    if barriers.is_empty() {
        return Vec::new();
    }
    let crossed = crossed_backwards(region);
    let mut records = Vec::new();
    let mut uncrossed = Vec::new();
    for (number, &(node, mask)) in (0..).zip(barriers) {
        let barrier = BarrierNode { number, node, held: region.matching(mask.held(region.profile)) };
        let mut escaped = Vec::new();
        if crossed[node.index()] {
            // Some of its edges may close a cycle. LLVM adds those from above first, so those to below give way.
            barrier.hold_all_above(edges);
            for below in region.dag.ids().skip(node.index() + 1) {
                if !barrier.hold(edges, below) {
                    escaped.push(region.id(below));
                }
            }
        } else {
            uncrossed.push(barrier);
        }
        records.push(SchedBarrier { directive: region.id(node), mask, escaped });
    }
    // No cycle passes through the others, so any order gives the same result. This one needs fewest edges.
    let mut above: Vec<BarrierNode> = Vec::new();
    for node in region.dag.ids() {
        for barrier in above.iter().rev() {
            barrier.hold(edges, node);
        }
        if let Some(barrier) = uncrossed.pop_if(|barrier| barrier.node == node) {
            barrier.hold_all_above(edges);
            above.push(barrier);
        }
    }
    records
}

/// For each position, whether an edge leads from below it to above it, as clustering's can.
fn crossed_backwards(region: &IglpRegion<'_>) -> Vec<bool> {
    let mut crossed = vec![false; region.dag.size()];
    let mut highest = region.dag.exit();
    for node in region.dag.ids().rev() {
        highest = region.successors(node).fold(highest, NodeId::min);
        crossed[node.index()] = highest <= node;
    }
    crossed
}
