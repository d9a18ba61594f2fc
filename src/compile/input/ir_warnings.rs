//! What IR shows of how it was made, and of what its launch will add.

use super::Opening;
use crate::diagnostic::Diagnostic;
use crate::ir::{EntityKind, IrFunction, IrModule};
use crate::program::short_name;

/// The backend compiles IR as it stands, so IR from before the optimiser gives code that no build has.
pub fn unoptimised(name: &str, module: &IrModule) -> Option<Diagnostic> {
    let is_unoptimised =
        |function: &&IrFunction| module.has_attribute(function, "optnone") || has_no_ssa_form(function);
    let function = short_name(&module.definitions().find(is_unoptimised)?.name);
    let message = format!("`{function}` in `{name}` looks unoptimised, so its code is not that of a real build");
    let help = "compile with -O3, to IR with `-S -emit-llvm`; the .bc of --save-temps is from before the optimiser";
    Some(Diagnostic::new(message).help(help).warning())
}

/// A front end keeps every variable in an `alloca`, and the optimiser's first act is to turn those into values.
fn has_no_ssa_form(function: &IrFunction) -> bool {
    // One scalar whose address escapes is common enough in optimised code.
    const FEWEST_SCALARS: usize = 2;
    if !function.text.contains("alloca") {
        return false;
    }
    let instructions = function.body().instructions;
    let count = |opcode: &str| instructions.iter().filter(|instruction| instruction.opcode == opcode).count();
    let allocas = instructions.iter().filter(|instruction| instruction.opcode == "alloca");
    let scalars = allocas.filter(|alloca| !alloca.first_type().starts_with(['[', '{', '%'])).count();
    // `?:` and `&&` give a front end's IR a few phis too.
    scalars >= FEWEST_SCALARS && scalars > 2 * count("phi")
}

/// LDS whose size the launch sets is an external array, which counts for nothing in the compiler's occupancy.
pub fn dynamic_lds(name: &str, module: &IrModule, opening: &Opening) -> Option<Diagnostic> {
    let mut globals = module.entities.iter().filter(|entity| entity.kind == EntityKind::Global);
    let is_used = |global: &str| module.definitions().any(|function| function.text.contains(&format!("@{global}")));
    let is_dynamic = |value: &str| value.starts_with("external") && value.contains("addrspace(3) global [0 x");
    if opening.lds_bytes.is_some() || !globals.any(|global| is_dynamic(global.value) && is_used(global.name)) {
        return None;
    }
    let message = format!("`{name}` takes the size of its LDS from the launch, so its occupancy may be lower");
    Some(Diagnostic::new(message).help("give that size with --lds-bytes").warning())
}
