//! Target-independent kernels: operations, calls, loop nests and symbolic addresses.
//!
//! A value is a variable of one or more 32-bit words in each thread. It may be assigned many times,
//! and one that a loop reads before assigning is carried from the iteration before. There are no
//! branches, and a loop runs at least once, so an operation dominates all that is written below it.

mod expression;
mod function;
mod operation;
#[cfg(test)]
mod tests;

use cranelift_entity::{PrimaryMap, entity_impl};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::target::{Addressing, Lowering};

pub use expression::*;
pub use function::*;
pub use operation::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

/// A kind of memory. Objects in different spaces never overlap, except `global` and `constant`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Space {
    /// Main memory.
    #[default]
    Global,
    /// A workgroup's memory: LDS on AMDGPU.
    Shared,
    /// Main memory that nothing writes.
    Constant,
    /// A thread's stack.
    Private,
}

impl Space {
    pub const ALL: [Self; 4] = [Self::Global, Self::Shared, Self::Constant, Self::Private];

    pub fn name(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::Shared => "shared",
            Self::Constant => "constant",
            Self::Private => "private",
        }
    }

    pub fn addressing(self, rules: &Lowering) -> Addressing {
        match self {
            Self::Global => rules.spaces.global,
            Self::Shared => rules.spaces.shared,
            Self::Constant => rules.spaces.constant,
            Self::Private => rules.spaces.private,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    pub name: String,
    pub space: Space,
    pub bytes: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub globals: PrimaryMap<GlobalId, Global>,
    /// In the order that a compiler would take them.
    pub functions: PrimaryMap<FunctionId, Function>,
}

impl Module {
    /// The space that `base`, used in `function`, points into.
    pub fn space(&self, function: &Function, base: Base) -> Space {
        match base {
            Base::Global(global) => self.globals[global].space,
            Base::Value(value) => function.values[value].space().unwrap_or_default(),
        }
    }

    pub fn base_name<'a>(&'a self, function: &'a Function, base: Base) -> &'a str {
        match base {
            Base::Global(global) => &self.globals[global].name,
            Base::Value(value) => &function.values[value].name,
        }
    }
}
