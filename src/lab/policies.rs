//! Where a run's reuse policy gives another order than llc's does.

use crate::compile::{self, Compiled, Input, Options, Outcome};
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::carries_state;
use crate::reuse::Policy;

/// A warning for each function of `outcome` that [`Policy::Static`] would schedule differently.
pub fn differences_from_llc(input: &Input, options: &Options, outcome: &Outcome) -> Result<Vec<Diagnostic>> {
    if options.reuse == Policy::Static || !outcome.functions.iter().any(|compiled| carries_state(&compiled.input)) {
        return Ok(Vec::new());
    }
    let as_llc =
        compile::run(input, &Options { reuse: Policy::Static, verify: false, trace: false, ..options.clone() })?;
    let differs = |(ours, theirs): &(&Compiled, &Compiled)| {
        !ours.attempts.iter().map(|attempt| attempt.kept()).eq(theirs.attempts.iter().map(|attempt| attempt.kept()))
    };
    let warn = |(ours, theirs): (&Compiled, &Compiled)| {
        let (name, cycles) = (ours.name(), theirs.estimate.cycles);
        Diagnostic::new(format!(
            "llc's stale analysis results give `{name}` another order, at an estimated {cycles:.0} cycles"
        ))
        .help("`--reuse static` predicts llc, and `reentry` says who wrote those results")
        .warning()
    };
    Ok(outcome.functions.iter().zip(&as_llc.functions).filter(differs).map(warn).collect())
}
