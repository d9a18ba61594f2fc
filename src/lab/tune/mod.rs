//! Searches for the directives that give each loop that matters its fewest cycles.
//!
//! `survey` finds the slots in which directives can go, `plan` finds good orders, and `search` turns those into
//! pipelines and improves them by prediction. `trials` has the user's compiler compile the best few, `admission` rules
//! out what is unsafe, spills, loses a wave or is slower in another run, and `choice` picks the winner.

mod admission;
mod attributes;
mod choice;
mod function;
mod listing;
mod loop_tuner;
mod options;
mod plan;
mod predict;
mod proposal;
mod recompile;
mod result;
mod runs;
mod search;
mod slots;
mod source;
mod stock;
mod survey;
#[cfg(test)]
mod tests;
mod trials;

pub use self::admission::{Evaluation, Objection};
pub use self::attributes::{AttributeKind, AttributeSetting};
pub use self::choice::MODEL_ERROR;
use self::function::{FunctionTuner, TunableFunction};
use self::listing::TunableIr;
pub use self::options::{TuneForm, TuneOptions};
pub use self::proposal::{Proposal, ProposalKind};
use self::recompile::IrRecompiler;
pub use self::result::{BestCandidate, FunctionTuning, LoopTuning, Trial, TuneStop, Tuning, Verdict};
pub use self::runs::OtherRun;
pub use self::slots::{DirectiveSlot, KeptBarriers, SlotAnchor};
pub use self::source::SourceTrial;
use crate::compile::{self, Input, Options, Unit};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::iglp::carries_state;
use crate::program::Function;
use crate::progress::Progress;
use crate::reuse::Store;
use crate::target::Family;

/// Tunes the functions in the input's order. Once cancelled, it gives the best so far.
pub fn tune(input: &Input, tune_options: &TuneOptions, progress: &dyn Progress) -> Result<Tuning> {
    crate::threads::start()?;
    let options = &tune_options.for_phases(input)?;
    let ir = editable_ir(input)?.map(TunableIr::new);
    tune_options.refuse_misfit(input, ir.is_some())?;
    let mut recompiler = ir.as_ref().map(|ir| IrRecompiler::new(input, ir));
    let mut store = Store::new(options.reuse);
    let mut warnings = input.warnings.clone();
    let units = input.units(options, &mut store, &mut warnings)?;
    let wanted = units.iter().filter(|unit| !unit.is_context).count();
    if tune_options.is_for_strategy_file && wanted > 1 {
        let message = format!("a strategy file serves one function, and `{}` has {wanted}", input.name);
        return Err(Diagnostic::new(message).help("choose one with --function"));
    }
    // A strategy file, which is all that an input without IR can have, reaches only the hot loop.
    let has_all_loops = ir.is_some() && !tune_options.is_for_strategy_file;
    let functions: Vec<TunableFunction> =
        units.into_iter().map(|unit| TunableFunction::new(&input.target, unit, options, has_all_loops)).collect();

    let mut tuned = Vec::new();
    let mut carriers = Vec::new();
    for function in &functions {
        if progress.is_cancelled() || tuned.len() == wanted {
            break;
        }
        let mut tuner = FunctionTuner {
            input,
            options: tune_options,
            store: &store,
            carriers: &carriers,
            progress,
            recompiler: &mut recompiler,
        };
        let tuning = function.is_wanted.then(|| tuner.tune(function, &mut warnings)).transpose()?;
        if tuned.len() + usize::from(function.is_wanted) < wanted {
            let result = tuner.result(function, tuning.as_ref())?;
            if carries_state(&result) {
                carriers.push(result.name.clone());
                leave_static_counts(input, options, result, recompiler.as_ref(), &mut store)?;
            }
        }
        tuned.extend(tuning);
    }
    let source_trial = match &ir {
        Some(ir) if input.is_source() && tune_options.form != TuneForm::Ir => {
            let as_written = IrRecompiler::new(input, ir);
            source::try_in_source(&as_written, &functions, &mut tuned, (tune_options, options), &mut warnings)?
        }
        _ => SourceTrial::NotMade,
    };
    // Without a patch, the command fails with the same words.
    if let (SourceTrial::Refuted(why), TuneForm::Lines) = (&source_trial, tune_options.form) {
        warnings.push(why.clone().warning());
    }
    Ok(Tuning {
        functions: tuned,
        ir: recompiler.as_ref().map(|recompiler| recompiler.committed_ir().text.to_string()),
        assembly: recompiler.as_ref().map(IrRecompiler::committed_assembly).transpose()?,
        source_trial,
        was_interrupted: progress.is_cancelled(),
        warnings,
    })
}

/// Whether [`Tuning::ir`] will be there.
pub fn writes_ir(input: &Input) -> Result<bool> {
    Ok(editable_ir(input)?.is_some())
}

/// Only AMDGPU has directives. IR for another target is tuned as its MIR would be.
fn editable_ir(input: &Input) -> Result<Option<&Source>> {
    if input.is_assembly() {
        let message = format!("`{}` is final code, which no scheduler will see again", input.name);
        return Err(Diagnostic::new(message).help("give `tune` the kernel's source or IR"));
    }
    let Some(compiled) = input.ir().filter(|_| input.target.family == Family::Amdgpu) else { return Ok(None) };
    if compiled.text.is_none() {
        let message = format!("`{}` is bitcode, and `tune` edits the text of IR", input.name);
        return Err(Diagnostic::new(message).help("convert it with `llvm-dis`"));
    }
    Ok(compiled.text.as_ref())
}

/// Takes a function through the phases, so that the next finds in `store` what LLVM's statics would hold.
fn leave_static_counts(
    input: &Input,
    options: &Options,
    function: Function,
    recompiler: Option<&IrRecompiler>,
    store: &mut Store,
) -> Result<()> {
    let mut unit = Unit::from(function);
    if let Some(recompiler) = recompiler {
        unit.allocated = Some(recompiler.allocated(&unit.function, &listing::DirectiveEdits::default())?);
    }
    compile::function(&input.target, unit, options, store).map(drop)
}
