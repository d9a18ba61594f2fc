//! Where a run's reuse policy gives another order than LLVM's does.

use crate::compile::{self, Compiled, Input, Options, Outcome};
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::carries_state;
use crate::program::short_name;
use crate::reuse::Policy;

/// Warns of each function of `outcome` that [`Policy::Static`] would schedule differently.
///
/// The model is held to the compiler under that policy alone, so its mispredictions replace those in `outcome`.
pub fn note_stale_analyses(input: &Input, options: &Options, outcome: &mut Outcome) -> Result<()> {
    if options.reuse == Policy::Static || !outcome.functions.iter().any(|compiled| carries_state(&compiled.input)) {
        return Ok(());
    }
    let as_llvm = Options { reuse: Policy::Static, verify: false, trace: false, ..options.clone() };
    for (ours, theirs) in outcome.functions.iter_mut().zip(compile::run(input, &as_llvm)?.functions) {
        if !carries_state(&ours.input) {
            continue;
        }
        if !ours.attempts.iter().map(|attempt| attempt.kept()).eq(theirs.attempts.iter().map(|attempt| attempt.kept()))
        {
            outcome.warnings.push(stale_warning(ours, &theirs));
        }
        outcome.warnings.extend(compile::misprediction_warning(&theirs));
        ours.mispredicted = theirs.mispredicted;
    }
    Ok(())
}

fn stale_warning(ours: &Compiled, theirs: &Compiled) -> Diagnostic {
    let name = short_name(ours.name());
    if ours.is_by_compiler {
        return Diagnostic::new(format!("the compiler's stale analysis results have changed the order of `{name}`"))
            .help("`--reuse cached` predicts the order without them, and `reentry` says who wrote them")
            .warning();
    }
    let cycles = theirs.estimate.cycles;
    Diagnostic::new(format!(
        "llc's stale analysis results give `{name}` another order, at an estimated {cycles:.0} cycles"
    ))
    .help("`--reuse static` predicts llc, and `reentry` says who wrote those results")
    .warning()
}
