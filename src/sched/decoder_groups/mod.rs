//! Scheduling for decoder groups, as LLVM does on SystemZ after allocation.
//!
//! Latency only breaks ties here: an out-of-order core hides it, but cannot win back a decoder slot.

mod recognizer;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use cranelift_entity::{EntityRef, SecondaryMap};

use self::recognizer::{DecodeCost, DecoderGroupRecognizer};
use super::attempt::{Attempt, Pick};
use super::region::{RegionPolicy, SchedContext};
use super::zone::Zone;
use crate::dag::{self, Dag, NodeId, PathLengths, Region};
use crate::program::{BlockId, Function, InstId, LoopInfo};
use crate::target::{CandReason, SchedStage, Traits};

/// Schedules every region, from the top of each block down, since each starts in the group that the last left open.
///
/// Models `SystemZPostRASchedStrategy` (SystemZMachineScheduler.cpp).
pub fn schedule_function(mut context: SchedContext<'_>, function: &mut Function) -> Vec<Attempt> {
    let target = context.target;
    let loops = function.loops();
    let mut attempts = Vec::new();
    // The state before each finished block's terminators.
    let mut finished: SecondaryMap<BlockId, Option<DecoderGroupRecognizer<'_>>> = SecondaryMap::new();
    for block in function.blocks.keys() {
        let mut recognizer = DecoderGroupRecognizer::new(&target.compiler);
        if let Some(from) = usual_predecessor(&loops, block)
            && let Some(state) = &finished[from]
        {
            recognizer = state.across_edge(function, from, block);
        }
        let mut decoded = 0;
        for region in dag::regions(target, function, block).into_iter().filter(Region::has_choice) {
            for &id in &function.blocks[block].order[decoded..region.span.start] {
                recognizer.emit_unscheduled(&function[id]);
            }
            let attempt = schedule_region(&mut context, function, &region, &mut recognizer);
            region.reorder(function, &attempt.after);
            attempts.push(attempt);
            decoded = region.span.end;
        }
        // Which terminators count depends on the edge that is taken.
        let rest = function.code(block).skip(decoded).map(|(_, instruction)| instruction);
        for instruction in rest.take_while(|found| !found.is(Traits::TERMINATOR)) {
            recognizer.emit_unscheduled(instruction);
        }
        finished[block] = Some(recognizer);
    }
    attempts
}

/// The block that usually runs just before this one: its only predecessor, or its loop's only latch.
///
/// Models `getSingleSchedPred` (SystemZMachineScheduler.cpp).
fn usual_predecessor(loops: &LoopInfo, block: BlockId) -> Option<BlockId> {
    match loops.predecessors(block).count() {
        1 => loops.predecessors(block).next(),
        2 => loops.latches(block).next(),
        _ => None,
    }
}

fn schedule_region(
    context: &mut SchedContext<'_>,
    function: &Function,
    region: &Region,
    recognizer: &mut DecoderGroupRecognizer<'_>,
) -> Attempt {
    let (mut dag, placement) = context.mutated_dag(function, region, &RegionPolicy::post_ra(false));
    dag.expand_junctions(usize::MAX);
    let (after, picks) = order(function, &dag, recognizer, context.options.trace);
    let before = dag.instructions().map(|(_, id)| id).collect();
    let graph = context.options.graphs.then_some(dag);
    Attempt { placement, picks, graph, ..Attempt::new(region, SchedStage::PostRa, before, after) }
}

/// Sorts available nodes so that the search for the cheapest can stop early.
///
/// Models `SystemZPostRASchedStrategy::SUSorter` (SystemZMachineScheduler.h).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct AvailableNode {
    /// Its cost cannot fall below zero.
    is_ordinary: bool,
    height: Reverse<u32>,
    node: NodeId,
    id: InstId,
}

fn order(
    function: &Function,
    dag: &Dag,
    recognizer: &mut DecoderGroupRecognizer<'_>,
    trace: bool,
) -> (Vec<InstId>, Vec<Pick>) {
    let paths = PathLengths::new(dag);
    let describe = |(node, id): (NodeId, InstId)| AvailableNode {
        is_ordinary: recognizer.is_ordinary(&function[id]),
        height: Reverse(paths.height(node)),
        node,
        id,
    };
    let nodes: Vec<AvailableNode> = dag.instructions().map(describe).collect();
    let strong_edges = |node: NodeId| dag[node].predecessors.iter().filter(|edge| !edge.reason.is_weak()).count();
    let mut waiting: Vec<usize> = dag.ids().map(strong_edges).collect();
    let mut available: BTreeSet<_> = nodes.iter().copied().filter(|found| waiting[found.node.index()] == 0).collect();
    let mut order = Vec::with_capacity(dag.size());
    let mut picks = Vec::new();
    while let Some(pick) = cheapest(function, &available, recognizer) {
        available.remove(&pick);
        order.push(pick.id);
        if trace {
            picks.push(explain(function, pick, &available, recognizer));
        }
        recognizer.emit(&function[pick.id]);
        for edge in dag[pick.node].successors.iter().filter(|edge| !edge.reason.is_weak() && edge.node != dag.exit()) {
            waiting[edge.node.index()] -= 1;
            if waiting[edge.node.index()] == 0 {
                available.insert(nodes[edge.node.index()]);
            }
        }
    }
    assert_eq!(order.len(), dag.size(), "a schedule has every node");
    (order, picks)
}

/// Of several with the least cost, the highest, then the earliest.
///
/// Models `SystemZPostRASchedStrategy::pickNode` (SystemZMachineScheduler.cpp).
fn cheapest(
    function: &Function,
    available: &BTreeSet<AvailableNode>,
    recognizer: &DecoderGroupRecognizer<'_>,
) -> Option<AvailableNode> {
    let mut best = None;
    for &candidate in available {
        let cost = recognizer.cost(&function[candidate.id]);
        let rank = (cost, candidate.height, candidate.node);
        if best.is_none_or(|(best_rank, _)| rank < best_rank) {
            best = Some((rank, candidate));
        }
        // All that follow are ordinary and no higher, so none can beat one that is free.
        if candidate.is_ordinary && cost == DecodeCost::default() {
            break;
        }
    }
    best.map(|(_, candidate)| candidate)
}

/// Names the last heuristic that a pick needed, and those of the others that were level with it until then.
fn explain(
    function: &Function,
    pick: AvailableNode,
    others: &BTreeSet<AvailableNode>,
    recognizer: &DecoderGroupRecognizer<'_>,
) -> Pick {
    const REASONS: [CandReason; 4] =
        [CandReason::DecoderGroup, CandReason::CriticalUnit, CandReason::Latency, CandReason::Order];
    let scores = |candidate: &AvailableNode| {
        let cost = recognizer.cost(&function[candidate.id]);
        [cost.grouping, cost.resources, candidate.height.0.into()]
    };
    let own = scores(&pick);
    let ties = |other: &AvailableNode| own.into_iter().zip(scores(other)).take_while(|(a, b)| a == b).count();
    let most_ties = others.iter().map(ties).max();
    Pick {
        instruction: pick.id,
        end: Zone::Top,
        cycle: recognizer.cycle(),
        rule: most_ties.map(|position| REASONS[position]),
        rivals: others.iter().filter(|other| Some(ties(other)) == most_ties).map(|other| other.id).collect(),
        was_pending: false,
    }
}
