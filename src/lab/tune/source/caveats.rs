//! Where an edit of the source would not come to the edit of the IR that was tried.
//!
//! One statement of the source may have many copies in the IR, by unrolling or inlining. A line that is pasted is
//! copied likewise, and a line that is deleted takes all its copies along.

use std::collections::BTreeSet;
use std::ops::Range;

use super::copies::unroll_factor;
use crate::ir::IrRole;
use crate::lab::tune::listing::TunableIr;
use crate::lab::tune::proposal::Proposal;

/// In words. There are none if pasting should give the IR that was tried.
pub fn source_caveats(ir: &TunableIr, function: &str, proposal: &Proposal, has_tied_copies: bool) -> Vec<String> {
    let edits = proposal.edits(function);
    let is_edited = |block: &&Range<usize>| edits.added.range((*block).clone()).next().is_some();
    let blocks: Vec<&Range<usize>> = ir.blocks(function).unwrap_or_default().iter().filter(is_edited).collect();
    let slots = &proposal.layout.slots;
    let has_copies = (0..slots.len()).any(|slot| slots[..slot].iter().any(|earlier| earlier.is_copy_of(&slots[slot])));
    let advice = "these directives are for the IR, so tune again with --emit hip or --emit patch";
    let unrolling = match unroll_factor(ir, &blocks) {
        Some(0) => {
            Some("if the compiler has unrolled the loop, these directives are for all copies together".to_owned())
        }
        Some(factor) if !has_tied_copies => {
            Some(format!("the compiler has unrolled the loop {factor} times; {advice}"))
        }
        _ => has_copies.then(|| format!("one line of the source has several copies in the loop; {advice}")),
    };
    [unrolling, shared_barrier(ir, &edits.removed)].into_iter().flatten().collect()
}

/// In words, if a barrier among the `removed` positions may have a copy that stays.
pub fn shared_barrier(ir: &TunableIr, removed: &BTreeSet<usize>) -> Option<String> {
    let is_barrier = |&position: &usize| matches!(ir.role(position), IrRole::RegionBoundary | IrRole::MaskedBarrier);
    let mut removed_lines = Vec::new();
    for position in removed.iter().copied().filter(is_barrier) {
        let Some(line) = ir.written_line(position) else {
            return Some(
                "without line tables, it is not known whether other code shares the barriers that go".to_owned(),
            );
        };
        removed_lines.push(line);
    }
    let staying = ir.positions().filter(|position| !removed.contains(position)).filter(is_barrier);
    let shared = staying.filter_map(|position| ir.written_line(position)).find(|line| removed_lines.contains(line))?;
    Some(format!("other code has the sched_barrier at {shared} too, and may need it"))
}
