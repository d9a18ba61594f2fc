//! Every access to each global and local, binned by the bytes that it may touch.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::analysis::bounds::Bounds;
use crate::analysis::symbols::{SymbolId, Symbols, Touch};
use crate::kernel::{Action, Argument, Base, Function, FunctionId, GlobalId, Module, Operator, ValueId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ObjectId {
    Global(GlobalId),
    Local(FunctionId, ValueId),
}

/// The offsets from `start` up to `end`. A side that is not known lies at the end of the type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Extent {
    pub start: i64,
    pub end: i64,
    /// Whether the access touches all of it, every time.
    pub is_certain: bool,
}

impl Extent {
    fn of(touch: &Touch, bounds: Bounds) -> Self {
        Self {
            start: bounds.lowest(&touch.offset).unwrap_or(i64::MIN),
            end: bounds.highest(&touch.offset).map_or(i64::MAX, |last| last.saturating_add(touch.bytes)),
            is_certain: touch.offset.as_constant().is_some(),
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub function: FunctionId,
    pub touch: &'a Touch,
    pub extent: Extent,
}

#[derive(Default)]
pub struct Object<'a> {
    bins: BTreeMap<Extent, Vec<Entry<'a>>>,
    /// Whether a pointer to it goes where it is not followed, so that some accesses may be missing.
    pub escapes: bool,
}

impl<'a> Object<'a> {
    /// Calls back with each access that overlaps `extent`. The callback may be a closure or a trait object.
    pub fn for_overlapping<F: FnMut(&Entry<'a>) + ?Sized>(&self, extent: Extent, callback: &mut F) {
        for (_, entries) in self.bins.iter().filter(|(bin, _)| bin.overlaps(extent)) {
            entries.iter().for_each(&mut *callback);
        }
    }

    pub fn bins(&self) -> usize {
        self.bins.len()
    }
}

#[derive(Default)]
pub struct Objects<'a> {
    pub by_id: FxHashMap<ObjectId, Object<'a>>,
    /// Each function's accesses to known objects, in the order written.
    pub by_function: SecondaryMap<FunctionId, Vec<(ObjectId, Entry<'a>)>>,
}

impl<'a> Objects<'a> {
    pub fn new(module: &Module, scans: &'a [Scan]) -> Self {
        let mut objects = Self::default();
        for ((id, function), scan) in module.functions.iter().zip(scans) {
            let object_at = |root: SymbolId| match scan.symbols.table[root].origin {
                Base::Global(global) => Some(ObjectId::Global(global)),
                Base::Value(value) => {
                    function.locals.iter().any(|local| local.value == value).then_some(ObjectId::Local(id, value))
                }
            };
            for object in scan.escaped.iter().filter_map(|&root| object_at(root)) {
                objects.by_id.entry(object).or_default().escapes = true;
            }
            for touch in &scan.symbols.touches {
                let Some(object) = object_at(touch.root) else { continue };
                let entry = Entry { function: id, touch, extent: Extent::of(touch, Bounds::new(&scan.symbols)) };
                objects.by_id.entry(object).or_default().bins.entry(entry.extent).or_default().push(entry);
                objects.by_function[id].push((object, entry));
            }
        }
        objects
    }
}

/// One function's accesses, and the pointers that it lets out of sight.
pub struct Scan {
    pub symbols: Symbols,
    escaped: Vec<SymbolId>,
}

impl Scan {
    pub fn of(function: &Function) -> Self {
        let assignments = function.assignments();
        let mut escaped = Vec::new();
        let mut derived = Vec::new();
        let symbols = Symbols::walk(function, |symbols, id| {
            let action = &function[id].action;
            let passed = match action {
                Action::Gep { base, .. } => vec![(*base).into()],
                Action::Store { value, .. } | Action::Return(value) => vec![*value],
                Action::Compute { arguments, .. } | Action::Call { arguments, .. } => arguments.clone(),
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
                    if matches!(action, Action::Gep { .. } | Action::Compute { operator: Operator::Mov, .. })
                        && assignments[result].len() == 1 =>
                {
                    derived.extend(roots.map(|root| (result, root)));
                }
                _ => escaped.extend(roots),
            }
        });
        // A derived pointer is also lost where its offset is too large to follow, which makes it a root.
        let mut is_root = SecondaryMap::<ValueId, bool>::new();
        let roots = symbols.touches.iter().map(|touch| touch.root).chain(derived.iter().map(|&(_, root)| root));
        for root in roots.chain(escaped.iter().copied()) {
            if let Base::Value(value) = symbols.table[root].origin {
                is_root[value] = true;
            }
        }
        escaped.extend(derived.into_iter().filter(|&(value, _)| is_root[value]).map(|(_, root)| root));
        Self { symbols, escaped }
    }
}
