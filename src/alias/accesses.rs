//! What an instruction's memory operands say on their own.

use crate::program::{Access, AccessFlags, Base, Function, InstId};
use crate::target::Traits;

/// Whether the lower of two ranges, each a start and a size, ends before the higher starts.
/// Models `offsetsDoNotOverlap` (SIInstrInfo.cpp).
pub fn lie_apart(a: (i64, Option<u32>), b: (i64, Option<u32>)) -> bool {
    let (low, high) = if a.0 <= b.0 { (a, b) } else { (b, a) };
    low.1.is_some_and(|bytes| u64::from(bytes) <= high.0.abs_diff(low.0))
}

/// Whether a memory instruction keeps its place among all others: it is volatile, ordered, or says nothing of its access.
/// Models `MachineInstr::hasOrderedMemoryRef` (MachineInstr.cpp).
pub fn is_ordered(function: &Function, id: InstId) -> bool {
    let instruction = &function[id];
    instruction.is(Traits::LOAD | Traits::STORE | Traits::CALL | Traits::SIDE_EFFECTS)
        && (instruction.accesses.is_empty()
            || instruction
                .accesses
                .iter()
                .any(|access| access.flags.intersects(AccessFlags::VOLATILE | AccessFlags::ORDERED)))
}

/// Whether it reads only what is always there and never changes. Models `MachineInstr::isDereferenceableInvariantLoad`.
pub fn is_invariant_load(function: &Function, id: InstId) -> bool {
    let is_invariant = |access: &Access| {
        !access.flags.contains(AccessFlags::STORE)
            && (access.flags.contains(AccessFlags::INVARIANT | AccessFlags::DEREFERENCEABLE)
                || matches!(access.base, Base::Constant | Base::Frame { immutable: true, .. }))
    };
    function[id].is(Traits::LOAD) && !is_ordered(function, id) && function[id].accesses.iter().all(is_invariant)
}
