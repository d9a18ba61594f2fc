//! Memory accesses, and what is known of their addresses.

use cranelift_entity::{PrimaryMap, entity_impl};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PointerId(u32);
entity_impl!(PointerId, "pointer");

bitflags::bitflags! {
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

/// What an access's offset is measured from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Base {
    #[default]
    Unknown,
    Pointer(PointerId),
    /// A spill slot, which no pointer reaches.
    Spill(i32),
    /// The constant pool and its like, which nothing writes.
    Constant,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    pub flags: AccessFlags,
    pub base: Base,
    pub offset: i64,
    pub bytes: Option<u32>,
    pub space: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Pointer {
    pub name: String,
    pub space: u32,
}

/// The pointers of one function.
#[derive(Clone, Debug, Default)]
pub struct MemoryFacts {
    pub pointers: PrimaryMap<PointerId, Pointer>,
}

impl MemoryFacts {
    /// A pointer to the start of an object that overlaps no other.
    pub fn add_object(&mut self, name: &str, space: u32) -> PointerId {
        self.pointers.push(Pointer { name: name.to_owned(), space })
    }
}
