//! Every access to each global and local, binned by the bytes that it may touch.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::analysis::bounds::SymbolBounds;
use crate::analysis::symbol::SymbolId;
use crate::analysis::symbols::{ScalarEvolution, SymbolicAccess};
use crate::kernel::{
    Argument, FunctionId, GlobalId, KernelFunction, KernelModule, KernelOperator, KernelValueId, OperationKind,
    PointerBase,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ObjectId {
    Global(GlobalId),
    Local(FunctionId, KernelValueId),
}

/// The offsets from `start` up to `end`. A side that is not known lies at the end of the type.
/// Models `AA::RangeTy` (Attributor.h).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OffsetRange {
    pub start: i64,
    pub end: i64,
    /// Whether the access touches all of it, every time.
    pub is_certain: bool,
}

impl OffsetRange {
    fn of(access: &SymbolicAccess, bounds: SymbolBounds) -> Self {
        Self {
            start: bounds.lowest(&access.offset).unwrap_or(i64::MIN),
            end: bounds.highest(&access.offset).map_or(i64::MAX, |last| last.saturating_add(access.bytes)),
            is_certain: access.offset.as_constant().is_some(),
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }
}

/// Models `AAPointerInfo::Access` (Attributor.h).
#[derive(Clone, Copy, Debug)]
pub struct BinnedAccess<'a> {
    pub function: FunctionId,
    pub access: &'a SymbolicAccess,
    pub extent: OffsetRange,
}

/// Models `AA::PointerInfo::State` (AttributorAttributes.cpp).
#[derive(Default)]
pub struct ObjectAccesses<'a> {
    bins: BTreeMap<OffsetRange, Vec<BinnedAccess<'a>>>,
    /// Whether a pointer to it goes where it is not followed, so that some accesses may be missing.
    pub escapes: bool,
}

impl<'a> ObjectAccesses<'a> {
    /// Calls back with each access that overlaps `extent`. The callback may be a closure or a trait object.
    pub fn for_overlapping<F: FnMut(&BinnedAccess<'a>) + ?Sized>(&self, extent: OffsetRange, callback: &mut F) {
        for (_, entries) in self.bins.iter().filter(|(bin, _)| bin.overlaps(extent)) {
            entries.iter().for_each(&mut *callback);
        }
    }

    pub fn bins(&self) -> usize {
        self.bins.len()
    }
}

#[derive(Default)]
pub struct PointerInfo<'a> {
    pub by_id: FxHashMap<ObjectId, ObjectAccesses<'a>>,
    /// Each function's accesses to known objects, in the order written.
    pub by_function: SecondaryMap<FunctionId, Vec<(ObjectId, BinnedAccess<'a>)>>,
}

impl<'a> PointerInfo<'a> {
    pub fn new(module: &KernelModule, scans: &'a [FunctionScan]) -> Self {
        let mut objects = Self::default();
        for ((id, function), scan) in module.functions.iter().zip(scans) {
            let object_at = |root: SymbolId| match scan.symbols.table[root].origin {
                PointerBase::Global(global) => Some(ObjectId::Global(global)),
                PointerBase::Value(value) => {
                    function.locals.iter().any(|local| local.value == value).then_some(ObjectId::Local(id, value))
                }
            };
            for object in scan.escaped.iter().filter_map(|&root| object_at(root)) {
                objects.by_id.entry(object).or_default().escapes = true;
            }
            for access in &scan.symbols.accesses {
                let Some(object) = object_at(access.root) else { continue };
                let entry = BinnedAccess {
                    function: id,
                    access,
                    extent: OffsetRange::of(access, SymbolBounds::new(&scan.symbols.table)),
                };
                objects.by_id.entry(object).or_default().bins.entry(entry.extent).or_default().push(entry);
                objects.by_function[id].push((object, entry));
            }
        }
        objects
    }
}

/// One function's accesses, and the pointers that it lets out of sight.
pub struct FunctionScan {
    pub symbols: ScalarEvolution,
    escaped: Vec<SymbolId>,
}

impl FunctionScan {
    pub fn of(function: &KernelFunction) -> Self {
        let assignments = function.assignments();
        let mut escaped = Vec::new();
        let mut derived = Vec::new();
        let symbols = ScalarEvolution::walk(function, |symbols, id| {
            let action = &function[id].action;
            let passed = match action {
                OperationKind::Gep { base, .. } => vec![(*base).into()],
                OperationKind::Store { value, .. } | OperationKind::Return(value) => vec![*value],
                OperationKind::Compute { arguments, .. } | OperationKind::Call { arguments, .. } => arguments.clone(),
                _ => Vec::new(),
            };
            let is_pointer = |argument: &Argument| match argument {
                Argument::Value(part) => function.values[part.value].space().is_some(),
                other => matches!(other, Argument::Global(_)),
            };
            let pointers: Vec<_> = passed.into_iter().filter(is_pointer).filter_map(|p| symbols.argument(p)).collect();
            let roots = pointers.iter().flat_map(|pointer| pointer.symbols()).filter(|&s| symbols.table[s].is_pointer);
            match action.result().map(|result| result.value) {
                Some(result)
                    if matches!(
                        action,
                        OperationKind::Gep { .. } | OperationKind::Compute { operator: KernelOperator::Mov, .. }
                    ) && assignments[result].len() == 1 =>
                {
                    derived.extend(roots.map(|root| (result, root)));
                }
                _ => escaped.extend(roots),
            }
        });
        // A derived pointer is also lost where its offset is too large to follow, which makes it a root.
        let mut is_root = SecondaryMap::<KernelValueId, bool>::new();
        let roots = symbols.accesses.iter().map(|access| access.root).chain(derived.iter().map(|&(_, root)| root));
        for root in roots.chain(escaped.iter().copied()) {
            if let PointerBase::Value(value) = symbols.table[root].origin {
                is_root[value] = true;
            }
        }
        escaped.extend(derived.into_iter().filter(|&(value, _)| is_root[value]).map(|(_, root)| root));
        Self { symbols, escaped }
    }
}
