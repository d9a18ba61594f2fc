//! The question that the dependence graph asks of two instructions.

use super::accesses::lie_apart;
use super::basic_aa::{AliasQuery, AliasResult, MemoryLocation};
use super::guarantees;
use super::machine::{self, MachineAccess};
use crate::program::{Access, AccessFlags, Base, Function, InstId, MemoryFacts};
use crate::target::{Target, Traits};

/// Two instructions with more pairs of accesses than this are not compared: `getMemOperandAACheckLimit`.
const MOST_PAIRS: usize = 16;

/// Whether `later` must stay after `earlier` because of what they access. The answer may depend on the order.
/// Models `MachineInstr::mayAlias` (MachineInstr.cpp).
pub fn may_alias(target: &Target, function: &Function, earlier: InstId, later: InstId) -> bool {
    let [earlier, later] = [earlier, later].map(|id| MachineAccess::new(target, function, id));
    accesses_may_alias(target, function, &earlier, &later)
}

/// The same, for a caller that asks of each instruction many times.
pub fn accesses_may_alias(
    target: &Target,
    function: &Function,
    earlier: &MachineAccess,
    later: &MachineAccess,
) -> bool {
    let [first, second] = [&function[earlier.id], &function[later.id]];
    let either = |traits| first.is(traits) || second.is(traits);
    if either(Traits::CALL) {
        return true;
    }
    if !either(Traits::STORE) || !first.is(Traits::LOAD | Traits::STORE) || !second.is(Traits::LOAD | Traits::STORE) {
        return false;
    }
    if machine::are_trivially_disjoint(target, function, earlier, later) {
        return false;
    }
    let may_overlap = |a: &Access, b: &Access| {
        (a.flags | b.flags).contains(AccessFlags::STORE) && may_overlap(target, &function.memory, a, b)
    };
    !(1..=MOST_PAIRS).contains(&(first.accesses.len() * second.accesses.len()))
        || first.accesses.iter().any(|a| second.accesses.iter().any(|b| may_overlap(a, b)))
}

/// Models `MemOperandsHaveAlias` (MachineInstr.cpp).
fn may_overlap(target: &Target, facts: &MemoryFacts, a: &Access, b: &Access) -> bool {
    match (a.base, b.base) {
        (Base::Unknown, _) | (_, Base::Unknown) => true,
        (first, second) if first == second => {
            a.bytes.and(b.bytes).is_none() || !lie_apart((a.offset, a.bytes), (b.offset, b.bytes))
        }
        (Base::Pointer(_), Base::Spill(_) | Base::Constant) | (Base::Spill(_) | Base::Constant, Base::Pointer(_)) => {
            false
        }
        (Base::Pointer(first), Base::Pointer(second)) => {
            // LLVM drops the common part of the two offsets, and adds the rest to a size.
            let location = |pointer, access: &Access| {
                let beyond = access.offset.abs_diff(a.offset.min(b.offset));
                MemoryLocation {
                    value: facts.pointers[pointer].value,
                    bytes: access.bytes.map(|bytes| beyond.saturating_add(bytes.into())),
                }
            };
            if facts.are_separate(first, second) {
                return false;
            }
            match AliasQuery::new(target, &facts.values).alias(location(first, a), location(second, b)) {
                AliasResult::NoAlias => false,
                // What the addresses prove overrides what the language guarantees.
                AliasResult::PartialAlias | AliasResult::MustAlias => true,
                AliasResult::MayAlias => {
                    !a.tags.zip(b.tags).is_some_and(|(a, b)| guarantees::exclude(&facts.tags[a], &facts.tags[b]))
                }
            }
        }
        _ => true,
    }
}
