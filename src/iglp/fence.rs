//! `sched_barrier`: each instruction that the mask does not let across stays on its side.

use cranelift_entity::EntityRef;

use super::linker::{Linker, Turn};
use super::view::{NodeSet, View};
use super::{SchedBarrier, SchedGroupMask};
use crate::dag::NodeId;

struct Barrier {
    /// Its position among the barriers, from the bottom.
    number: u32,
    node: NodeId,
    held: NodeSet,
}

impl Barrier {
    /// Returns false if the node should stay on its side, but cannot.
    fn hold(&self, linker: &mut Linker<'_>, node: NodeId) -> bool {
        let turn = || Turn::SchedBarrier { fence: self.number, node };
        !self.held.contains(node.index()) || linker.order(node.min(self.node), node.max(self.node), turn)
    }

    /// Nearest first, so that most of the farther edges are implied.
    fn hold_all_above(&self, linker: &mut Linker<'_>) {
        for node in (0..self.node.index()).rev().map(NodeId::new) {
            self.hold(linker, node);
        }
    }
}

/// The barriers come from the bottom up, which is how LLVM takes them.
pub fn link(view: &View<'_>, linker: &mut Linker<'_>, barriers: &[(NodeId, SchedGroupMask)]) -> Vec<SchedBarrier> {
    if barriers.is_empty() {
        return Vec::new();
    }
    let crossed = crossed_backwards(view);
    let mut fences = Vec::new();
    let mut safe = Vec::new();
    for (number, &(node, mask)) in (0..).zip(barriers) {
        let barrier = Barrier { number, node, held: view.matching(mask.held()) };
        let mut escaped = Vec::new();
        if crossed[node.index()] {
            barrier.hold_all_above(linker);
            let below = view.dag.ids().skip(node.index() + 1);
            escaped.extend(below.filter(|&below| !barrier.hold(linker, below)).map(|below| view.id(below)));
        } else {
            safe.push(barrier);
        }
        fences.push(SchedBarrier { directive: view.id(node), mask, escaped });
    }
    // No cycle passes through these, so any order gives the same result. This one needs fewest edges.
    let mut passed: Vec<Barrier> = Vec::new();
    for node in view.dag.ids() {
        for barrier in passed.iter().rev() {
            barrier.hold(linker, node);
        }
        if let Some(barrier) = safe.pop_if(|barrier| barrier.node == node) {
            barrier.hold_all_above(linker);
            passed.push(barrier);
        }
    }
    fences
}

/// For each position, whether an edge leads from below it to above it, as clustering's can.
fn crossed_backwards(view: &View<'_>) -> Vec<bool> {
    let mut crossed = vec![false; view.dag.size()];
    let mut highest = view.dag.exit();
    for node in view.dag.ids().rev() {
        highest = view.successors(node).fold(highest, NodeId::min);
        crossed[node.index()] = highest <= node;
    }
    crossed
}
