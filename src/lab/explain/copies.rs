//! Folds the findings of one source line, which unrolling and inlining have copied, into one.

use std::cmp::Reverse;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::context::FunctionContext;
use super::finding::{CitedInstruction, DirectiveFinding};
use super::wording::spell_directive;
use crate::ir::SourcePosition;
use crate::program::Directive;

/// The copy in the deepest loop stands for the others.
pub fn fold(context: &FunctionContext<'_>, mut findings: Vec<DirectiveFinding>) -> Vec<DirectiveFinding> {
    findings.sort_by_key(|found| Reverse(found.loop_depth));
    // Copies from one loop may differ in their counts, as the first and the last often do. All of one macro's
    // instructions have one position, so their names count too.
    let findings = fold_by(findings, |finding| {
        let describe = |cited| Some((name(context, cited), written_at(context, cited)?));
        finding.instructions.iter().map(describe).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
    });
    // A helper's line serves many callers, and without debug information no line is known. Then the words must agree.
    fold_by(findings, |finding| {
        let describe = |cited| (name(context, cited), written_at(context, cited).and_then(|mut all| all.pop()));
        Some((finding.title.clone(), finding.instructions.iter().map(describe).collect::<Vec<_>>()))
    })
}

/// Folds the findings of one cause and severity whose keys are present and equal.
fn fold_by<Key: Eq + Hash>(
    findings: Vec<DirectiveFinding>,
    key: impl Fn(&DirectiveFinding) -> Option<Key>,
) -> Vec<DirectiveFinding> {
    let mut folded: Vec<DirectiveFinding> = Vec::new();
    let mut known = FxHashMap::default();
    for finding in findings {
        let key = key(&finding).map(|key| (finding.cause, finding.severity, key));
        let position = key.map_or(folded.len(), |key| *known.entry(key).or_insert(folded.len()));
        let Some(first) = folded.get_mut(position) else {
            folded.push(finding);
            continue;
        };
        first.affected += finding.affected;
        first.copies.push(finding.block_name);
        first.copies.extend(finding.copies);
        for own in &mut first.advice {
            if let Some(same) =
                finding.advice.iter().find(|other| other.text == own.text && other.pipeline == own.pipeline)
            {
                own.extend_to(same);
            }
        }
    }
    folded
}

/// What allocation added is written nowhere.
fn written_at(context: &FunctionContext<'_>, cited: &CitedInstruction) -> Option<Vec<SourcePosition>> {
    if cited.phase == context.first_phase() { context.written_at(cited.id) } else { Some(Vec::new()) }
}

/// A group goes by its mask alone, since an unrolled loop may compute its size and its sync id.
fn name(context: &FunctionContext<'_>, cited: &CitedInstruction) -> String {
    let is_added = cited.phase != context.first_phase();
    let function = if is_added { context.compiled.after(cited.phase) } else { context.function };
    match function[cited.id].directive() {
        Some(Directive::Group { mask, .. }) => format!("{mask:#x}"),
        Some(directive) => spell_directive(directive),
        None => function[cited.id].opcode.name.clone(),
    }
}
