//! Gives one version of a function what is known of another: block names, trip counts and the hot loop.

use std::collections::BTreeMap;

use super::blocks::BlockMatches;
use crate::program::{BlockId, Directive, Function, LoopChoice, LoopId, LoopInfo};

/// Names each block of `earlier` as `assembly` names its counterpart.
pub fn copy_labels(assembly: &Function, earlier: &mut Function) {
    let counterparts = BlockMatches::new(earlier, assembly).counterparts();
    for (id, block) in &mut earlier.blocks {
        if let Some(counterpart) = counterparts[id] {
            block.label = Some(assembly.blocks[counterpart].name());
        }
    }
}

/// Lets each region with an `iglp_opt` keep the key that it had in `earlier`, though blocks have been renumbered.
pub fn keep_region_keys(earlier: &Function, later: &mut Function) {
    let has_strategy = |function: &Function, block: BlockId| {
        function.code(block).any(|(_, found)| matches!(found.directive(), Some(Directive::Strategy { .. })))
    };
    if !later.blocks.keys().any(|block| has_strategy(later, block)) {
        return;
    }
    // The surest match comes last, and stands.
    for found in BlockMatches::new(earlier, later).0.into_iter().rev() {
        if has_strategy(earlier, found.earlier) && has_strategy(later, found.later) {
            later.blocks[found.later].former_number = Some(earlier.blocks[found.earlier].number);
        }
    }
}

/// Makes `to`'s hot loop the one that is hot in `from`, which may be an earlier or a later version.
/// Trip counts and likelihoods that `to` lacks come along.
pub fn carry_hot_loop(from: &Function, to: &mut Function) {
    let matches = BlockMatches::new(from, to);
    carry_frequencies(from, to, &matches);
    carry_choice(from, to, &matches);
}

/// Gives all versions of a function, in the order of the compiler's passes, one hot loop and the last one's block
/// names. The loop is the one that the user chose in any of them, else the hottest of the last version by the trip
/// counts of all. It may be called again after a choice.
pub fn agree_on_hot_loop(versions: &mut [&mut Function]) {
    let is_requested =
        |function: &Function| function.blocks.values().any(|block| block.pin == Some(LoopChoice::Requested));
    let mut steps = Vec::new();
    for next in 1..versions.len() {
        let (before, after) = versions.split_at_mut(next);
        let (earlier, later) = (&*before[next - 1], &mut *after[0]);
        let matches = BlockMatches::new(earlier, later);
        carry_frequencies(earlier, later, &matches);
        if is_requested(earlier) && !is_requested(later) {
            carry_choice(earlier, later, &matches);
        }
        steps.push(matches);
    }
    for (position, matches) in steps.iter().enumerate().rev() {
        let (before, after) = versions.split_at_mut(position + 1);
        let (earlier, later) = (&mut *before[position], &*after[0]);
        carry_choice(later, earlier, &matches.reversed());
        let counterparts = matches.counterparts();
        let is_last = position + 1 == steps.len();
        for (id, block) in &mut earlier.blocks {
            let counterpart = counterparts[id].map(|counterpart| &later.blocks[counterpart]);
            // A version in between has a label only where the last one has the block.
            block.label = counterpart.and_then(|found| if is_last { Some(found.name()) } else { found.label.clone() });
        }
    }
}

/// For each loop of the matches' earlier side, the loop on the other side that holds the most of its own code.
fn matching_loops(from: &LoopInfo, to: &LoopInfo, matches: &BlockMatches) -> BTreeMap<LoopId, LoopId> {
    let mut shared = BTreeMap::<(LoopId, LoopId), usize>::new();
    for found in &matches.0 {
        if let Some(pair) = from.innermost(found.earlier).zip(to.innermost(found.later)) {
            *shared.entry(pair).or_default() += found.shared;
        }
    }
    let mut pairs: Vec<_> = shared.into_iter().collect();
    // Of several entries for a key, a map keeps the last.
    pairs.sort_by_key(|&(_, shared)| shared);
    pairs.into_iter().map(|(pair, _)| pair).collect()
}

fn carry_frequencies(from: &Function, to: &mut Function, matches: &BlockMatches) {
    for found in &matches.0 {
        let likelihood = &mut to.blocks[found.later].likelihood;
        *likelihood = likelihood.or(from.blocks[found.earlier].likelihood);
    }
    let (from_loops, to_loops) = (from.loops(), to.loops());
    for (source, destination) in matching_loops(&from_loops, &to_loops, matches) {
        let trips = &mut to.blocks[to_loops.header(destination)].trips;
        *trips = trips.or(from.blocks[from_loops.header(source)].trips);
    }
}

fn carry_choice(from: &Function, to: &mut Function, matches: &BlockMatches) {
    let (from_loops, to_loops) = (from.loops(), to.loops());
    if let Some((hot, reason)) = from_loops.choice(from)
        && let Some(&counterpart) = matching_loops(&from_loops, &to_loops, matches).get(&hot)
    {
        to.pin_loop(to_loops.header(counterpart), reason);
    }
}
