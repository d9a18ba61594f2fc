//! The state of one function's lowering. Its work is in `operations`, `memory` and `address`.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::{FunctionBuilder, RegisterWords};
use super::placement::BankAssignment;
use crate::kernel::{Expression, KernelFunction, KernelModule, KernelValueId, OperationId, PointerBase, Space};
use crate::program::{self, MemoryFacts, PointerId};

/// A base, the part of an offset that is not constant, and the versions of the values in both.
pub type AddressKey = (PointerBase, Expression, SmallVec<[u32; 4]>);

/// Accesses that differ by a constant share a pointer, so that their offsets tell them apart.
#[derive(Default)]
pub struct LoweredPointers {
    pub facts: MemoryFacts,
    pub objects: FxHashMap<PointerBase, PointerId>,
    pub places: FxHashMap<AddressKey, PointerId>,
    /// A verdict is about two pointers, so each access that has one gets a pointer of its own.
    pub own: FxHashMap<OperationId, SmallVec<[PointerId; 1]>>,
}

pub struct Lowerer<'a> {
    pub module: &'a KernelModule,
    pub source: &'a KernelFunction,
    pub code: FunctionBuilder<'a>,
    pub placement: BankAssignment,
    /// Empty until a value is first met.
    pub homes: SecondaryMap<KernelValueId, RegisterWords>,
    pub pointers: LoweredPointers,
    /// Where each global and local starts, and how much of each space they take.
    pub layout: FxHashMap<PointerBase, u64>,
    pub space_used: FxHashMap<Space, u64>,
    /// Whether a copy to shared memory may be in flight.
    pub copies_pending: bool,
    pub deferred_reads: FxHashMap<KernelValueId, program::Access>,
    pub local_sizes: SecondaryMap<KernelValueId, Option<u32>>,
}

impl<'a> Lowerer<'a> {
    pub fn new(module: &'a KernelModule, source: &'a KernelFunction, code: FunctionBuilder<'a>) -> Self {
        Self {
            module,
            source,
            placement: BankAssignment::new(module, source, code.rules),
            code,
            homes: SecondaryMap::new(),
            pointers: LoweredPointers::default(),
            layout: FxHashMap::default(),
            space_used: FxHashMap::default(),
            copies_pending: false,
            deferred_reads: FxHashMap::default(),
            local_sizes: source.locals.iter().map(|local| (local.value, Some(local.bytes))).collect(),
        }
    }
}
