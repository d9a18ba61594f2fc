//! The objects that a pointer may lie in.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::program::address::{Conversion, Operator, Root, Step, Value, ValueId, ValueKind};
use crate::program::{AccessFlags, Base, Function, InstId};
use crate::target::Target;

/// The pointers and integers that lead to a function's accesses.
pub type AddressValues = PrimaryMap<ValueId, Value>;

/// Memory that overlaps no other object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnderlyingObject {
    Value(ValueId),
    Frame(i32),
    Spill(i32),
    Constant,
}

impl UnderlyingObject {
    /// Whether a pointer could reach it.
    pub fn may_alias(&self) -> bool {
        matches!(self, Self::Value(_) | Self::Frame(_))
    }
}

/// The objects that an instruction may access, if all of them are known.
/// Models `getUnderlyingObjectsForInstr` (ScheduleDAGInstrs.cpp).
pub fn objects(target: &Target, function: &Function, id: InstId) -> Option<SmallVec<[UnderlyingObject; 2]>> {
    let facts = &function.memory;
    let depth = target.profile.scheduler.lookup_depth;
    let mut objects = SmallVec::new();
    for access in &function[id].accesses {
        match access.base {
            _ if access.flags.intersects(AccessFlags::VOLATILE | AccessFlags::ATOMIC) => return None,
            Base::Pointer(pointer) => collect(&facts.values, facts.pointers[pointer].value, depth, &mut objects)?,
            // With a tail call, two stack objects may share their place.
            _ if facts.has_tail_call => return None,
            Base::Unknown | Base::Frame { aliased: true, .. } => return None,
            Base::Frame { index, .. } => objects.push(UnderlyingObject::Frame(index)),
            Base::Spill(slot) => objects.push(UnderlyingObject::Spill(slot)),
            Base::Constant => objects.push(UnderlyingObject::Constant),
        }
    }
    Some(objects).filter(|objects| !objects.is_empty())
}

/// Models `getUnderlyingObjectsForCodeGen` (ValueTracking.cpp).
fn collect(
    values: &AddressValues,
    pointer: ValueId,
    depth: u8,
    objects: &mut SmallVec<[UnderlyingObject; 2]>,
) -> Option<()> {
    let mut pending: SmallVec<[ValueId; 4]> = smallvec![pointer];
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop().map(|pointer| root(values, pointer, depth)) {
        match &values[value].kind {
            _ if is_identified(values, value) => {
                objects.extend(Some(UnderlyingObject::Value(value)).filter(|object| !objects.contains(object)));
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

/// The pointer that an integer was made from, by adding what looks like an offset. Models `getUnderlyingObjectFromInt`.
fn pointer_behind(values: &AddressValues, integer: ValueId) -> Option<ValueId> {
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
pub fn origin(values: &AddressValues, pointer: ValueId) -> Option<ValueId> {
    match &values[pointer].kind {
        ValueKind::Step(Step { base, .. }) | ValueKind::Cast(base) | ValueKind::Derived(base) => Some(*base),
        ValueKind::Phi { incoming, .. } if let [(_, only)] = **incoming => Some(only),
        _ => None,
    }
}

/// As far back as a pointer can be followed without a choice, in `depth` steps at most. Models `getUnderlyingObject`.
pub fn root(values: &AddressValues, pointer: ValueId, depth: u8) -> ValueId {
    std::iter::successors(Some(pointer), |&pointer| origin(values, pointer))
        .take(usize::from(depth) + 1)
        .last()
        .expect("the walk starts with the pointer")
}

/// Whether it is the start of an object that no other such value points into.
/// Models `isIdentifiedObject` (AliasAnalysis.cpp).
pub fn is_identified(values: &AddressValues, pointer: ValueId) -> bool {
    matches!(values[pointer].kind, ValueKind::Root(Root::Global { .. } | Root::Stack { .. } | Root::Restricted { .. }))
}
