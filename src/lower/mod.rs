//! From a kernel's operations to a target's instructions, by the patterns in the target's file.
//!
//! The result has the form that LLVM's pre-RA scheduler sees: virtual registers with subregisters, assigned
//! many times. Each statement stays where it was written. What lowering adds, such as address arithmetic
//! and constants, is computed once and outside every loop that does not change it.

mod address;
mod code;
mod lowerer;
mod memory;
mod nodes;
mod operations;
mod placement;
mod select;
#[cfg(test)]
mod tests;

pub use self::code::{Symbol, Symbols};
pub use self::nodes::{NodeLowerer, NodeRequest};
pub use self::placement::keeps_sums_in_data;
use crate::diagnostic::{Diagnostic, Result};
use crate::kernel::KernelModule;
use crate::program::{Function, Program};
use crate::target::{Opcodes, Target};

/// Lowers every function that has a body.
pub fn lower(module: &KernelModule, target: &Target) -> Result<Program> {
    let functions = lower_with_symbols(module, target)?.into_iter().map(|(function, _)| function);
    Ok(Program { functions: functions.collect() })
}

/// The same functions, each with the symbols that its operands name.
pub fn lower_with_symbols(module: &KernelModule, target: &Target) -> Result<Vec<(Function, Symbols)>> {
    let mut opcodes = Opcodes::new(target);
    let mut room = code::MAX_INSTRUCTIONS;
    let mut functions = Vec::new();
    for function in module.functions.values().filter(|function| !function.body.is_empty()) {
        let code = code::FunctionBuilder::new(target, &mut opcodes, room);
        let (lowered, symbols) = lowerer::Lowerer::new(module, function, code).run()?;
        room = room.saturating_sub(lowered.instructions.len());
        functions.push((lowered, symbols));
    }
    if functions.is_empty() {
        return Err(Diagnostic::new("no function of the workload has a body"));
    }
    Ok(functions)
}
