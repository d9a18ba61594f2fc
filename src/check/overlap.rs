//! Whether anything that is known of two accesses could keep them apart.
//!
//! This is not a second alias analysis. It gives the scheduler the benefit of every fact that it
//! does not follow, and reports only the overlaps that it can show.

use crate::program::address::{Root, ValueId, ValueKind};
use crate::program::{
    Access, AccessFlags, Base, Function, InstId, Instruction, MemoryFacts, Operand, PointerId, Register, Tags,
};
use crate::target::{Lanes, Role, Traits};

/// A pointer in this space may reach any other.
const GENERIC_SPACE: u32 = 0;
/// Region, shared and private memory, which only their own and generic pointers reach.
const CLOSED_SPACES: [u32; 3] = [2, 3, 5];

pub fn never_changes(access: &Access) -> bool {
    matches!(access.base, Base::Constant | Base::Frame { immutable: true, .. })
        || access.flags.contains(AccessFlags::INVARIANT | AccessFlags::DEREFERENCEABLE)
}

pub fn are_apart(function: &Function, a: InstId, b: InstId) -> bool {
    let (a, b) = (&function[a], &function[b]);
    let pairs = || a.accesses.iter().flat_map(|x| b.accesses.iter().map(move |y| (x, y)));
    reach_other_memories(a, b)
        || reach_other_memories(b, a)
        || differ_in_offset(a, b)
        || pairs().all(|(x, y)| {
            !(x.flags | y.flags).contains(AccessFlags::STORE) || accesses_are_apart(&function.memory, x, y)
        })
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

/// An operand that goes into an address, without its flags.
#[derive(PartialEq)]
enum AddressPart {
    Register(Register, Lanes),
    FrameIndex(i32),
}

/// The same address registers, with immediate offsets that keep the bytes apart.
fn differ_in_offset(a: &Instruction, b: &Instruction) -> bool {
    let base = |instruction: &Instruction| {
        let part = |role| match instruction.operand(role)? {
            Operand::Register(operand) => Some(AddressPart::Register(operand.register, operand.lanes)),
            Operand::FrameIndex(index) => Some(AddressPart::FrameIndex(*index)),
            _ => None,
        };
        [Role::Address, Role::ScalarAddress, Role::Resource, Role::ScalarOffset].map(part)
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

fn accesses_are_apart(facts: &MemoryFacts, a: &Access, b: &Access) -> bool {
    let spaces = [a.space, b.space];
    let by_space = a.space != b.space
        && !spaces.contains(&GENERIC_SPACE)
        && spaces.iter().any(|space| CLOSED_SPACES.contains(space));
    by_space
        || match (a.base, b.base) {
            (Base::Unknown, other) | (other, Base::Unknown) => {
                matches!(other, Base::Spill(_) | Base::Constant | Base::Frame { aliased: false, .. })
            }
            (x, y) if x == y => spans_are_apart((a.offset, a.bytes), (b.offset, b.bytes)),
            (Base::Pointer(x), Base::Pointer(y)) => {
                facts.are_separate(x, y)
                    || a.tags.zip(b.tags).is_some_and(|(a, b)| metadata_may_separate(&facts.tags[a], &facts.tags[b]))
                    || a.space != b.space
                    || !can_meet(facts, &DecomposedAddress::new(facts, x, a), &DecomposedAddress::new(facts, y, b))
            }
            _ => true,
        }
}

fn metadata_may_separate(a: &Tags, b: &Tags) -> bool {
    let excludes = |a: &Tags, b: &Tags| a.excluded.iter().any(|scope| b.scopes.contains(scope));
    excludes(a, b) || excludes(b, a) || !a.types.is_empty() && !b.types.is_empty() && a.path != b.path
}

/// `root + offset`, plus each index times its stride.
struct DecomposedAddress {
    root: ValueId,
    offset: i64,
    indices: Vec<(ValueId, i64)>,
    bytes: Option<u32>,
}

impl DecomposedAddress {
    fn new(facts: &MemoryFacts, pointer: PointerId, access: &Access) -> Self {
        let root = facts.pointers[pointer].value;
        let mut address = Self { root, offset: access.offset, indices: Vec::new(), bytes: access.bytes };
        // In unreachable code a step may be its own base.
        for _ in 0..facts.values.len() {
            let ValueKind::Step(step) = &facts.values[address.root].kind else { break };
            address.root = step.base;
            address.offset = address.offset.wrapping_add(step.constant);
            address.indices.extend(&step.indices);
        }
        address.indices.sort_unstable();
        address
    }
}

/// Whether some choice of the function's inputs plainly puts the two on the same byte.
fn can_meet(facts: &MemoryFacts, a: &DecomposedAddress, b: &DecomposedAddress) -> bool {
    if a.root != b.root {
        let is_free = |address: &DecomposedAddress| {
            matches!(facts.values[address.root].kind, ValueKind::Root(Root::Argument { .. }))
        };
        return is_free(a) && is_free(b);
    }
    let distance = a.offset.wrapping_sub(b.offset);
    // An index of which nothing is known can close any distance that is a multiple of its stride.
    let closes = |own: &DecomposedAddress, other: &DecomposedAddress| {
        own.indices.iter().any(|&(index, stride)| {
            let value = &facts.values[index];
            let rest = own.indices.iter().filter(|term| term.0 != index);
            matches!(value.kind, ValueKind::Opaque)
                && value.range.is_none()
                && (distance == 0 || (own.offset < other.offset && distance.checked_rem(stride) == Some(0)))
                && rest.eq(&other.indices)
        })
    };
    a.indices == b.indices && !spans_are_apart((a.offset, a.bytes), (b.offset, b.bytes)) || closes(a, b) || closes(b, a)
}
