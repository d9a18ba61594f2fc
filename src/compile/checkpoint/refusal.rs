//! The errors of a run that cannot resume.

use crate::diagnostic::Diagnostic;

pub fn damaged(reason: &str) -> Diagnostic {
    refusal(&format!("it is damaged: {reason}"))
}

pub fn refusal(reason: &str) -> Diagnostic {
    Diagnostic::new(format!("cannot resume from the saved file: {reason}"))
        .help("make a new one with `--stop-after PHASE --save FILE`")
}
