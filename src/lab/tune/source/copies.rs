//! Ties the slots that are copies of one place in the source, since a line that is pasted there reaches them all.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::lab::tune::listing::TunableIr;
use crate::lab::tune::slots::{DirectiveSlot, SlotAnchor};

/// One slot for each place in the source, with every copy that `places` has. Those are all the loop's possible slots.
pub fn tie_copies(
    ir: &TunableIr,
    slots: Vec<DirectiveSlot>,
    places: &[DirectiveSlot],
    blocks: &[Range<usize>],
) -> Vec<DirectiveSlot> {
    let mut tied = Vec::<DirectiveSlot>::new();
    for mut slot in slots {
        if tied.iter().any(|earlier| earlier.is_copy_of(&slot)) {
            continue;
        }
        let own = slot.position();
        let others = places.iter().filter(|other| other.is_copy_of(&slot)).map(DirectiveSlot::position);
        let mut copies: Vec<usize> = others.filter(|&position| position != own).collect();
        if slot.anchor == SlotAnchor::BlockEnd {
            copies.extend(
                blocks.iter().find(|block| block.contains(&own)).map_or(Vec::new(), |block| body_ends(ir, block)),
            );
        }
        slot.place.as_mut().expect("the survey's slots are in IR").copies = copies;
        tied.push(slot);
    }
    tied
}

/// How many copies of a loop's body the compiler has made in these blocks. Absent where it has not unrolled the
/// loop, and 0 where it may have, but nothing tells.
///
/// In an unrolled body, the copies of each statement are a multiple of the factor. So they are in a body that is all
/// one inner loop, and LLVM marks only some of the loops that it has unrolled, as it does those with `#pragma nounroll`.
pub fn unroll_factor(ir: &TunableIr, blocks: &[&Range<usize>]) -> Option<usize> {
    // The optimiser may merge copies of the rest.
    let calls = blocks.iter().flat_map(|&block| block.clone()).filter(|&position| ir.is_call_with_effects(position));
    let factor = by_location(ir, calls).values().map(Vec::len).fold(0, greatest_common_divisor);
    if blocks.iter().any(|block| ir.has_loop_property(block.end - 1, "llvm.loop.unroll.disable")) {
        (factor != 1).then_some(factor)
    } else {
        (factor > 1).then_some(0)
    }
}

/// In a block that is an unrolled loop, the positions above which each copy of the body but the last ends.
fn body_ends(ir: &TunableIr, block: &Range<usize>) -> Vec<usize> {
    let Some(factor) = unroll_factor(ir, &[block]) else { return Vec::new() };
    let statements = by_location(ir, block.clone().filter(|&position| ir.is_access_or_call(position)));
    let whole = statements.into_values().filter(|copies| factor > 0 && copies.len() % factor == 0);
    let Some(last) = whole.max_by_key(|copies| copies[copies.len() / factor - 1]) else { return Vec::new() };
    last.chunks(last.len() / factor).take(factor - 1).map(|copy| copy[copy.len() - 1] + 1).collect()
}

fn by_location<'a>(ir: &TunableIr<'a>, positions: impl Iterator<Item = usize>) -> BTreeMap<&'a str, Vec<usize>> {
    let mut copies = BTreeMap::<&str, Vec<usize>>::new();
    for position in positions {
        if let Some(location) = ir.location(position) {
            copies.entry(location).or_default().push(position);
        }
    }
    copies
}

fn greatest_common_divisor(one: usize, other: usize) -> usize {
    if other == 0 { one } else { greatest_common_divisor(other, one % other) }
}
