//! Scheduling for decoder groups, as LLVM does on SystemZ after allocation.
//!
//! Latency only breaks ties here: an out-of-order core hides it, but cannot win back a decoder slot.

mod front_end;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use cranelift_entity::{EntityRef, SecondaryMap};

use self::front_end::{FrontEnd, Price};
use super::region::{Context, Plan};
use super::{Attempt, End, Pick};
use crate::dag::{self, Dag, NodeId, Paths, Region};
use crate::iglp::Entry;
use crate::program::{BlockId, Function, InstId, Loops};
use crate::target::{Rule, Stage, Traits};

/// Schedules every region, from the top of each block down.
pub fn schedule_function(mut context: Context<'_>, function: &mut Function) -> Vec<Attempt> {
    let (target, loops, mut attempts) = (context.target, function.loops(), Vec::new());
    // The state before each finished block's terminators.
    let mut finished: SecondaryMap<BlockId, Option<FrontEnd>> = SecondaryMap::new();
    for block in function.blocks.keys() {
        let inherited = sole_entry(&loops, block).and_then(|from| Some((from, finished[from].as_ref()?)));
        let mut front = match inherited {
            Some((from, state)) => state.across_edge(function, from, block),
            None => FrontEnd::new(&target.compiler),
        };
        let mut decoded = 0;
        for region in dag::regions(target, function, block).into_iter().filter(|region| region.span.len() > 1) {
            let passed = &function.blocks[block].order[decoded..region.span.start];
            passed.iter().for_each(|&id| front.pass(&function[id]));
            let attempt = schedule_region(&mut context, function, &region, &mut front);
            region.reorder(function, &attempt.after);
            attempts.push(attempt);
            decoded = region.span.end;
        }
        let rest = function.code(block).skip(decoded).map(|(_, instruction)| instruction);
        rest.take_while(|found| !found.is(Traits::TERMINATOR)).for_each(|instruction| front.pass(instruction));
        finished[block] = Some(front);
    }
    attempts
}

fn schedule_region(context: &mut Context<'_>, function: &Function, region: &Region, front: &mut FrontEnd) -> Attempt {
    let (target, stage, entry) = (context.target, Stage::PostRa, Entry::PostRa);
    let mut graph = dag::build(target, function, region);
    let plan = Plan { stage, entry, is_exclusive: false, mentions: None, limits: None, recognizer: None };
    let mutations = target.compiler.scheduling.post_ra.mutations.iter().copied();
    let placement = context.mutate(&mut graph, function, region, &plan, mutations);
    let (after, picks) = order(function, &graph, front, context.settings.trace);
    let attempt = Attempt::new(region, stage, graph.instructions().map(|(_, id)| id).collect(), after);
    Attempt { placement, picks, graph: context.settings.graphs.then_some(graph), ..attempt }
}

/// The block that usually runs just before this one: its only predecessor, or its loop's only latch.
fn sole_entry(loops: &Loops, block: BlockId) -> Option<BlockId> {
    match loops.predecessors(block).count() {
        1 => loops.predecessors(block).next(),
        2 => loops.latches(block).next(),
        _ => None,
    }
}

/// Sorts ready instructions so that the search for the cheapest can stop early.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ready {
    /// Its price cannot fall below zero.
    is_ordinary: bool,
    height: Reverse<u32>,
    node: NodeId,
    id: InstId,
}

/// Takes the cheapest ready instruction each time; of several, the highest, then the earliest.
fn order(function: &Function, dag: &Dag, front: &mut FrontEnd, trace: bool) -> (Vec<InstId>, Vec<Pick>) {
    let paths = Paths::new(dag);
    let entry = |node: NodeId, front: &FrontEnd| {
        let id = dag[node].instruction.filter(|_| node != dag.exit())?;
        Some(Ready { is_ordinary: front.is_ordinary(&function[id]), height: Reverse(paths.height(node)), node, id })
    };
    let binding = |node: NodeId| dag[node].predecessors.iter().filter(|edge| !edge.reason.is_weak()).count();
    let mut waiting: Vec<_> = dag.ids().chain([dag.exit()]).map(binding).collect();
    let roots = dag.ids().filter(|node| waiting[node.index()] == 0);
    let mut ready: BTreeSet<_> = roots.filter_map(|node| entry(node, front)).collect();
    let (mut order, mut picks) = (Vec::with_capacity(dag.size()), Vec::new());
    while let Some(pick) = cheapest(function, &ready, front) {
        ready.remove(&pick);
        order.push(pick.id);
        picks.extend(trace.then(|| explain(function, pick, &ready, front)));
        front.decode(&function[pick.id]);
        for edge in dag[pick.node].successors.iter().filter(|edge| !edge.reason.is_weak()) {
            waiting[edge.node.index()] -= 1;
            if waiting[edge.node.index()] == 0 {
                ready.extend(entry(edge.node, front));
            }
        }
    }
    (order, picks)
}

fn cheapest(function: &Function, ready: &BTreeSet<Ready>, front: &FrontEnd) -> Option<Ready> {
    let mut priced = ready.iter().map(|&entry| (front.price(&function[entry.id]), entry));
    let mut is_settled = false;
    // No ordinary instruction can beat a higher one that is free.
    let rivals = std::iter::from_fn(|| {
        let (price, entry) = priced.next().filter(|_| !is_settled)?;
        is_settled = entry.is_ordinary && price == Price::default();
        Some((price, entry))
    });
    rivals.min_by_key(|&(price, entry)| (price, entry.height, entry.node)).map(|(_, entry)| entry)
}

/// Names the last rule that a pick needed, and those of the others that were level with it until then.
fn explain(function: &Function, pick: Ready, others: &BTreeSet<Ready>, front: &FrontEnd) -> Pick {
    const RULES: [Rule; 4] = [Rule::DecoderGroup, Rule::CriticalUnit, Rule::Latency, Rule::Order];
    let scores = |entry: &Ready| {
        let price = front.price(&function[entry.id]);
        [price.wasted_slots, price.unit_cycles, entry.height.0.into()]
    };
    let own = scores(&pick);
    let level_for = |other: &Ready| own.into_iter().zip(scores(other)).take_while(|(own, other)| own == other).count();
    let longest = others.iter().map(level_for).max();
    let rivals = others.iter().filter(|other| Some(level_for(other)) == longest).map(|other| other.id).collect();
    let rule = longest.map(|position| RULES[position]);
    Pick { instruction: pick.id, end: End::Top, cycle: front.cycle(), rule, rivals, was_pending: false }
}
