//! Globals and functions.

use cranelift_entity::PrimaryMap;

use super::function::KernelFunction;
use super::ids::{FunctionId, GlobalId};
use super::operation::PointerBase;
use super::space::Space;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    pub name: String,
    pub space: Space,
    pub bytes: u32,
}

#[derive(Clone, Debug, Default)]
pub struct KernelModule {
    pub globals: PrimaryMap<GlobalId, Global>,
    /// In the order that a compiler would take them.
    pub functions: PrimaryMap<FunctionId, KernelFunction>,
}

impl KernelModule {
    /// The space that `base`, used in `function`, points into.
    pub fn space(&self, function: &KernelFunction, base: PointerBase) -> Space {
        match base {
            PointerBase::Global(global) => self.globals[global].space,
            PointerBase::Value(value) => function.values[value].space().expect("a base is a pointer"),
        }
    }

    pub fn base_name<'a>(&'a self, function: &'a KernelFunction, base: PointerBase) -> &'a str {
        match base {
            PointerBase::Global(global) => &self.globals[global].name,
            PointerBase::Value(value) => &function.values[value].name,
        }
    }
}
