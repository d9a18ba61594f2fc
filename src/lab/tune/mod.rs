//! Searches for the directives that give each hot loop its fewest cycles.
//!
//! `survey` finds the slots in which directives can go, `plan` finds good orders, and `search` turns those into
//! pipelines and improves them by prediction. `evaluate` has the user's compiler compile the best few, and
//! `admission` rules out what is unsafe, spills or loses a wave.

mod admission;
mod candidate;
mod evaluate;
mod function;
mod listing;
mod mutate;
mod options;
mod plan;
mod predict;
mod recompile;
mod result;
mod search;
mod slots;
mod source_caveats;
mod survey;
#[cfg(test)]
mod tests;

pub use self::admission::{Evaluation, Objection};
use self::function::FunctionTuner;
pub use self::options::TuneOptions;
use self::predict::Predictor;
use self::recompile::IrRecompiler;
pub use self::result::{FunctionTuning, Trial, TuneStop, Tuning};
pub use self::slots::{DirectiveSlot, KeptBarriers, SlotAnchor};
use crate::compile::{self, Input, Options, Unit};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::iglp::carries_state;
use crate::program::Function;
use crate::progress::Progress;
use crate::reuse::Store;
use crate::sim;
use crate::target::Family;

/// Tunes the functions in the input's order. Once cancelled, it gives the best so far.
pub fn tune(input: &Input, tune_options: &TuneOptions, progress: &dyn Progress) -> Result<Tuning> {
    crate::threads::start()?;
    let options = &tune_options.for_phases(input)?;
    let mut recompiler = editable_ir(input)?.map(|text| IrRecompiler::new(input, text));
    let mut store = Store::new(options.reuse);
    let mut warnings = input.warnings.clone();
    let units = input.units(options, &mut store, &mut warnings)?;
    let wanted = units.iter().filter(|unit| !unit.is_context).count();
    if tune_options.is_for_strategy_file && wanted > 1 {
        let message = format!("a strategy file serves one function, and `{}` has {wanted}", input.name);
        return Err(Diagnostic::new(message).help("choose one with --function"));
    }
    let mut tuned = Vec::new();
    for Unit { mut function, launch, is_context, .. } in units {
        if progress.is_cancelled() {
            break;
        }
        if !is_context {
            // One half of a ping-pong kernel alone would be tuned out of its phases.
            let waves = options.waves.max(sim::fewest_waves(&input.target, &function));
            let is_within_occupancy = options.is_within_occupancy || waves > options.waves;
            let options = &Options { waves, is_within_occupancy, ..options.clone() };
            let predictor = Predictor { target: &input.target, options, store: &store, launch };
            let tuner = FunctionTuner { predictor, options: tune_options, progress, recompiler: recompiler.as_ref() };
            let tuning = tuner.tune(&function, &mut warnings)?;
            if let Some(best) = &tuning.best {
                function = best.function.clone();
                if let Some(recompiler) = &mut recompiler {
                    recompiler.commit(&best.edits);
                }
            }
            tuned.push(tuning);
        }
        if tuned.len() < wanted && carries_state(&function) {
            leave_static_counts(input, options, function, recompiler.as_ref(), &mut store)?;
        }
    }
    let ir = recompiler.map(|recompiler| recompiler.committed_ir().text.to_string());
    Ok(Tuning { functions: tuned, ir, was_interrupted: progress.is_cancelled(), warnings })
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
        unit.allocated = Some(recompiler.allocated(&unit.function)?);
    }
    compile::function(&input.target, unit, options, store).map(drop)
}
