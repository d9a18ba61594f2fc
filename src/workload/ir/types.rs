//! The IR types of values and of functions' results.

use crate::kernel::Type;
use crate::target::Target;

/// How a function is used, which decides its signature.
#[derive(Clone, Copy, Default)]
pub struct FunctionUsage {
    pub is_called: bool,
    pub returns: bool,
}

impl FunctionUsage {
    pub fn return_type(self) -> &'static str {
        if self.returns { "i32" } else { "void" }
    }
}

pub fn type_name(kind: Type, target: &Target) -> String {
    match kind {
        Type::Words(words) => vector(words.into(), "i32"),
        Type::Pointer(space) => format!("ptr addrspace({})", space.addressing(&target.lowering).number),
    }
}

pub fn vector(count: usize, scalar: &str) -> String {
    if count == 1 { scalar.to_owned() } else { format!("<{count} x {scalar}>") }
}
