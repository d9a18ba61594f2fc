//! The picker of `iterative-ilp`: from the bottom, by the critical path and then by the registers that a node needs.
//!
//! It knows neither units nor pressure. A node is ready once the cycle has reached its height.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;

use crate::dag::{Dag, DepKind, NodeId, PathLengths, SDep};

/// Depths or heights this close count as equal at first: `MaxReorderWindow`.
const REORDER_WINDOW: u32 = 6;

/// What decides between two nodes that are close in depth and height. The least goes first, and so stands lowest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct IlpRank {
    /// Its Sethi-Ullman number, except at either end of a chain of values.
    registers: u32,
    /// The height of its highest reader, to which it should stay near.
    nearest_reader: Reverse<u32>,
    operands: usize,
    height: u32,
    depth: Reverse<u32>,
    latency: u32,
}

impl IlpRank {
    /// No total order, so the result depends on the order of the queue. Models `GCNILPScheduler::pickBest`.
    fn beats(self, best: Self) -> bool {
        if self.depth.0.abs_diff(best.depth.0) > REORDER_WINDOW {
            self.depth < best.depth
        } else if self.height.abs_diff(best.height) > REORDER_WINDOW {
            self.height < best.height
        } else {
            self < best
        }
    }
}

/// The DAG has no junctions. Models `GCNILPScheduler::schedule` (GCNILPSched.cpp).
pub fn schedule(dag: &Dag, paths: &PathLengths) -> Vec<NodeId> {
    let ranks = ranks(dag, paths);
    let is_strong = |edge: &&SDep| !edge.reason.is_weak();
    let mut waits_for: Vec<usize> =
        dag.ids().map(|node| dag[node].successors.iter().filter(is_strong).count()).collect();
    let mut available: Vec<NodeId> = dag.ids().filter(|node| waits_for[node.index()] == 0).collect();
    let mut pending = Vec::new();
    let mut order = Vec::with_capacity(dag.size());
    let mut cycle = 0_u32;
    let mut last = dag.exit();
    loop {
        for edge in dag[last].predecessors.iter().filter(is_strong) {
            waits_for[edge.node.index()] -= 1;
            if waits_for[edge.node.index()] == 0 {
                pending.push(edge.node);
            }
        }
        if available.is_empty() {
            let Some(soonest) = pending.iter().map(|&node| paths.height(node)).min() else { break };
            cycle = soonest.max(cycle.saturating_add(1));
            release(&mut pending, &mut available, |node| paths.height(node) <= cycle);
        }
        let rank = |position: usize| ranks[available[position].index()];
        let best = (1..available.len()).fold(0, |best, next| if rank(next).beats(rank(best)) { next } else { best });
        last = available.remove(best);
        order.push(last);
        if paths.height(last) > cycle {
            cycle = paths.height(last);
            release(&mut pending, &mut available, |node| paths.height(node) <= cycle);
        }
    }
    assert_eq!(order.len(), dag.size(), "an acyclic DAG releases every node");
    order.reverse();
    order
}

/// The one that was queued last comes first.
fn release(pending: &mut Vec<NodeId>, available: &mut Vec<NodeId>, is_ready: impl Fn(NodeId) -> bool) {
    let start = available.len();
    available.extend(pending.extract_if(.., |node| is_ready(*node)));
    available[start..].reverse();
}

/// By node.
fn ranks(dag: &Dag, paths: &PathLengths) -> Vec<IlpRank> {
    let values = |edges: &[SDep]| -> Vec<NodeId> {
        edges.iter().filter(|edge| edge.reason == DepKind::Data).map(|edge| edge.node).collect()
    };
    let mut numbers: Vec<u32> = Vec::with_capacity(dag.size());
    let mut ranks = Vec::with_capacity(dag.size());
    for node in dag.ids() {
        let (operands, readers) = (values(&dag[node].predecessors), values(&dag[node].successors));
        // The operands that need most registers each take one more while the next is computed.
        let needs = || operands.iter().map(|operand| numbers[operand.index()]);
        let number = needs()
            .max()
            .map_or(1, |most| most.saturating_add(needs().filter(|&need| need == most).count() as u32 - 1));
        numbers.push(number);
        ranks.push(IlpRank {
            registers: match (operands.is_empty(), readers.is_empty()) {
                (false, true) => u16::MAX.into(),
                (true, false) => 0,
                _ => number,
            },
            nearest_reader: Reverse(readers.iter().map(|&reader| paths.height(reader)).max().unwrap_or(0)),
            operands: operands.len(),
            height: paths.height(node),
            depth: Reverse(paths.depth(node)),
            latency: dag[node].latency,
        });
    }
    ranks
}
