//! The files of the source with the winners in them, and their unified diff.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use similar::TextDiff;

use super::paste_point::PastePoint;
use super::patch::SourceEditor;
use crate::diagnostic::{Diagnostic, ErrorKind, Result};
use crate::ir::SourcePosition;
use crate::lab::source_lines::SourceLanguage;
use crate::lab::tune::result::FunctionTuning;

/// A file of the source, before and after.
pub struct PatchedFile {
    pub path: PathBuf,
    old: String,
    pub new: String,
}

/// Moves each paste point from where the line tables put it to where a statement may go.
pub fn settle_paste_points(tuned: &mut [FunctionTuning]) -> Result<()> {
    let winners = tuned.iter_mut().flat_map(|function| &mut function.loops).filter_map(|tuning| tuning.best.as_mut());
    for slot in winners.flat_map(|best| best.proposal.filled_slots_mut()) {
        let point = slot.place.as_mut().and_then(|place| place.paste_point.as_mut());
        let PastePoint { position: at, is_loop_end } = point.ok_or_else(unplaced)?;
        let text = read(&at.path())?;
        let editor = SourceEditor::new(&text);
        let settled = match is_loop_end {
            true => editor.closing_brace(at.line, at.column),
            false => editor.statement_start(at.line).map(|line| (line, 1)),
        };
        (at.line, at.column) = settled.map_err(|why| refusal_at(at, why))?;
    }
    Ok(())
}

/// Two loops may come from one place, as those of a template's instances do.
pub fn contested_point(tuned: &[FunctionTuning]) -> Option<&PastePoint> {
    let mut wanted = BTreeMap::new();
    let slots = tuned.iter().flat_map(FunctionTuning::winners).flat_map(|best| best.proposal.filled_slots());
    let mut requests = slots.filter_map(|(slot, pipeline)| Some((slot.paste_point()?, (pipeline, slot.ends_region))));
    requests.find(|&(point, request)| *wanted.entry(point).or_insert(request) != request).map(|(point, _)| point)
}

/// Takes winners whose paste points are settled and not contested.
pub fn patched_files(tuned: &[FunctionTuning]) -> Result<Vec<PatchedFile>> {
    let mut removed = BTreeSet::<&SourcePosition>::new();
    let mut added = BTreeMap::<&PastePoint, Vec<String>>::new();
    for best in tuned.iter().flat_map(FunctionTuning::winners) {
        removed.extend(best.proposal.layout.old_lines.as_ref().ok_or_else(unplaced)?);
        for (slot, pipeline) in best.proposal.filled_slots() {
            added.insert(
                slot.paste_point().ok_or_else(unplaced)?,
                SourceLanguage::Hip.lines(pipeline, slot.ends_region),
            );
        }
    }
    let positions = removed.iter().copied().chain(added.keys().map(|point| &point.position));
    let patch = |path: PathBuf| {
        let old = read(&path)?;
        let mut editor = SourceEditor::new(&old);
        for at in removed.iter().filter(|at| at.path() == path) {
            editor.remove_directive(at.line, at.column).map_err(|why| refusal_at(at, why))?;
        }
        for (PastePoint { position: at, is_loop_end }, lines) in
            added.iter().filter(|(point, _)| point.position.path() == path)
        {
            let inserted = match is_loop_end {
                true => editor.insert_at_loop_end(at.line, at.column, lines),
                false => editor.insert_above(at.line, lines),
            };
            inserted.map_err(|why| refusal_at(at, why))?;
        }
        let new = editor.finish();
        Ok(PatchedFile { path, old, new })
    };
    positions.map(SourcePosition::path).collect::<BTreeSet<_>>().into_iter().map(patch).collect()
}

/// As `git apply` and `patch -p1` read it: in the working folder or, with a warning, the nearest that has all files.
pub fn unified_diff(files: &[PatchedFile], warnings: &mut Vec<Diagnostic>) -> Result<String> {
    let resolved = |path: &Path| {
        fs::canonicalize(path).map_err(|error| io_error(&format!("cannot find `{}`", path.display()), &error))
    };
    let paths = files.iter().map(|file| resolved(&file.path)).collect::<Result<Vec<_>>>()?;
    let here = resolved(Path::new("."))?;
    let base = here.ancestors().find(|folder| paths.iter().all(|path| path.starts_with(folder)));
    let base = base.ok_or_else(|| Diagnostic::new("no folder holds all the files to patch"))?;
    if base != here {
        let message = "the patch changes a file outside the working folder";
        warnings.push(Diagnostic::new(message).help(format!("apply it in `{}`", base.display())).warning());
    }
    let diff = |(file, path): (&PatchedFile, &PathBuf)| {
        let relative = path.strip_prefix(base).expect("the base holds every file");
        // The tab ends a name that has blanks.
        let [old_name, new_name] = ["a", "b"].map(|side| format!("{}\t", Path::new(side).join(relative).display()));
        TextDiff::from_lines(&file.old, &file.new).unified_diff().header(&old_name, &new_name).to_string()
    };
    Ok(files.iter().zip(&paths).map(diff).collect())
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).map_err(|error| io_error(&format!("cannot read `{}`", path.display()), &error))
}

fn unplaced() -> Diagnostic {
    Diagnostic::new("a directive has no line in the source")
}

fn refusal_at(at: &SourcePosition, why: &str) -> Diagnostic {
    Diagnostic::new(format!("at {}:{}, {why}", at.file, at.line))
}

fn io_error(what: &str, error: &std::io::Error) -> Diagnostic {
    Diagnostic::new(format!("{what}: {error}")).of_kind(ErrorKind::Io)
}
