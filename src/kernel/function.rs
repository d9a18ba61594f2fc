//! A function: its values, its operations, and what analyses have proved of them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut, RangeInclusive};

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::ids::{KernelValueId, OperationId};
use super::operation::{KernelOperation, OperationKind, WordRange};
use super::space::Space;

/// The most words in one value.
pub const MAX_WORDS: u8 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// So many 32-bit words. An integer is one word.
    Words(u8),
    Pointer(Space),
}

impl Type {
    pub const INTEGER: Self = Self::Words(1);
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelValue {
    /// Need not be unique: writing a module out tells namesakes apart.
    pub name: String,
    pub kind: Type,
}

impl KernelValue {
    /// The space that it points into, if it is a pointer.
    pub fn space(&self) -> Option<Space> {
        match self.kind {
            Type::Pointer(space) => Some(space),
            Type::Words(_) => None,
        }
    }

    /// A pointer counts as one word, whatever its size on a target.
    pub fn words(&self) -> u8 {
        match self.kind {
            Type::Words(words) => words,
            Type::Pointer(_) => 1,
        }
    }
}

/// A value that the caller gives, and that the function never assigns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub value: KernelValueId,
    /// What an integer is declared to lie in.
    pub range: Option<RangeInclusive<i64>>,
    /// Whether a pointer is declared to be the only way to its object.
    pub restrict: bool,
}

/// An object on the function's stack; `value` is a private pointer to its start, never assigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Local {
    pub value: KernelValueId,
    pub bytes: u32,
}

/// `to` touches what `from` touched `distance` iterations of the loop `carrier` earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CarriedDependence {
    pub from: OperationId,
    pub to: OperationId,
    pub carrier: OperationId,
    pub distance: u32,
}

/// What the analyses hand to lowering.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DependenceFacts {
    /// Pairs of accesses that never overlap, the lower id first.
    pub independent: BTreeSet<(OperationId, OperationId)>,
    pub carried: Vec<CarriedDependence>,
}

impl DependenceFacts {
    pub fn prove_independent(&mut self, one: OperationId, other: OperationId) {
        self.independent.insert((one.min(other), one.max(other)));
    }
}

#[derive(Clone, Debug, Default)]
pub struct KernelFunction {
    pub name: String,
    /// String attributes, as in LLVM IR; one without a value, such as `kernel`, maps to "".
    pub attributes: BTreeMap<String, String>,
    pub parameters: Vec<Parameter>,
    pub locals: Vec<Local>,
    pub values: PrimaryMap<KernelValueId, KernelValue>,
    /// Only grows: an operation keeps its id, and leaves by leaving the body that lists it.
    pub operations: PrimaryMap<OperationId, KernelOperation>,
    /// Empty in a function that is only declared.
    pub body: Vec<OperationId>,
    pub facts: DependenceFacts,
}

impl KernelFunction {
    pub fn is_kernel(&self) -> bool {
        self.attributes.contains_key("kernel")
    }

    pub fn add_value(&mut self, name: impl Into<String>, kind: Type) -> KernelValueId {
        self.values.push(KernelValue { name: name.into(), kind })
    }

    /// Makes an operation; the caller puts it in a body.
    pub fn add_operation(&mut self, action: OperationKind, line: u32) -> OperationId {
        self.operations.push(KernelOperation { action, line })
    }

    /// All the words of a value.
    pub fn whole(&self, value: KernelValueId) -> WordRange {
        WordRange { value, first: 0, words: self.values[value].words() }
    }

    /// Every operation in the order written, each loop before its body.
    pub fn walk(&self) -> impl Iterator<Item = (OperationId, &OperationKind)> {
        self.walk_from(&self.body)
    }

    /// Like [`Self::walk`], over one body.
    pub fn walk_from<'a>(&'a self, body: &'a [OperationId]) -> impl Iterator<Item = (OperationId, &'a OperationKind)> {
        let mut open = vec![body.iter()];
        std::iter::from_fn(move || {
            loop {
                let Some(&id) = open.last_mut()?.next() else {
                    open.pop();
                    continue;
                };
                let action = &self[id].action;
                if let OperationKind::Loop(inner) = action {
                    open.push(inner.body.iter());
                }
                return Some((id, action));
            }
        })
    }

    /// Puts a list of operations, which may be empty, in the place of each of some others.
    pub fn replace_operations(&mut self, replacements: &FxHashMap<OperationId, Vec<OperationId>>) {
        let replace = |body: &mut Vec<OperationId>| {
            let new = |id| replacements.get(id).map_or(std::slice::from_ref(id), Vec::as_slice);
            *body = body.iter().flat_map(new).copied().collect();
        };
        replace(&mut self.body);
        for operation in self.operations.values_mut() {
            if let OperationKind::Loop(inner) = &mut operation.action {
                replace(&mut inner.body);
            }
        }
    }

    /// For each operation, the loop whose body lists it.
    pub fn enclosing_loops(&self) -> SecondaryMap<OperationId, Option<OperationId>> {
        let mut enclosing = SecondaryMap::new();
        for (id, action) in self.walk() {
            if let OperationKind::Loop(inner) = action {
                inner.body.iter().for_each(|&member| enclosing[member] = Some(id));
            }
        }
        enclosing
    }

    /// For each value, the operations that assign it or a part of it; a loop assigns its counter.
    pub fn assignments(&self) -> SecondaryMap<KernelValueId, Vec<OperationId>> {
        let mut assignments = SecondaryMap::<KernelValueId, Vec<OperationId>>::new();
        for (id, action) in self.walk() {
            if let Some(result) = action.result() {
                assignments[result.value].push(id);
            }
        }
        assignments
    }
}

impl Index<OperationId> for KernelFunction {
    type Output = KernelOperation;

    fn index(&self, id: OperationId) -> &KernelOperation {
        &self.operations[id]
    }
}

impl IndexMut<OperationId> for KernelFunction {
    fn index_mut(&mut self, id: OperationId) -> &mut KernelOperation {
        &mut self.operations[id]
    }
}
