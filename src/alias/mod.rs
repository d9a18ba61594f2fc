//! Whether two accesses may overlap, as LLVM 22's machine scheduler sees it.
//!
//! The aim is LLVM's answer, not the best one: an edge too few spoils a prediction as surely as one too many.

mod bits;
mod bounds;
mod distance;
mod machine;
mod objects;
mod pointers;
mod promises;
mod sum;
#[cfg(test)]
mod tests;

use cranelift_entity::PrimaryMap;

pub use self::machine::{Address, address, share_base};
pub use self::objects::{Object, objects};
use self::pointers::{Location, Overlap, Query};
use crate::program::address::{Value, ValueId};
use crate::program::{Access, AccessFlags, Base, Function, InstId, MemoryFacts};
use crate::target::{Family, Target, Traits};

type Values = PrimaryMap<ValueId, Value>;

/// Two instructions with more pairs of accesses than this are not compared.
const MOST_PAIRS: usize = 16;

/// Whether `later` must stay after `earlier` because of what they access. The answer may depend on the order.
pub fn may_alias(target: &Target, function: &Function, earlier: InstId, later: InstId) -> bool {
    let (first, second) = (&function[earlier], &function[later]);
    let either = |traits| first.is(traits) || second.is(traits);
    if either(Traits::CALL) {
        return true;
    }
    if !either(Traits::STORE) || !first.is(Traits::LOAD | Traits::STORE) || !second.is(Traits::LOAD | Traits::STORE) {
        return false;
    }
    if machine::are_plainly_disjoint(target, function, earlier, later) {
        return false;
    }
    let may_overlap = |a: &Access, b: &Access| {
        (a.flags | b.flags).contains(AccessFlags::STORE) && may_overlap(target.family, &function.memory, a, b)
    };
    !(1..=MOST_PAIRS).contains(&(first.accesses.len() * second.accesses.len()))
        || first.accesses.iter().any(|a| second.accesses.iter().any(|b| may_overlap(a, b)))
}

fn may_overlap(family: Family, facts: &MemoryFacts, a: &Access, b: &Access) -> bool {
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
                Location {
                    value: facts.pointers[pointer].value,
                    bytes: access.bytes.map(|bytes| beyond.saturating_add(bytes.into())),
                }
            };
            !facts.are_separate(first, second)
                && match Query::new(family, &facts.values).overlap(location(first, a), location(second, b)) {
                    Overlap::None => false,
                    // What the addresses prove overrides what the language promises.
                    Overlap::Partial | Overlap::Same => true,
                    Overlap::Unknown => {
                        !a.tags.zip(b.tags).is_some_and(|(a, b)| promises::exclude(&facts.tags[a], &facts.tags[b]))
                    }
                }
        }
        _ => true,
    }
}

/// Whether the lower of two ranges, each a start and a size, ends before the higher starts.
fn lie_apart(a: (i64, Option<u32>), b: (i64, Option<u32>)) -> bool {
    let (low, high) = if a.0 <= b.0 { (a, b) } else { (b, a) };
    low.1.is_some_and(|bytes| u64::from(bytes) <= high.0.abs_diff(low.0))
}

/// Whether a memory instruction keeps its place among all others: it is volatile, ordered, or says nothing of its access.
pub fn is_ordered(function: &Function, id: InstId) -> bool {
    let instruction = &function[id];
    instruction.is(Traits::LOAD | Traits::STORE | Traits::CALL | Traits::SIDE_EFFECTS)
        && (instruction.accesses.is_empty()
            || instruction
                .accesses
                .iter()
                .any(|access| access.flags.intersects(AccessFlags::VOLATILE | AccessFlags::ORDERED)))
}

/// Whether it reads only what is always there and never changes.
pub fn is_invariant_load(function: &Function, id: InstId) -> bool {
    let is_invariant = |access: &Access| {
        !access.flags.contains(AccessFlags::STORE)
            && (access.flags.contains(AccessFlags::INVARIANT | AccessFlags::DEREFERENCEABLE)
                || matches!(access.base, Base::Constant | Base::Frame { immutable: true, .. }))
    };
    function[id].is(Traits::LOAD) && !is_ordered(function, id) && function[id].accesses.iter().all(is_invariant)
}

/// An instruction's accesses in words, such as "a store of 8 bytes to %ir.tile + 16".
pub fn describe(function: &Function, id: InstId) -> String {
    let describe = |access: &Access| {
        let (kind, preposition) =
            match (access.flags.contains(AccessFlags::LOAD), access.flags.contains(AccessFlags::STORE)) {
                (true, true) => ("read-modify-write", "at"),
                (true, false) => ("load", "from"),
                (false, _) => ("store", "to"),
            };
        let article = match access.flags {
            flags if flags.contains(AccessFlags::VOLATILE) => "a volatile",
            flags if flags.contains(AccessFlags::ATOMIC) => "an atomic",
            _ => "a",
        };
        let size = match access.bytes {
            None => String::new(),
            Some(1) => " of 1 byte".to_owned(),
            Some(bytes) => format!(" of {bytes} bytes"),
        };
        let base = match access.base {
            Base::Unknown => "an unknown address".to_owned(),
            Base::Pointer(pointer) => function.memory.pointers[pointer].name.clone(),
            Base::Spill(slot) => format!("spill slot {slot}"),
            Base::Frame { .. } => "the stack".to_owned(),
            Base::Constant => "constant memory".to_owned(),
        };
        let offset = match access.offset {
            0 => String::new(),
            offset => format!(" {} {}", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs()),
        };
        format!("{article} {kind}{size} {preposition} {base}{offset}")
    };
    match function[id].accesses.as_slice() {
        [] => "an access of which nothing is known".to_owned(),
        accesses => accesses.iter().map(describe).collect::<Vec<_>>().join(" and "),
    }
}
