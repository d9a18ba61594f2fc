//! What `apply` gives.

use crate::diagnostic::{Diagnostic, Result};
use crate::lab::Application;
use crate::lab::source_lines::SourceLanguage;
use crate::program::{Directive, demangle};

/// A strategy in the forms that a compiler takes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AppliedStrategy {
    /// The input with the strategy's directives: LLVM IR if it has a compiler, else MIR.
    pub code: String,
    /// The same directives as lines of HIP C++.
    pub hip: String,
    /// Among them, what directives cannot express of the strategy.
    pub warnings: Vec<Diagnostic>,
}

impl AppliedStrategy {
    pub(crate) fn new(application: &Application) -> Result<Self> {
        let pieces: Vec<String> = application.functions.iter().map(|(name, list)| hip(name, list)).collect();
        Ok(Self { code: application.text()?, hip: pieces.join("\n"), warnings: application.input.warnings.clone() })
    }
}

fn hip(function: &str, directives: &[Directive]) -> String {
    let mut lines =
        vec![SourceLanguage::Hip.comment(&format!("{}: remove the hot loop's directives", demangle(function)))];
    if !directives.is_empty() {
        lines.push(
            SourceLanguage::Hip.comment("Put these at the end of the loop's block, then check with `schedlab explain`"),
        );
    }
    lines.extend(SourceLanguage::Hip.of_directives(directives));
    lines.join("\n") + "\n"
}
