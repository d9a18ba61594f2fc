//! Work that lies below the groups of its region, where none can take it.

use rustc_hash::FxHashSet;

use crate::iglp::SchedGroupMask;
use crate::program::{Directive, Function, InstId};
use crate::target::{Class, Target, Traits};

/// The work in `code` that no group below it matches, from the top down.
pub fn stranded_work(target: &Target, function: &Function, code: &[InstId]) -> Vec<InstId> {
    let work = work(function, code);
    let mut masks_below = FxHashSet::default();
    let mut stranded = Vec::new();
    for &id in code.iter().rev() {
        if let Some(Directive::Group { mask, size, .. }) = function[id].directive() {
            masks_below.extend((size != 0).then_some(SchedGroupMask::from_bits_retain(mask)));
        } else if work.contains(&id) && !masks_below.iter().any(|mask| mask.can_add(target, function, id)) {
            stranded.push(id);
        }
    }
    stranded.reverse();
    stranded
}

/// All but loop counters, address arithmetic and copies, which the compiler puts below the groups of nearly every
/// loop. Integer vector arithmetic is work only if it depends on other work.
fn work(function: &Function, code: &[InstId]) -> FxHashSet<InstId> {
    let mut results = FxHashSet::default();
    let mut work = FxHashSet::default();
    for &id in code {
        let instruction = &function[id];
        let reads_work = instruction.reads().any(|read| results.contains(&read.register));
        let is_work = match instruction.class() {
            Class::Salu | Class::ScalarMemory | Class::Copy => false,
            Class::Valu => reads_work || instruction.opcode.traits.intersects(Traits::FP_EXCEPTION),
            _ => true,
        };
        if is_work {
            work.insert(id);
        }
        for definition in instruction.definitions() {
            if is_work || reads_work {
                results.insert(definition.register);
            } else {
                results.remove(&definition.register);
            }
        }
    }
    work
}
