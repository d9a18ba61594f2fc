//! A pipeline that was met before allocation, and that the post-RA scheduler took apart.

use super::advice::{Advice, Change};
use super::context::RegionContext;
use super::finding::{Cause, DirectiveFinding};
use super::pipeline_request::PipelineRequest;
use super::wording::counted;
use crate::compile::PipelineOutcome;
use crate::program::InstId;
use crate::reuse::Phase;

/// An instruction that met a group before allocation.
#[derive(Clone, Copy)]
struct FormerMember {
    group: usize,
    id: InstId,
    final_position: usize,
}

/// Present exactly where some group's status is `undone-post-ra`.
pub fn undone(
    context: &RegionContext<'_>,
    request: &PipelineRequest<'_>,
    outcome: &PipelineOutcome,
) -> Option<DirectiveFinding> {
    let final_positions = &context.parent.final_positions;
    let mut members = Vec::new();
    for (group, taken) in outcome.undone()?.iter().enumerate() {
        for &id in taken.iter().flatten() {
            members.extend(final_positions.get(&id).map(|&final_position| FormerMember { group, id, final_position }));
        }
    }
    members.sort_by_key(|member| member.final_position);

    // Two of one class may trade places, so only members of other masks count as passed.
    let mask = |member: &FormerMember| outcome.requests[member.group].mask;
    let has_passed = |one: &FormerMember, other: &FormerMember| {
        mask(one) != mask(other) && (other.group < one.group) != (other.final_position < one.final_position)
    };
    let passed: Vec<usize> =
        members.iter().map(|one| members.iter().filter(|other| has_passed(one, other)).count()).collect();
    let displaced = passed.iter().filter(|&&count| count > 0).count();
    let title = "the order was met before register allocation, and the post-RA scheduler undid it".to_owned();
    let mut finding = context.finding(Cause::UndonePostRa, displaced, title);
    finding.phase = Phase::PostRa;
    // `max_by_key` keeps the last of equals, and the first is wanted.
    if let Some((furthest, &count)) = members.iter().zip(&passed).rev().max_by_key(|&(_, &count)| count)
        && let Some(other) = members.iter().find(|other| has_passed(furthest, other))
    {
        // Two of one class may trade places, so the group that one met need not be the one that the solver gave it.
        let place = |member: &FormerMember| {
            let is_solvers = outcome.requests[member.group].members.contains(&member.id);
            let verb = if is_solvers { "was in" } else { "stood in for a member of" };
            format!("{verb} {}", request.group_name(member.group, mask(member)))
        };
        let direction = if other.group < furthest.group { "up" } else { "down" };
        let role = format!("{}, and moved {direction} past {}", place(furthest), counted(count, "member"));
        let other_role = format!("{}, and is one of them", place(other));
        finding = finding.cite([context.cite(furthest.id, role), context.cite(other.id, other_role)]);
    }

    let added = added_members(context, request);
    let why = match added.first() {
        None => "from the order and the registers that allocation left".to_owned(),
        Some((group, id)) => {
            let role = format!("is new after allocation, and took a slot of {group}");
            finding = finding.cite([context.parent.cite_added(*id, role)]);
            format!("and gave {} to copies and the like", counted(added.len(), "slot"))
        }
    };
    let text = "pass -enable-post-misched=0 (with -mllvm in clang)";
    let advice = Advice::new(text, "-enable-post-misched=0", Change::NoPostRa)
        .or_to_the_same_end("pin the order in the source with sched_barrier(0)");
    Some(finding.note([format!("that scheduler fills the groups afresh, {why}")]).advise([advice]))
}

/// The instructions that allocation added and the post-RA solver put in a group, each with that group's name.
fn added_members(context: &RegionContext<'_>, request: &PipelineRequest<'_>) -> Vec<(String, InstId)> {
    let record = context.post_ra.and_then(|attempt| attempt.placement.as_ref());
    let Some(refilled) = record.and_then(|record| request.filled_in(record)) else { return Vec::new() };
    let allocated = context.parent.compiled.after(Phase::Allocation);
    let is_added =
        |id: &InstId| allocated.unbundled(id).iter().all(|&id| context.parent.across_allocation.earlier(id).is_none());
    let mut added = Vec::new();
    for (index, group) in refilled.groups.iter().enumerate() {
        let members = group.members.iter().copied().filter(is_added);
        added.extend(members.map(|id| (request.group_name(index, group.mask), id)));
    }
    added
}
