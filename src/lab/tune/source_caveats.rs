//! Where an edit of the source would not come to the edit of the IR that was tried.
//!
//! One statement of the source may have many copies in the IR, by unrolling or inlining. A line that is pasted is
//! copied likewise, and a line that is deleted takes all its copies along.

use std::collections::BTreeMap;
use std::ops::Range;

use super::listing::{DirectiveEdits, TunableIr};
use crate::ir::IrRole;

/// In words. There are none if pasting should give the IR that was tried.
pub fn source_caveats(ir: &TunableIr, function: &str, edits: &DirectiveEdits) -> Vec<String> {
    let is_edited = |block: &&Range<usize>| {
        edits.added.range((*block).clone()).next().is_some() || edits.removed.range((*block).clone()).next().is_some()
    };
    let blocks: Vec<&Range<usize>> = ir.blocks(function).unwrap_or_default().iter().filter(is_edited).collect();
    [unrolling(ir, &blocks), shared_directive(ir, edits)].into_iter().flatten().collect()
}

/// LLVM marks a loop that it has unrolled as one not to unroll, but so does `#pragma nounroll`. In an unrolled body,
/// the copies of each statement are also a multiple of the factor.
fn unrolling(ir: &TunableIr, blocks: &[&Range<usize>]) -> Option<String> {
    if !blocks.iter().any(|block| ir.has_loop_property(block.end - 1, "llvm.loop.unroll.disable")) {
        return None;
    }
    let mut copies = BTreeMap::<&str, usize>::new();
    for position in blocks.iter().flat_map(|&block| block.clone()) {
        // The optimiser may merge copies of the rest.
        if let Some(location) = ir.location(position).filter(|_| ir.is_call_with_effects(position)) {
            *copies.entry(location).or_default() += 1;
        }
    }
    let advice = "these directives are for all copies together, so unroll it by hand and paste them once";
    match copies.into_values().fold(0, greatest_common_divisor) {
        1 => None,
        0 => Some(format!("if the compiler has unrolled the loop, {advice}")),
        factor => Some(format!("the compiler seems to have unrolled the loop {factor} times; {advice}")),
    }
}

fn shared_directive(ir: &TunableIr, edits: &DirectiveEdits) -> Option<String> {
    let is_barrier = |&position: &usize| matches!(ir.role(position), IrRole::RegionBoundary | IrRole::MaskedBarrier);
    let mut removed_lines = Vec::new();
    for position in edits.removed.iter().copied().filter(is_barrier) {
        let Some(line) = ir.written_line(position) else {
            return Some(
                "without line tables, it is not known whether other code shares the barriers that go".to_owned(),
            );
        };
        removed_lines.push(line);
    }
    let staying = ir.positions().filter(|position| !edits.removed.contains(position)).filter(is_barrier);
    let shared = staying.filter_map(|position| ir.written_line(position)).find(|line| removed_lines.contains(line))?;
    Some(format!("other code needs the sched_barrier at {shared}, so take it out of the loop's own copy alone"))
}

fn greatest_common_divisor(one: usize, other: usize) -> usize {
    if other == 0 { one } else { greatest_common_divisor(other, one % other) }
}
