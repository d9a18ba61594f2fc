//! Compiles the advice that is a pipeline or a flag.

use rayon::prelude::*;

use super::finding::{Cause, DirectiveFinding, TriedAdvice};
use crate::compile::{self, Compiled, Input, Options, Outcome, Unit};
use crate::diagnostic::{Diagnostic, ErrorKind, Result};
use crate::iglp::{Solver, Strategy};
use crate::lab::safety_record::why_unsafe;
use crate::lab::what_if::{WhatIf, WhatIfRoute, WhatIfRouter};
use crate::progress::{self, Progress};

/// Each trial compiles the whole module, so only the most costly findings get one.
const MOST_TRIALS: usize = 4;

/// `findings` are ranked already. A compile that fails leaves its advice untried, and adds a warning.
pub fn try_advice(
    input: &Input,
    options: &Options,
    outcome: &mut Outcome,
    findings: &mut [DirectiveFinding],
    progress: &dyn Progress,
) -> Result<()> {
    let mut trials = Vec::new();
    for finding in findings {
        let compiled = outcome.functions.iter().find(|compiled| compiled.name() == finding.function);
        let compiled = compiled.expect("a finding is of one of the outcome's functions");
        // Cycles are those of the hot loop, and a pipeline goes there too.
        let is_hot =
            compiled.input.hot_blocks().iter().any(|&block| compiled.input.blocks[block].number == finding.block);
        if compiled.is_by_compiler && is_hot && trials.len() < MOST_TRIALS {
            trials.extend(advised(finding)?.map(|advice| (finding, compiled, advice)));
        }
    }
    if trials.is_empty() {
        return Ok(());
    }
    crate::threads::start()?;
    progress.begin("trying advice", Some(trials.len() as u64));
    let options = Options { graphs: false, trace: false, timeline: false, ..options.clone() };
    let try_one = |(finding, before, advice): (&mut DirectiveFinding, &Compiled, AdvisedChange)| {
        progress::check(progress)?;
        if let Some(after) = compile_with(input, before, &advice.what_if, &options)? {
            if let Some(reason) = why_unsafe(&input.target, before, &after) {
                finding.notes.push(format!("do not use {}, which is unsafe: {reason}", advice.name));
                finding.pipeline = None;
                finding.pipeline_spec = None;
            }
            finding.tried = Some(TriedAdvice {
                change: advice.name.to_owned(),
                group_tally: after.hot_groups(&input.target).tally(),
                cycles_before: before.estimate.cycles,
                cycles: after.estimate.cycles,
                occupancy: after.occupancy,
            });
        }
        progress.advance(1);
        Ok(())
    };
    let results: Vec<Result<()>> = trials.into_par_iter().map(try_one).collect();
    for error in results.into_iter().filter_map(Result::err) {
        if error.kind() == ErrorKind::Cancelled {
            return Err(error);
        }
        outcome.warnings.push(Diagnostic::new(format!("a piece of advice could not be tried: {error}")).warning());
    }
    Ok(())
}

struct AdvisedChange {
    name: &'static str,
    what_if: WhatIf,
}

fn advised(finding: &DirectiveFinding) -> Result<Option<AdvisedChange>> {
    let (name, what_if) = match (&finding.pipeline_spec, finding.cause) {
        (Some(pipeline), _) => {
            ("that pipeline", WhatIf { strategy: Some(Strategy::of_pipeline(pipeline)?), ..WhatIf::default() })
        }
        (None, Cause::GreedyMiss) => ("the exact solver", WhatIf { solver: Solver::Exact, ..WhatIf::default() }),
        (None, Cause::UndonePostRa) => ("-enable-post-misched=0", WhatIf { post_ra: false, ..WhatIf::default() }),
        _ => return Ok(None),
    };
    Ok(Some(AdvisedChange { name, what_if }))
}

/// Absent where the compiler cannot be asked for it.
fn compile_with(input: &Input, before: &Compiled, what_if: &WhatIf, options: &Options) -> Result<Option<Compiled>> {
    let unit = Unit::from(before.input.clone());
    let WhatIfRoute::Recompiled(recompiled) = WhatIfRouter::new(input, [&unit], options).route(what_if)? else {
        return Ok(None);
    };
    let outcome = compile::run(&recompiled, &Options { solver: recompiled.solver, ..options.clone() })?;
    Ok(outcome.functions.into_iter().find(|compiled| compiled.name() == before.name() && compiled.is_by_compiler))
}
