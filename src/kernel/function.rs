//! A function: its values, its operations, and what analyses have proved of them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut, RangeInclusive};

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::{Action, Operation, OperationId, Part, Space};

/// The most words in one value.
pub const MAX_WORDS: u8 = 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ValueId(u32);
entity_impl!(ValueId, "value");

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
pub struct Value {
    /// Need not be unique: writing a module out tells namesakes apart.
    pub name: String,
    pub kind: Type,
}

impl Value {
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
    pub value: ValueId,
    /// What an integer is declared to lie in.
    pub range: Option<RangeInclusive<i64>>,
    /// Whether a pointer is declared to be the only way to its object.
    pub restrict: bool,
}

/// An object on the function's stack; `value` is a private pointer to its start, never assigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Local {
    pub value: ValueId,
    pub bytes: u32,
}

/// `to` touches what `from` touched `distance` iterations of the loop `carrier` earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Carried {
    pub from: OperationId,
    pub to: OperationId,
    pub carrier: OperationId,
    pub distance: u32,
}

/// What the analyses hand to lowering.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    /// Pairs of accesses that never overlap, the lower id first.
    pub independent: BTreeSet<(OperationId, OperationId)>,
    pub carried: Vec<Carried>,
}

impl Facts {
    pub fn prove_independent(&mut self, one: OperationId, other: OperationId) {
        self.independent.insert((one.min(other), one.max(other)));
    }
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    /// String attributes, as in LLVM IR; one without a value, such as `kernel`, maps to "".
    pub attributes: BTreeMap<String, String>,
    pub parameters: Vec<Parameter>,
    pub locals: Vec<Local>,
    pub values: PrimaryMap<ValueId, Value>,
    /// Only grows: an operation keeps its id, and leaves by leaving the body that lists it.
    pub operations: PrimaryMap<OperationId, Operation>,
    /// Empty in a function that is only declared.
    pub body: Vec<OperationId>,
    pub facts: Facts,
}

impl Function {
    pub fn is_kernel(&self) -> bool {
        self.attributes.contains_key("kernel")
    }

    pub fn add_value(&mut self, name: impl Into<String>, kind: Type) -> ValueId {
        self.values.push(Value { name: name.into(), kind })
    }

    /// Makes an operation; the caller puts it in a body.
    pub fn add_operation(&mut self, action: Action, line: u32) -> OperationId {
        self.operations.push(Operation { action, line })
    }

    /// All the words of a value.
    pub fn whole(&self, value: ValueId) -> Part {
        Part { value, first: 0, words: self.values[value].words() }
    }

    /// Every operation in the order written, each loop before its body.
    pub fn walk(&self) -> impl Iterator<Item = (OperationId, &Action)> {
        self.walk_from(&self.body)
    }

    /// Like [`Self::walk`], over one body.
    pub fn walk_from<'a>(&'a self, body: &'a [OperationId]) -> impl Iterator<Item = (OperationId, &'a Action)> {
        let mut open = vec![body.iter()];
        std::iter::from_fn(move || {
            loop {
                let Some(&id) = open.last_mut()?.next() else {
                    open.pop();
                    continue;
                };
                let action = &self[id].action;
                if let Action::Loop(inner) = action {
                    open.push(inner.body.iter());
                }
                return Some((id, action));
            }
        })
    }

    /// For each operation, the loop whose body lists it.
    pub fn enclosing_loops(&self) -> SecondaryMap<OperationId, Option<OperationId>> {
        let mut enclosing = SecondaryMap::new();
        for (id, action) in self.walk() {
            if let Action::Loop(inner) = action {
                inner.body.iter().for_each(|&member| enclosing[member] = Some(id));
            }
        }
        enclosing
    }

    /// For each value, the operations that assign it or a part of it; a loop assigns its counter.
    pub fn assignments(&self) -> SecondaryMap<ValueId, Vec<OperationId>> {
        let mut assignments = SecondaryMap::<ValueId, Vec<OperationId>>::new();
        for (id, action) in self.walk() {
            if let Some(result) = action.result() {
                assignments[result.value].push(id);
            }
        }
        assignments
    }
}

impl Index<OperationId> for Function {
    type Output = Operation;

    fn index(&self, id: OperationId) -> &Operation {
        &self.operations[id]
    }
}

impl IndexMut<OperationId> for Function {
    fn index_mut(&mut self, id: OperationId) -> &mut Operation {
        &mut self.operations[id]
    }
}
