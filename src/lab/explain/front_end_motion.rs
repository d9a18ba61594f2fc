//! Instructions that the source has above the groups, and the IR below them.
//!
//! clang's own passes sink a value towards its use, across a loop of directives that is not yet unrolled.

use super::advice::{Advice, Change};
use super::code_motion::{LaidOut, layout, place};
use super::context::RegionContext;
use super::finding::{Cause, DirectiveFinding};
use super::wording::counted;
use crate::compile::PipelineOutcome;
use crate::compiler::Producer;
use crate::iglp::FilledGroup;
use crate::ir::SourcePosition;
use crate::program::{BlockId, InstId};
use crate::target::Class;

pub const HELP: &str = "hold the instructions above the groups: write the groups out with no loop around them";

/// For a group that goes short, if work that is written in its reach lies below it.
pub fn below_groups(
    context: &RegionContext<'_>,
    group: &FilledGroup,
    outcome: &PipelineOutcome,
) -> Option<DirectiveFinding> {
    let parent = context.parent;
    let own = parent.written_at(group.directive)?;
    let code = layout(context.function);
    let below = &code[code.iter().position(|found| found.id == group.directive)? + 1..];
    // A boundary that is written below the group is the previous trip's of an unrolled loop.
    let start = region_start(context).filter(|start| is_before(start, &own));
    let was_in_reach = |found: &LaidOut, block: BlockId| {
        // Addresses are computed near their use in nearly every kernel, and no author wants them back.
        let is_integer = context.function[found.id].class() == Class::Valu
            && parent.ir_map.is_none_or(|map| map.origin(found.id).is_none_or(|origin| !map[origin].is_float));
        let is_in_span = |at: Vec<SourcePosition>| {
            is_before(&at, &own) && start.as_ref().map_or(found.block == block, |start| is_before(start, &at))
        };
        parent.matches(group.mask, found.id) && !is_integer && parent.written_at(found.id).is_some_and(is_in_span)
    };
    let is_copy = |found: &LaidOut| {
        context.function[found.id].directive().is_some() && parent.written_at(found.id).as_ref() == Some(&own)
    };
    // In an unrolled loop, the next trip's work is written above these groups too. Only the last copy tells whether
    // any has moved.
    if let Some(last) = below.iter().rposition(is_copy)
        && !below[last..].iter().any(|found| was_in_reach(found, below[last].block))
    {
        return None;
    }
    let moved_in = |stretch: &[LaidOut]| -> Vec<LaidOut> {
        stretch.iter().copied().filter(|found| was_in_reach(found, context.region.block)).collect()
    };
    let mut moved = below.split(is_copy).map(moved_in).find(|moved| !moved.is_empty())?;
    // What stayed in the region of a pipeline with spare slots came out in its turn all the same.
    moved.retain(|found| !outcome.has_spare_slots || !context.written.contains_key(&found.id));
    let first = moved.first()?;

    let instructions = counted(moved.len(), &format!("{} instruction", group.mask));
    let title = format!("the optimiser moved {instructions} below the groups, before the back end saw them");
    let role = format!("is written above it, but now lies {}", place(context.function, first, context.region.block));
    let cited = [context.cite(group.directive, "goes short"), context.cite(first.id, role)];
    let finding = context.finding(Cause::MovedBeforeScheduler, moved.len(), title).cite(cited);
    // The source cannot be edited here, but the IR that the edit should lead to can be tried.
    Some(if context.written.contains_key(&first.id) {
        let change = Change::moving(context.written_groups(), context.region);
        finding.advise([Advice::new(
            HELP,
            "the groups put back below them in the IR (the source is not edited)",
            change,
        )])
    } else {
        finding.help(HELP)
    })
}

/// Whether the line tables put an instruction above a group.
pub fn is_written_above(context: &RegionContext<'_>, group: &FilledGroup, id: InstId) -> bool {
    let places = context.parent.written_at(id).zip(context.parent.written_at(group.directive));
    places.is_some_and(|(at, own)| is_before(&at, &own))
}

/// Where the boundary above the region is written, if it has one.
fn region_start(context: &RegionContext<'_>) -> Option<Vec<SourcePosition>> {
    let boundary = context.function.blocks[context.region.block].order[context.region.span.start.checked_sub(1)?];
    context.parent.written_at(boundary)
}

/// The first call or line in which two places differ decides.
fn is_before(one: &[SourcePosition], other: &[SourcePosition]) -> bool {
    let difference = one.iter().zip(other).find(|(one, other)| one != other);
    difference.is_some_and(|(one, other)| one.file == other.file && one < other)
}

/// For an instruction below the groups, where nothing tells whether the source has it there too.
pub fn caveat(context: &RegionContext<'_>, id: InstId) -> Option<String> {
    let ir = context.parent.input.ir()?.text.as_ref()?;
    let is_by_clang = matches!(Producer::of(ir.text.as_bytes()), Some(Producer::Clang { .. }));
    (is_by_clang && context.parent.written_at(id).is_none()).then(|| {
        "if the source has the groups last already, clang moved the instructions: \
         -gline-tables-only lets explain tell"
            .to_owned()
    })
}
