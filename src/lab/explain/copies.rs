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
    // Copies from one loop may differ in their counts, as the first and the last often do.
    let findings = fold_by(findings, |finding| {
        let positions: Option<Vec<_>> = finding.instructions.iter().map(|cited| written_at(context, cited)).collect();
        positions.filter(|positions| !positions.is_empty())
    });
    // A helper's line serves many callers, and without debug information no line is known. Then the words must agree.
    fold_by(findings, |finding| {
        let describe = |cited: &CitedInstruction| {
            let is_added = cited.phase != context.first_phase();
            let instruction =
                &(if is_added { context.compiled.after(cited.phase) } else { context.function })[cited.id];
            let name = instruction.directive().map_or_else(|| instruction.opcode.name.clone(), without_sync_id);
            (name, written_at(context, cited).and_then(|mut positions| positions.pop()))
        };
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

/// An unrolled loop often counts its sync ids up.
fn without_sync_id(directive: Directive) -> String {
    spell_directive(match directive {
        Directive::Group { mask, size, .. } => Directive::Group { mask, size, sync: 0 },
        other => other,
    })
}
