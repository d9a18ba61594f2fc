//! Another way to compile an input: by the user's compiler where that can be asked for it, else by the model.

mod ir_edits;
mod request;
mod retarget;
mod route;

pub use self::request::WhatIf;
pub use self::retarget::on_target;
pub use self::route::{WhatIfRoute, WhatIfRouter, beyond_compiler};
use crate::compile::{Compiled, Input};
use crate::diagnostic::{Diagnostic, Result};
use crate::reuse::Phase;
use crate::safety;
use crate::target::{Class, Target};

/// Assembly and code objects are past every scheduler, and have kept no directive.
pub fn refuse_final_code(input: &Input, command: &str) -> Result<()> {
    if !input.is_assembly() {
        return Ok(());
    }
    let message =
        format!("`{command}` works on scheduling, and `{}` is assembly, which is scheduled already", input.name);
    Err(Diagnostic::new(message).help("give the source, IR or MIR that it was made from; `run` estimates its cycles"))
}

/// Whether the safety check finds a fault in `changed` that the input as written lacks.
pub fn has_new_fault(target: &Target, as_written: &Compiled, changed: &Compiled) -> bool {
    // The compiler's own waits and nops follow any order. Only hand-written ones rely on the directives.
    if !as_written.input.instructions.values().any(|instruction| instruction.class() == Class::InlineAsm) {
        return false;
    }
    let faults = |compiled: &Compiled| safety::check(target, compiled.after(Phase::Waits));
    safety::first_new(&faults(as_written), &faults(changed)).is_some()
}
