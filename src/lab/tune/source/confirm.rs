//! A unified diff that puts the winners in the source, confirmed by compiling the patched source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use similar::TextDiff;

use super::paste_point::PastePoint;
use super::patch::SourceEditor;
use crate::compile::Input;
use crate::diagnostic::{Diagnostic, ErrorKind, Result};
use crate::ir::SourcePosition;
use crate::lab::source_lines::SourceLanguage;
use crate::lab::tune::admission::Requirements;
use crate::lab::tune::function::TunableFunction;
use crate::lab::tune::listing::{DirectiveEdits, TunableIr};
use crate::lab::tune::options::TuneOptions;
use crate::lab::tune::recompile::IrRecompiler;
use crate::lab::tune::result::FunctionTuning;
use crate::lab::tune::runs::OtherRuns;
use crate::program::short_name;
use crate::reuse::Store;

/// A file of the source, before and after.
struct PatchedFile {
    path: PathBuf,
    old: String,
    new: String,
}

/// Absent where nothing beats the input. `as_written` has no edit committed. Each tuned loop gets its patched cycles.
pub fn confirmed_patch(
    as_written: &IrRecompiler,
    functions: &[TunableFunction],
    tuned: &mut [FunctionTuning],
    options: &TuneOptions,
) -> Result<Option<String>> {
    let files = patched_files(tuned)?;
    if files.is_empty() {
        return Ok(None);
    }
    let folder = tempfile::tempdir().map_err(|error| io_error("cannot make a temporary folder", &error))?;
    let input = compile(as_written.input, &files, folder.path())?;
    let ir = TunableIr::new(input.ir().and_then(|ir| ir.text.as_ref()).expect("source is compiled to IR as text"));
    let patched = IrRecompiler::new(&input, &ir);

    // The lines of a template or a helper reach every function that has it, and not only those that were tuned.
    let (target, store) = (as_written.target(), Store::default());
    let mut tunings = tuned.iter_mut();
    for function in functions {
        let predictor = function.predictor(target, &store);
        let mut tuning = function.is_wanted.then(|| tunings.next()).flatten();
        for (position, original) in function.loops.iter().enumerate() {
            let with_accesses = as_written.has_hand_written_code();
            let mut before = as_written.evaluate(original, &DirectiveEdits::default(), predictor, with_accesses)?;
            OtherRuns::new(target, &before, &[], position).measure(target, &mut before);
            let after = patched.evaluate_again(&before, &[], predictor)?;
            let own = tuning.as_mut().and_then(|tuning| tuning.loops.get_mut(position));
            let name = short_name(&original.name);
            if let Some(objection) = Requirements::new(&before, options).objection(&after) {
                return Err(refusal(&format!("with it, `{name}` is ruled out: {objection}")));
            }
            let [old, new] = [&before, &after].map(|evaluation| evaluation.estimate.cycles);
            if new > old || new == old && own.as_ref().is_some_and(|own| own.best.is_some()) {
                return Err(refusal(&format!("with it, `{name}` takes an estimated {new:.0} cycles, from {old:.0}")));
            }
            if let Some(own) = own {
                own.patched_cycles = Some(new);
            }
        }
    }
    Ok(Some(files.iter().map(unified_diff).collect::<Result<String>>()?))
}

fn patched_files(tuned: &[FunctionTuning]) -> Result<Vec<PatchedFile>> {
    let mut removed = BTreeSet::<&SourcePosition>::new();
    let mut added = BTreeMap::<&PastePoint, Vec<String>>::new();
    let unplaced = || refusal("a directive has no line in the source");
    for best in tuned.iter().flat_map(FunctionTuning::winners) {
        if best.is_for_ir_only {
            return Err(refusal(&best.source_caveats.join("; ")));
        }
        removed.extend(best.proposal.layout.old_lines.as_ref().ok_or_else(unplaced)?);
        for (slot, pipeline) in best.proposal.filled_slots() {
            let point = slot.paste_point().ok_or_else(unplaced)?;
            let lines = SourceLanguage::Hip.lines(pipeline, slot.ends_region);
            if *added.entry(point).or_insert_with(|| lines.clone()) != lines {
                let message = format!("no patch is written: two loops want other lines at {}", point.line());
                return Err(Diagnostic::new(message).help("choose one with --function or --loop"));
            }
        }
    }
    let positions = removed.iter().copied().chain(added.keys().map(|point| &point.position));
    let patch = |path: PathBuf| {
        let old = fs::read_to_string(&path)
            .map_err(|error| io_error(&format!("cannot read `{}`", path.display()), &error))?;
        let refuse = |at: &SourcePosition, why: &str| refusal(&format!("at {}:{}, {why}", at.file, at.line));
        let mut editor = SourceEditor::new(&old);
        for at in removed.iter().filter(|at| at.path() == path) {
            editor.remove_directive(at.line, at.column).map_err(|why| refuse(at, why))?;
        }
        for (PastePoint { position: at, is_loop_end }, lines) in
            added.iter().filter(|(point, _)| point.position.path() == path)
        {
            let inserted = match is_loop_end {
                true => editor.insert_at_loop_end(at.line, at.column, lines),
                false => editor.insert_above(at.line, lines),
            };
            inserted.map_err(|why| refuse(at, why))?;
        }
        let new = editor.finish();
        Ok(PatchedFile { path, old, new })
    };
    positions.map(SourcePosition::path).collect::<BTreeSet<_>>().into_iter().map(patch).collect()
}

/// clang reads each patched file in place of the user's, so that includes are found as before.
fn compile(input: &Input, files: &[PatchedFile], folder: &Path) -> Result<Input> {
    let mut opening = input.opening.clone();
    for (number, file) in files.iter().enumerate() {
        let copy = folder.join(number.to_string());
        fs::write(&copy, &file.new).map_err(|error| io_error("cannot write a temporary file", &error))?;
        let mapping = format!("{};{}", file.path.display(), copy.display());
        opening.clang_flags.extend(["-Xclang", "-remap-file", "-Xclang", &mapping].map(str::to_owned));
    }
    Input::open(&input.name, &opening)
        .map_err(|error| refusal(&format!("the patched source does not compile: {error}")).of_kind(error.kind()))
}

/// As `git apply` and `patch -p1` read it in the working folder.
fn unified_diff(file: &PatchedFile) -> Result<String> {
    let here = std::env::current_dir().map_err(|error| io_error("cannot find the working folder", &error))?;
    let name = |side: &str| match file.path.strip_prefix(&here) {
        // The tab ends a name that has blanks.
        Ok(relative) => format!("{}\t", Path::new(side).join(relative.components().as_path()).display()),
        Err(_) => format!("{}\t", file.path.display()),
    };
    Ok(TextDiff::from_lines(&file.old, &file.new).unified_diff().header(&name("a"), &name("b")).to_string())
}

fn refusal(why: &str) -> Diagnostic {
    Diagnostic::new(format!("no patch is written: {why}")).help("use --emit hip, or --emit ir")
}

fn io_error(what: &str, error: &std::io::Error) -> Diagnostic {
    Diagnostic::new(format!("{what}: {error}")).of_kind(ErrorKind::Io)
}
