//! Memory accesses, and what is known of their addresses.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashSet;

use super::address::{Arithmetic, Root, Step, Value, ValueId, ValueKind, ValueType};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PointerId(u32);
entity_impl!(PointerId, "pointer");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TagsId(u32);
entity_impl!(TagsId, "tags");

bitflags::bitflags! {
    /// Models `MachineMemOperand::Flags` (MachineMemOperand.h), with the atomic ordering.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct AccessFlags: u8 {
        const LOAD = 1;
        const STORE = 1 << 1;
        const VOLATILE = 1 << 2;
        const ATOMIC = 1 << 3;
        /// Atomic, and stronger than `unordered`.
        const ORDERED = 1 << 4;
        const INVARIANT = 1 << 5;
        const DEREFERENCEABLE = 1 << 6;
    }
}

/// What an access's offset is measured from. Models `MachinePointerInfo` (MachineMemOperand.h).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Base {
    #[default]
    Unknown,
    Pointer(PointerId),
    /// A spill slot, which no pointer reaches.
    Spill(i32),
    /// Any other object on the stack. `aliased` says that a pointer may reach it too.
    Frame {
        index: i32,
        aliased: bool,
        immutable: bool,
    },
    /// The constant pool and its like, which nothing writes.
    Constant,
}

/// Models `MachineMemOperand` (MachineMemOperand.h).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    pub flags: AccessFlags,
    pub base: Base,
    pub offset: i64,
    pub bytes: Option<u32>,
    pub space: u32,
    pub tags: Option<TagsId>,
}

/// An IR pointer that some access names.
#[derive(Clone, Debug)]
pub struct Pointer {
    pub name: String,
    pub space: u32,
    pub value: ValueId,
}

/// The `!tbaa`, `!alias.scope` and `!noalias` of an access, by node number. Models `AAMDNodes` (Metadata.h).
#[derive(Clone, Debug, Default)]
pub struct Tags {
    /// The type that is accessed, and then each more general one.
    pub types: Vec<u32>,
    /// The types that enclose the access, outermost first, each with the access's offset in it.
    pub path: Vec<(u32, u64)>,
    /// The scopes that it belongs to, each after its domain.
    pub scopes: Vec<(u32, u32)>,
    /// The scopes that it overlaps nothing in.
    pub excluded: Vec<(u32, u32)>,
}

/// The pointers of one function.
#[derive(Clone, Debug, Default)]
pub struct MemoryFacts {
    pub pointers: PrimaryMap<PointerId, Pointer>,
    /// How the pointers are computed.
    pub values: PrimaryMap<ValueId, Value>,
    pub tags: PrimaryMap<TagsId, Tags>,
    /// A tail call reuses the frame, so its objects are no longer distinct.
    pub has_tail_call: bool,
    /// The pairs given to [`Self::separate`], the lower first.
    pub independent: FxHashSet<(PointerId, PointerId)>,
    pub carried: Vec<Carried>,
}

/// An access through `to` touches what one through `from` touched `distance` iterations of their loop earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Carried {
    pub from: PointerId,
    pub to: PointerId,
    pub distance: u32,
}

impl MemoryFacts {
    /// A pointer to the start of an object that overlaps no other.
    pub fn add_object(&mut self, name: &str, space: u32) -> PointerId {
        self.add(name, space, ValueKind::Root(Root::Restricted { escapes: true }))
    }

    /// A pointer that may overlap any other of its kind, but nothing from [`Self::add_object`].
    pub fn add_argument(&mut self, name: &str, space: u32) -> PointerId {
        self.add(name, space, ValueKind::Root(Root::Argument { of_kernel: false }))
    }

    /// A pointer to a global, which only an argument may overlap.
    pub fn add_global(&mut self, name: &str, space: u32) -> PointerId {
        self.add(name, space, ValueKind::Root(Root::Global { extent: None }))
    }

    /// A pointer `constant` bytes past `base`.
    pub fn add_offset(&mut self, base: PointerId, constant: i64) -> PointerId {
        let Pointer { name, space, value: base } = self.pointers[base].clone();
        let name = if constant == 0 { name } else { format!("{name}{constant:+}") };
        let step = Step { base, flags: Arithmetic::empty(), constant, indices: Vec::new() };
        self.add(&name, space, ValueKind::Step(step))
    }

    /// A pointer into the same object as `base`, at a distance that is not known.
    pub fn add_within(&mut self, name: &str, base: PointerId) -> PointerId {
        let Pointer { space, value: base, .. } = self.pointers[base];
        let distance = self.values.push(Value::new(ValueType { bits: 64, space: None }, ValueKind::Opaque));
        let step = Step { base, flags: Arithmetic::empty(), constant: 0, indices: vec![(distance, 1)] };
        self.add(name, space, ValueKind::Step(step))
    }

    /// Records a proof that no access through one pointer overlaps any through the other.
    pub fn separate(&mut self, a: PointerId, b: PointerId) {
        self.independent.insert((a.min(b), a.max(b)));
    }

    pub fn are_separate(&self, a: PointerId, b: PointerId) -> bool {
        self.independent.contains(&(a.min(b), a.max(b)))
    }

    fn add(&mut self, name: &str, space: u32, kind: ValueKind) -> PointerId {
        let value = self.values.push(Value::new(ValueType { bits: 64, space: Some(space) }, kind));
        self.pointers.push(Pointer { name: name.to_owned(), space, value })
    }
}
