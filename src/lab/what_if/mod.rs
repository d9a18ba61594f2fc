//! Another way to compile an input: by the user's compiler where that can be asked for it, else by the model.

mod ir_edits;
mod request;
mod retarget;
mod route;
mod written;

pub use self::ir_edits::{RegionDirectives, WhatIfEditor};
pub use self::request::{USUAL_SCHEDULER, WhatIf};
pub use self::retarget::{on_target, under_release};
pub use self::route::{WhatIfRoute, WhatIfRouter, beyond_compiler};
pub use self::written::WrittenStrategy;
use crate::compile::Input;
use crate::diagnostic::{Diagnostic, Result};

/// Assembly and code objects are past every scheduler, and have kept no directive.
pub fn refuse_final_code(input: &Input, command: &str) -> Result<()> {
    if !input.is_assembly() {
        return Ok(());
    }
    let message =
        format!("`{command}` works on scheduling, and `{}` is assembly, which is scheduled already", input.name);
    Err(Diagnostic::new(message).help("give the source, IR or MIR that it was made from; `run` estimates its cycles"))
}
