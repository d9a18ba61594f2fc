//! Compiles the source with the winners in it. The optimiser may make other IR of it than was tried.

use std::fs;

use super::files::{PatchedFile, contested_point, patched_files, settle_paste_points, unified_diff};
use crate::compile::{Input, Options, Unit};
use crate::compiler::temporary_file_error;
use crate::diagnostic::{Diagnostic, Result};
use crate::lab::IterationWork;
use crate::lab::tune::admission::{Evaluation, Requirements};
use crate::lab::tune::function::TunableFunction;
use crate::lab::tune::listing::{DirectiveEdits, TunableIr};
use crate::lab::tune::options::{TuneForm, TuneOptions};
use crate::lab::tune::recompile::IrRecompiler;
use crate::lab::tune::result::FunctionTuning;
use crate::lab::tune::runs::OtherRuns;
use crate::program::{Function, short_name};
use crate::reuse::Store;
use crate::target::Class;

/// The most by which another order changes the count of a loop's instructions. Beyond it, the loop is another.
const SAME_LOOP_GROWTH: f64 = 1.2;
const USE_IR: &str = "use --emit ir";

/// What the winners come to in the source.
pub enum SourceTrial {
    /// Neither lines nor a patch were asked for, the input is not source, or nothing beats it.
    NotMade,
    /// Each loop gains, and no other code loses. It has the unified diff, if a patch was asked for.
    Confirmed(Option<String>),
    /// The edit takes a person, as in a macro, so it was not tried.
    NotEditable(Diagnostic),
    /// The edit would do harm or no good.
    Refuted(Diagnostic),
}

/// `as_written` has no edit committed. Once confirmed, each tuned loop has its patched cycles.
pub fn try_in_source(
    as_written: &IrRecompiler,
    functions: &[TunableFunction],
    tuned: &mut [FunctionTuning],
    (options, phase_options): (&TuneOptions, &Options),
    warnings: &mut Vec<Diagnostic>,
) -> Result<SourceTrial> {
    if tuned.iter().flat_map(FunctionTuning::winners).next().is_none() {
        return Ok(SourceTrial::NotMade);
    }
    if let Some(best) = tuned.iter().flat_map(FunctionTuning::winners).find(|best| best.is_for_ir_only) {
        let message = format!("a slip could break hand-written code: {}", best.source_caveats.join("; "));
        return Ok(SourceTrial::Refuted(Diagnostic::new(message).help(USE_IR)));
    }
    let settled = settle_paste_points(tuned);
    if let Some(point) = contested_point(tuned) {
        let message = format!("two loops want other lines at {}", point.line());
        return Ok(SourceTrial::Refuted(Diagnostic::new(message).help("choose one with --function or --loop")));
    }
    let files = match settled.and_then(|()| patched_files(tuned)) {
        Ok(files) => files,
        Err(error) => return Ok(SourceTrial::NotEditable(error)),
    };
    match compare(as_written, &files, functions, tuned, (options, phase_options)) {
        Ok(cycles) => {
            for (tuning, cycles) in tuned.iter_mut().flat_map(|function| &mut function.loops).zip(cycles) {
                tuning.patched_cycles = Some(cycles);
                tuning.best.iter_mut().for_each(|best| best.source_caveats.clear());
            }
            let diff = (options.form == TuneForm::Patch).then(|| unified_diff(&files, warnings));
            Ok(SourceTrial::Confirmed(diff.transpose()?))
        }
        Err(error) if error.kind().is_environmental() => Err(error),
        Err(error) => Ok(SourceTrial::Refuted(error)),
    }
}

/// The patched cycles of each tuned loop, in order, or why the patch will not do.
fn compare(
    as_written: &IrRecompiler,
    files: &[PatchedFile],
    functions: &[TunableFunction],
    tuned: &[FunctionTuning],
    (options, phase_options): (&TuneOptions, &Options),
) -> Result<Vec<f64>> {
    let input = compile(as_written.input, files)?;
    let ir = TunableIr::new(input.ir().and_then(|ir| ir.text.as_ref()).expect("source is compiled to IR as text"));
    let mut patched = IrRecompiler::new(&input, &ir);
    for (tuning, best) in
        tuned.iter().flat_map(|function| &function.loops).filter_map(|it| Some((it, it.best.as_ref()?)))
    {
        let attributes = best.proposal.edits(&tuning.before.code.name).attributes;
        patched.commit(&DirectiveEdits { attributes, ..DirectiveEdits::default() });
    }

    let others = other_changed_functions(as_written, &patched, functions, phase_options);
    let (target, store) = (as_written.target(), Store::default());
    let with_accesses = as_written.has_hand_written_code();
    let mut tunings = tuned.iter();
    let mut cycles = Vec::new();
    for function in functions.iter().chain(&others) {
        let predictor = function.predictor(target, &store);
        let tuning = function.is_wanted.then(|| tunings.next()).flatten();
        for (position, original) in function.loops.iter().enumerate() {
            let mut before = as_written.evaluate(original, &DirectiveEdits::default(), predictor, with_accesses)?;
            OtherRuns::new(target, &before, &[], position).measure(target, &mut before);
            let after = patched.evaluate_again(&before, &[], predictor)?;
            let own = tuning.and_then(|tuning| tuning.loops.get(position));
            let hottest = tuning.and_then(|tuning| tuning.loops[0].best.as_ref());
            let attributes = hottest.map_or(&[][..], |best| &best.proposal.attributes);
            let requirements = Requirements::new(&before, options).with(attributes);
            refuse_loss(&requirements, &after, own.is_some_and(|own| own.best.is_some()))?;
            cycles.extend(own.map(|_| after.estimate.cycles));
        }
    }
    Ok(cycles)
}

/// The lines of a template or a helper reach every function that has it, and not only those that were chosen.
fn other_changed_functions(
    as_written: &IrRecompiler,
    patched: &IrRecompiler,
    chosen: &[TunableFunction],
    options: &Options,
) -> Vec<TunableFunction> {
    let outline = |function: &Function| -> Vec<_> {
        function.instructions.values().map(|found| (found.opcode.name.clone(), found.directive())).collect()
    };
    let has_changed = |function: &&Function| {
        let now = patched.functions().iter().find(|other| other.name == function.name);
        now.is_some_and(|now| outline(now) != outline(function))
    };
    let is_other = |function: &&Function| chosen.iter().all(|known| known.loops[0].name != function.name);
    let in_same_run = |function: &Function| {
        let mut unit = Unit { is_context: true, ..Unit::from(function.clone()) };
        unit.function.attributes.conditions = chosen[0].loops[0].attributes.conditions;
        unit.function.attributes.conditions.workgroup_waves = None;
        TunableFunction::new(as_written.target(), unit, options, true)
    };
    as_written.functions().iter().filter(is_other).filter(has_changed).map(in_same_run).collect()
}

fn refuse_loss(requirements: &Requirements, after: &Evaluation, must_gain: bool) -> Result<()> {
    let before = requirements.before;
    let [old, new] = [before, after].map(|evaluation| evaluation.estimate.cycles);
    let fix_unrolling = "fix the loop's unrolling with `#pragma unroll N` or `#pragma nounroll`, and tune again";
    let (outcome, help) = if !does_same_work(&before.code, &after.code) {
        ("has its loop unrolled in another way".to_owned(), fix_unrolling)
    } else if new > old || new == old && must_gain {
        let outcome = format!("takes an estimated {new:.0} cycles, from {old:.0}");
        (outcome, if must_gain { fix_unrolling } else { "give the tuned kernel a copy of the code that they share" })
    } else if let Some(objection) = requirements.objection(after) {
        (format!("is ruled out: {objection}"), USE_IR)
    } else {
        return Ok(());
    };
    Err(Diagnostic::new(format!("in the edited source, `{}` {outcome}", short_name(&before.code.name))).help(help))
}

/// New lines make a loop's body larger, so the compiler may unroll it less.
fn does_same_work(one: &Function, other: &Function) -> bool {
    let multiply_adds = [one, other].map(|code| IterationWork::of(code).multiply_adds);
    if multiply_adds != [0, 0] {
        return multiply_adds[0] == multiply_adds[1];
    }
    let [one, other] = [one, other].map(|code| {
        let members = code.hot_blocks().into_iter().flat_map(|block| code.emitted(block));
        members.filter(|&id| code[id].class() != Class::Wait).count() as f64
    });
    one.max(other) <= SAME_LOOP_GROWTH * one.min(other)
}

/// clang reads each patched file in place of the user's, so that includes are found as before.
fn compile(input: &Input, files: &[PatchedFile]) -> Result<Input> {
    let folder = tempfile::tempdir().map_err(|error| temporary_file_error(&error))?;
    let mut opening = input.opening.clone();
    for (number, file) in files.iter().enumerate() {
        let copy = folder.path().join(number.to_string());
        fs::write(&copy, &file.new).map_err(|error| temporary_file_error(&error))?;
        let mapping = format!("{};{}", file.path.display(), copy.display());
        opening.clang_flags.extend(["-Xclang", "-remap-file", "-Xclang", &mapping].map(str::to_owned));
    }
    Input::open(&input.name, &opening).map_err(|error| {
        Diagnostic::new(format!("the edited source does not compile: {error}")).of_kind(error.kind()).help(USE_IR)
    })
}
