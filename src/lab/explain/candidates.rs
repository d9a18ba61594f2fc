//! Groups that cannot be filled: a bad size or mask, or too few candidates.

use indexmap::IndexMap;

use super::advice::{Advice, Change};
use super::context::RegionContext;
use super::finding::{Cause, DirectiveFinding};
use super::pipeline_request::{PipelineRequest, is_candidate};
use super::sched_barrier::{ignored_bits, later_meaning};
use super::shortage::Shortage;
use super::wording::counted;
use super::{code_motion, front_end_motion};
use crate::compile::{GroupRequest, PipelineOutcome};
use crate::dag::{self, Region};
use crate::iglp::{FilledGroup, SchedGroupMask};
use crate::program::InstId;
use crate::target::Class;

const MOVE_DOWN: &str = "move the groups below the instructions that they are to order";

/// A group with its index in the pipeline.
pub type IndexedGroup<'a> = (usize, &'a FilledGroup);

/// Faults in a group's operands, which are reported even where the order is met.
pub fn bad_operands(context: &RegionContext<'_>, request: &mut PipelineRequest<'_>) -> Vec<DirectiveFinding> {
    let mut findings = Vec::from_iter(negative_sizes(context, request));
    for groups in by_mask(request.pipeline.groups.iter().enumerate()).values() {
        findings.extend(stray_bits(context, groups));
    }
    findings
}

/// Takes what it reports out of the request: whole groups, or only their spare slots.
pub fn shortages(
    context: &RegionContext<'_>,
    request: &mut PipelineRequest<'_>,
    outcome: &PipelineOutcome,
) -> Vec<DirectiveFinding> {
    let without_candidates: Vec<_> = request.unexplained().filter(|(_, group)| group.candidates == 0).collect();
    request.mark_explained(&without_candidates);
    let mut findings: Vec<DirectiveFinding> = Vec::new();
    let profile = context.parent.profile();
    // A mask with stray bits has its finding already.
    for groups in
        by_mask(without_candidates.into_iter().filter(|(_, group)| group.mask.stray_bits(profile) == 0)).values()
    {
        let finding = code_motion::out_of_region(context, groups[0].1, 1, false)
            .or_else(|| front_end_motion::below_groups(context, groups[0].1, outcome))
            .unwrap_or_else(|| no_candidates(context, groups));
        add(&mut findings, finding);
    }
    let mut spare = Vec::new();
    while let Some(shortage) = Shortage::find(context, request) {
        request.mark_explained(&shortage.groups);
        let Some(finding) = shortage.finding(context, outcome) else { continue };
        // The instructions that these groups do have may be out of order for another cause.
        if finding.cause == Cause::TooFewInstructions && !shortage.may_starve() {
            spare.push(shortage);
        }
        add(&mut findings, finding);
    }
    for shortage in spare {
        request.trim(&shortage.groups, shortage.missing());
    }
    findings
}

/// Classes that are cut off in the same way have one cause.
fn add(findings: &mut Vec<DirectiveFinding>, finding: DirectiveFinding) {
    match findings.last_mut() {
        Some(previous) if is_cut_off_alike(previous, &finding) => {
            previous.affected += finding.affected;
            let note = format!("likewise, {}", finding.title);
            if !previous.notes.contains(&note) {
                previous.notes.push(note);
            }
        }
        _ => findings.push(finding),
    }
}

/// Whether one and the same change mends both.
fn is_cut_off_alike(one: &DirectiveFinding, other: &DirectiveFinding) -> bool {
    let is_one_edit = one.advice.iter().any(|advice| advice.trial.is_some());
    one.cause == other.cause && one.advice == other.advice && (one.cause == Cause::NoCandidates || is_one_edit)
}

fn by_mask<'a>(groups: impl Iterator<Item = IndexedGroup<'a>>) -> IndexMap<SchedGroupMask, Vec<IndexedGroup<'a>>> {
    let mut by_mask: IndexMap<_, Vec<_>> = IndexMap::new();
    for (index, group) in groups {
        by_mask.entry(group.mask).or_default().push((index, group));
    }
    by_mask
}

pub fn slots(groups: &[IndexedGroup<'_>]) -> usize {
    groups.iter().map(|(_, group)| GroupRequest::size_of(group)).sum()
}

fn negative_sizes(context: &RegionContext<'_>, request: &mut PipelineRequest<'_>) -> Option<DirectiveFinding> {
    let negative: Vec<_> = request.unexplained().filter(|(_, group)| group.size < 0).collect();
    let &(index, group) = negative.first()?;
    // A group without a limit takes the candidates of others, which go short for the same reason.
    let taken: Vec<InstId> = negative.iter().flat_map(|(_, group)| &group.members).copied().collect();
    let has_lost = |group: &FilledGroup| taken.iter().any(|&id| is_candidate(context, group, id));
    let affected: Vec<_> = request.unexplained().filter(|(_, group)| group.size < 0 || has_lost(group)).collect();
    request.mark_explained(&affected);

    let effect = match group.size {
        -1 if context.parent.profile().size_counts_barrier => "takes nothing".to_owned(),
        _ => format!("has no limit, and took {}", counted(group.members.len(), "instruction")),
    };
    let title = format!("{} has the size {}", request.group_name(index, group.mask), group.size);
    let more = (negative.len() > 1).then(|| format!("{} groups have a negative size", negative.len()));
    let finding = context.finding(Cause::BadSize, taken.len(), title).cite([context.cite(group.directive, effect)]);
    let change = Change::of_groups(context, negative.iter().map(|&(_, group)| (group, group.mask, 0)));
    let advice = Advice::new("clamp the computed size at 0, which is a legal empty group", "a size of 0", change);
    Some(finding.note(more).advise([advice]))
}

/// `groups` share one mask.
fn stray_bits(context: &RegionContext<'_>, groups: &[IndexedGroup<'_>]) -> Option<DirectiveFinding> {
    let group = groups[0].1;
    let title = ignored_bits(context, group.mask)?;
    let known = context.parent.known_bits(group.mask);
    let finding = if known.is_empty() {
        let finding = context.finding(Cause::StrayMaskBits, slots(groups), title);
        let finding = finding.cite([context.cite(group.directive, "matches nothing")]);
        let highest = 1 << SchedGroupMask::known(context.parent.profile()).bits().ilog2();
        finding.help(format!("use a mask made of the bits 0x1 to {highest:#x}"))
    } else {
        let finding = context.finding(Cause::StrayMaskBits, 0, title);
        let finding = finding.cite([context.cite(group.directive, format!("matches {known} alone"))]);
        finding.advise([with_mask(context, groups, known, format!("write the mask as {:#x}", known.bits()))])
    };
    Some(finding.note(later_meaning(context, group.mask)))
}

fn with_mask(context: &RegionContext<'_>, groups: &[IndexedGroup<'_>], mask: SchedGroupMask, text: String) -> Advice {
    let change = Change::of_groups(context, groups.iter().map(|&(_, group)| (group, mask, group.size)));
    Advice::new(text, format!("the mask {:#x}", mask.bits()), change)
}

/// Looks for what the author most likely meant the groups to take. They share one mask.
fn no_candidates(context: &RegionContext<'_>, groups: &[IndexedGroup<'_>]) -> DirectiveFinding {
    let function = context.function;
    let group = groups[0].1;
    let title = format!("nothing in reach of {} matches {}", counted(groups.len(), "group"), group.mask);
    let finding = context.finding(Cause::NoCandidates, slots(groups), title);
    let finding = finding.cite([context.cite(group.directive, "takes only from above itself, in its region")]);
    let first_match = |code: &[InstId]| code.iter().copied().find(|&id| context.parent.matches(group.mask, id));

    let is_written_above = |id: InstId| front_end_motion::is_written_above(context, group, id);

    let (above, below) = context.code().split_at(context.written[&group.directive]);
    let match_below = first_match(below);
    // What is written above may be the next trip's of an unrolled loop, so an earlier region is the likelier cause.
    if let Some(id) = match_below.filter(|&id| !is_written_above(id)) {
        return with_match_below(context, finding, group, id);
    }
    let regions = dag::regions(&context.parent.input.target, function, context.region.block);
    for earlier in regions.iter().rev().filter(|region| region.span.end < context.region.span.start) {
        if let Some(id) = first_match(earlier.instructions(function)) {
            let boundary = earlier.boundary(function).expect("a region above another ends at a boundary");
            let cited = [
                context.cite(id, "matches, but lies in an earlier region"),
                context.cite(boundary, "ends that region"),
            ];
            return finding.cite(cited).advise([moving(context, "move the groups above that boundary", earlier)]);
        }
    }
    if let Some(id) = match_below {
        return with_match_below(context, finding, group, id);
    }
    if let Some(&id) = above.iter().find(|&&id| function[id].class() == Class::InlineAsm) {
        let role = match context.parent.bits_of(id) {
            bits if bits.is_empty() => "is inline assembly, which matches no mask".to_owned(),
            bits => {
                format!("is inline assembly, which LLVM {} takes for {bits} by its operands", context.parent.release())
            }
        };
        let finding = finding.cite([context.cite(id, role)]);
        return finding.help("write it as a builtin or as plain code, or hold it in place with sched_barrier(0)");
    }
    if let Some((id, bit)) = in_no_group(context, above, group.mask) {
        let class = if bit == SchedGroupMask::LDS_DMA { "LDS DMA".to_owned() } else { bit.to_string() };
        let finding = finding.cite([context.cite(id, format!("is in no group, and counts as {class}"))]);
        let text = format!("if that is the one meant, use the mask {:#x}", bit.bits());
        return finding.advise([with_mask(context, groups, bit, text), removal(groups)]);
    }
    for later in regions.iter().filter(|region| region.span.start > context.region.span.start) {
        if let Some(id) = first_match(later.instructions(function)) {
            let finding = finding.cite([context.cite(id, "matches, but lies in a later region")]);
            return advise_reaching(context, finding, group, id, later);
        }
    }
    finding.advise([removal(groups)]).help("move the groups to the block that has such instructions")
}

/// Adds an instruction that matches a group but lies below it in its region, and how to bring it into reach.
pub fn with_match_below(
    context: &RegionContext<'_>,
    finding: DirectiveFinding,
    group: &FilledGroup,
    id: InstId,
) -> DirectiveFinding {
    let finding = finding.cite([context.cite(id, "matches, but lies below it")]);
    advise_reaching(context, finding, group, id, context.region)
}

/// `id` lies below the group, in `region`.
fn advise_reaching(
    context: &RegionContext<'_>,
    finding: DirectiveFinding,
    group: &FilledGroup,
    id: InstId,
    region: &Region,
) -> DirectiveFinding {
    if front_end_motion::is_written_above(context, group, id) {
        let note = "the source has it above the group, so the compiler moved or copied it".to_owned();
        return finding.note([note]).help(front_end_motion::HELP);
    }
    finding.note(front_end_motion::caveat(context, id)).advise([moving(context, MOVE_DOWN, region)])
}

fn moving(context: &RegionContext<'_>, text: &str, to: &Region) -> Advice {
    Advice::new(text, "the groups just below those instructions", Change::moving(context.written_groups(), to))
}

fn removal(groups: &[IndexedGroup<'_>]) -> Advice {
    let change = Change::rewriting(groups.iter().map(|(_, group)| (group.directive, None)));
    Advice::new(format!("remove the {} groups", groups[0].1.mask), "those groups removed", change)
}

/// The likeliest instruction that no group's mask names, with the narrowest bit that takes it.
fn in_no_group(
    context: &RegionContext<'_>,
    above: &[InstId],
    asked: SchedGroupMask,
) -> Option<(InstId, SchedGroupMask)> {
    const MEMORY: [SchedGroupMask; 5] = [
        SchedGroupMask::LDS_DMA,
        SchedGroupMask::VMEM_READ,
        SchedGroupMask::VMEM_WRITE,
        SchedGroupMask::DS_READ,
        SchedGroupMask::DS_WRITE,
    ];
    const ARITHMETIC: [SchedGroupMask; 3] = [SchedGroupMask::MFMA, SchedGroupMask::TRANS, SchedGroupMask::VALU];
    let groups = context.record().pipelines.iter().flat_map(|pipeline| &pipeline.groups);
    let named: SchedGroupMask = groups.map(|group| group.mask).collect();
    let is_unnamed = |id: InstId| !named.intersects(context.parent.bits_of(id) - asked);
    // Nearly every region has spare arithmetic, which is a likely match only where arithmetic was asked for.
    let arithmetic: &[_] = if asked.intersects(SchedGroupMask::from_iter(ARITHMETIC)) { &ARITHMETIC } else { &[] };
    for &bit in arithmetic.iter().chain(&MEMORY) {
        if let Some(&id) = above.iter().find(|&&id| is_unnamed(id) && context.parent.matches(bit, id)) {
            return Some((id, bit));
        }
    }
    None
}
