//! The objects that a pointer may lie in.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::Values;
use crate::program::address::{Conversion, Operator, Root, Step, ValueId, ValueKind};
use crate::program::{AccessFlags, Base, Function, InstId};

/// LLVM follows a pointer back through at most this many steps.
pub const LONGEST_WALK: usize = 10;

/// Memory that overlaps no other object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Value(ValueId),
    Frame(i32),
    Spill(i32),
    Constant,
}

impl Object {
    /// Whether a pointer could reach it.
    pub fn may_alias(&self) -> bool {
        matches!(self, Self::Value(_) | Self::Frame(_))
    }
}

/// The objects that an instruction may access, if all of them are known.
pub fn objects(function: &Function, id: InstId) -> Option<SmallVec<[Object; 2]>> {
    let facts = &function.memory;
    let mut objects = SmallVec::new();
    for access in &function[id].accesses {
        match access.base {
            _ if access.flags.intersects(AccessFlags::VOLATILE | AccessFlags::ATOMIC) => return None,
            Base::Pointer(pointer) => collect(&facts.values, facts.pointers[pointer].value, &mut objects)?,
            _ if facts.has_tail_call => return None,
            Base::Unknown | Base::Frame { aliased: true, .. } => return None,
            Base::Frame { index, .. } => objects.push(Object::Frame(index)),
            Base::Spill(slot) => objects.push(Object::Spill(slot)),
            Base::Constant => objects.push(Object::Constant),
        }
    }
    Some(objects).filter(|objects| !objects.is_empty())
}

fn collect(values: &Values, pointer: ValueId, objects: &mut SmallVec<[Object; 2]>) -> Option<()> {
    let mut pending: SmallVec<[ValueId; 4]> = smallvec![pointer];
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop().map(|pointer| root(values, pointer)) {
        match &values[value].kind {
            _ if is_identified(values, value) => {
                objects.extend(Some(Object::Value(value)).filter(|object| !objects.contains(object)));
            }
            _ if !seen.insert(value) => {}
            ValueKind::Select { arms, .. } => pending.extend_from_slice(arms),
            ValueKind::Phi { incoming, .. } => pending.extend(incoming.iter().map(|pair| pair.1)),
            ValueKind::Convert(Conversion::ToPointer, _, integer) => pending.push(pointer_behind(values, *integer)?),
            _ => return None,
        }
    }
    Some(())
}

/// The pointer that an integer was made from, by adding what looks like an offset.
fn pointer_behind(values: &Values, integer: ValueId) -> Option<ValueId> {
    let is_offset = |value: ValueId| {
        matches!(
            values[value].kind,
            ValueKind::Constant(_) | ValueKind::Phi { .. } | ValueKind::Binary(Operator::Multiply, ..)
        )
    };
    let summands = std::iter::successors(Some(integer), |&sum| match values[sum].kind {
        ValueKind::Binary(Operator::Add, _, left, right) if is_offset(right) => Some(left),
        _ => None,
    });
    match values[summands.take(values.len()).last()?].kind {
        ValueKind::Convert(Conversion::ToInteger, _, pointer) => Some(pointer),
        _ => None,
    }
}

/// The pointer that this one is computed from, if there is just one.
pub fn origin(values: &Values, pointer: ValueId) -> Option<ValueId> {
    match &values[pointer].kind {
        ValueKind::Step(Step { base, .. }) | ValueKind::Cast(base) | ValueKind::Derived(base) => Some(*base),
        ValueKind::Phi { incoming, .. } if let [(_, only)] = **incoming => Some(only),
        _ => None,
    }
}

/// As far back as a pointer can be followed without a choice.
pub fn root(values: &Values, pointer: ValueId) -> ValueId {
    std::iter::successors(Some(pointer), |&pointer| origin(values, pointer))
        .take(LONGEST_WALK + 1)
        .last()
        .unwrap_or(pointer)
}

/// Whether it is the start of an object that no other such value points into.
pub fn is_identified(values: &Values, pointer: ValueId) -> bool {
    matches!(values[pointer].kind, ValueKind::Root(Root::Global { .. } | Root::Stack { .. } | Root::Restricted { .. }))
}
