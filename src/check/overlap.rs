//! Whether anything that is known of two accesses could keep them apart.

use crate::program::{Access, AccessFlags, Base, Function, InstId, Instruction, Operand};
use crate::target::{Role, Traits};

/// A pointer in this space may reach any other.
const GENERIC_SPACE: u32 = 0;
/// Region, shared and private memory, which only their own and generic pointers reach.
const CLOSED_SPACES: [u32; 3] = [2, 3, 5];

pub fn never_changes(access: &Access) -> bool {
    access.base == Base::Constant || access.flags.contains(AccessFlags::INVARIANT | AccessFlags::DEREFERENCEABLE)
}

pub fn are_apart(function: &Function, a: InstId, b: InstId) -> bool {
    let (a, b) = (&function[a], &function[b]);
    let pairs = || a.accesses.iter().flat_map(|x| b.accesses.iter().map(move |y| (x, y)));
    reach_other_memories(a, b)
        || reach_other_memories(b, a)
        || differ_in_offset(a, b)
        || pairs().all(|(x, y)| !(x.flags | y.flags).contains(AccessFlags::STORE) || accesses_are_apart(x, y))
}

/// By their encodings alone.
fn reach_other_memories(a: &Instruction, b: &Instruction) -> bool {
    let is_generic = b.is(Traits::FLAT) && !b.is(Traits::GLOBAL | Traits::SCRATCH);
    let apart = if a.is(Traits::DS) {
        !b.is(Traits::DS) && !is_generic
    } else if a.is(Traits::SCRATCH) {
        b.is(Traits::GLOBAL | Traits::BUFFER | Traits::SMEM)
    } else {
        a.is(Traits::BUFFER | Traits::SMEM) && b.is(Traits::IMAGE)
    };
    apart && !a.is(Traits::LDS_DMA) && !b.is(Traits::LDS_DMA)
}

/// The same address registers, with immediate offsets that keep the bytes apart.
fn differ_in_offset(a: &Instruction, b: &Instruction) -> bool {
    let base = |instruction: &Instruction| {
        [Role::Address, Role::ScalarAddress, Role::Resource, Role::ScalarOffset].map(|role| {
            match instruction.operand(role)? {
                Operand::Register(operand) => Some(Ok((operand.register, operand.lanes))),
                Operand::FrameIndex(index) => Some(Err(*index)),
                _ => None,
            }
        })
    };
    let span = |instruction: &Instruction| {
        let [Access { bytes, .. }] = *instruction.accesses.as_slice() else { return None };
        let immediate = |role| instruction.operand(role).and_then(Operand::immediate);
        // A paired access counts its offsets in elements, and is one run only if they are adjacent.
        let paired = || {
            let first = immediate(Role::Offset0)?;
            (immediate(Role::Offset1)?.checked_sub(first)? == 1).then_some(first.saturating_mul((bytes? / 2).into()))
        };
        let offset = immediate(Role::Offset).or_else(paired)?;
        Some((offset.saturating_add(immediate(Role::ScalarOffset).unwrap_or(0)), bytes))
    };
    base(a) == base(b) && span(a).zip(span(b)).is_some_and(|(a, b)| spans_are_apart(a, b))
}

fn spans_are_apart(a: (i64, Option<u32>), b: (i64, Option<u32>)) -> bool {
    let (low, high) = (a.min(b), a.max(b));
    low.1.is_some_and(|bytes| low.0.abs_diff(high.0) >= bytes.into())
}

fn accesses_are_apart(a: &Access, b: &Access) -> bool {
    let spaces = [a.space, b.space];
    let by_space = a.space != b.space
        && !spaces.contains(&GENERIC_SPACE)
        && spaces.iter().any(|space| CLOSED_SPACES.contains(space));
    by_space
        || match (a.base, b.base) {
            (Base::Unknown, Base::Unknown | Base::Pointer(_)) | (Base::Pointer(_), Base::Unknown) => false,
            (x, y) => x != y || spans_are_apart((a.offset, a.bytes), (b.offset, b.bytes)),
        }
}
