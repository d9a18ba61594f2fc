//! From a kernel's operations to a target's instructions, by the patterns in the target's file.
//!
//! The result has the form that LLVM's pre-RA scheduler sees: virtual registers with subregisters, assigned
//! many times. Each statement stays where it was written. What lowering adds, such as address arithmetic
//! and constants, is computed once and outside every loop that does not change it.

mod address;
mod code;
mod lowerer;
mod memory;
mod operations;
mod placement;
mod select;
#[cfg(test)]
mod tests;

use crate::diagnostic::{Diagnostic, Result};
use crate::kernel::KernelModule;
use crate::program::Program;
use crate::target::{Opcodes, Target};

/// Lowers every function that has a body.
pub fn lower(module: &KernelModule, target: &Target) -> Result<Program> {
    let mut opcodes = Opcodes::new(target);
    let mut room = code::MAX_INSTRUCTIONS;
    let mut functions = Vec::new();
    for function in module.functions.values().filter(|function| !function.body.is_empty()) {
        let code = code::FunctionBuilder::new(target, &mut opcodes, room);
        let lowered = lowerer::Lowerer::new(module, function, code).run()?;
        room = room.saturating_sub(lowered.instructions.len());
        functions.push(lowered);
    }
    if functions.is_empty() {
        return Err(Diagnostic::new("no function of the workload has a body"));
    }
    Ok(Program { functions })
}
