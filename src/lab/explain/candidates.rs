//! Groups that cannot be filled: a bad size or mask, or too few candidates.

use indexmap::IndexMap;

use super::code_motion;
use super::context::RegionContext;
use super::finding::{Cause, DirectiveFinding};
use super::pipeline_request::{PipelineRequest, is_candidate};
use super::sched_barrier::{ignored_bits, later_meaning};
use super::wording::counted;
use crate::compile::GroupRequest;
use crate::dag;
use crate::iglp::{FilledGroup, SchedGroupMask};
use crate::program::InstId;
use crate::target::{Class, Role};

/// A group with its index in the pipeline.
type IndexedGroup<'a> = (usize, &'a FilledGroup);

/// Faults in a group's operands, which are reported even where the order is met.
pub fn bad_operands(context: &RegionContext<'_>, request: &mut PipelineRequest<'_>) -> Vec<DirectiveFinding> {
    let mut findings = Vec::from_iter(negative_sizes(context, request));
    for groups in by_mask(request.pipeline.groups.iter().enumerate()).values() {
        findings.extend(stray_bits(context, groups));
    }
    findings
}

/// Marks each group that it reports as explained.
pub fn shortages(context: &RegionContext<'_>, request: &mut PipelineRequest<'_>) -> Vec<DirectiveFinding> {
    let without_candidates: Vec<_> = request.unexplained().filter(|(_, group)| group.candidates == 0).collect();
    request.mark_explained(&without_candidates);
    let mut findings: Vec<DirectiveFinding> = Vec::new();
    let profile = context.parent.profile();
    // A mask with stray bits has its finding already.
    for groups in
        by_mask(without_candidates.into_iter().filter(|(_, group)| group.mask.stray_bits(profile) == 0)).values()
    {
        let finding =
            code_motion::out_of_region(context, groups[0].1, 1).unwrap_or_else(|| no_candidates(context, groups));
        match findings.last_mut() {
            // Classes that are cut off in the same way have one cause.
            Some(previous) if finding.cause == Cause::NoCandidates && finding.help == previous.help => {
                previous.affected += finding.affected;
                previous.notes.push(format!("likewise, {}", finding.title));
            }
            _ => findings.push(finding),
        }
    }
    while let Some(shortage) = Shortage::find(context, request) {
        request.mark_explained(&shortage.groups);
        findings.extend(shortage.finding(context));
    }
    findings
}

fn by_mask<'a>(groups: impl Iterator<Item = IndexedGroup<'a>>) -> IndexMap<SchedGroupMask, Vec<IndexedGroup<'a>>> {
    let mut by_mask: IndexMap<_, Vec<_>> = IndexMap::new();
    for (index, group) in groups {
        by_mask.entry(group.mask).or_default().push((index, group));
    }
    by_mask
}

fn slots(groups: &[IndexedGroup<'_>]) -> usize {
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
    Some(finding.note(more).help("clamp the computed size at 0, which is a legal empty group"))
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
        finding.help(format!("write the mask as {:#x}", known.bits()))
    };
    Some(finding.note(later_meaning(context, group.mask)))
}

/// Looks for what the author most likely meant the groups to take. They share one mask.
fn no_candidates(context: &RegionContext<'_>, groups: &[IndexedGroup<'_>]) -> DirectiveFinding {
    const MOVE_DOWN: &str = "move the groups below the instructions that they are to order";
    let function = context.function;
    let group = groups[0].1;
    let title = format!("nothing in reach of {} matches {}", counted(groups.len(), "group"), group.mask);
    let finding = context.finding(Cause::NoCandidates, slots(groups), title);
    let finding = finding.cite([context.cite(group.directive, "takes only from above itself, in its region")]);
    let first_match = |code: &[InstId]| code.iter().copied().find(|&id| context.parent.matches(group.mask, id));

    let (above, below) = context.code().split_at(context.written[&group.directive]);
    if let Some(id) = first_match(below) {
        return finding.cite([context.cite(id, "matches, but lies below it")]).help(MOVE_DOWN);
    }
    let regions = dag::regions(&context.parent.input.target, function, context.region.block);
    for earlier in regions.iter().rev().filter(|region| region.span.end < context.region.span.start) {
        if let Some(id) = first_match(earlier.instructions(function)) {
            let boundary = earlier.boundary(function).expect("a region above another ends at a boundary");
            let cited = [
                context.cite(id, "matches, but lies in an earlier region"),
                context.cite(boundary, "ends that region"),
            ];
            return finding.cite(cited).help("move the groups above that boundary, or remove it");
        }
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
        return finding
            .help(format!("if that is the one meant, use the mask {:#x}; else remove the groups", bit.bits()));
    }
    match first_match(&function.blocks[context.region.block].order[context.region.span.end..]) {
        Some(id) => finding.cite([context.cite(id, "matches, but lies in a later region")]).help(MOVE_DOWN),
        None => finding.help("remove the groups, or move them to the block that has such instructions"),
    }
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

/// Groups that have more slots between them than there are candidates for any of them.
struct Shortage<'a> {
    /// From the top down; never empty.
    groups: Vec<IndexedGroup<'a>>,
    candidates: Vec<InstId>,
}

impl<'a> Shortage<'a> {
    /// Tries the narrowest mask first, together with each mask whose matches are all among its own.
    fn find(context: &RegionContext<'_>, request: &PipelineRequest<'a>) -> Option<Self> {
        let mut matches: IndexMap<SchedGroupMask, Vec<InstId>> = IndexMap::new();
        for (_, group) in request.unexplained() {
            matches.entry(group.mask).or_insert_with(|| context.matching(group.mask).collect());
        }
        matches.sort_by(|_, one, _, other| one.len().cmp(&other.len()));
        for (&mask, own_matches) in &matches {
            let is_covered = |ids: &[InstId]| ids.iter().all(|&id| context.parent.matches(mask, id));
            let covered: Vec<_> = matches.iter().filter(|(_, ids)| is_covered(ids)).map(|(&mask, _)| mask).collect();
            let mut groups: Vec<_> = request.unexplained().filter(|(_, group)| covered.contains(&group.mask)).collect();
            groups.sort_by_key(|(_, group)| context.written[&group.directive]);
            // The lowest group reaches all that the others do, so its candidates must serve them all.
            let mut demand = slots(&groups);
            while let Some(&(_, lowest)) = groups.last() {
                let in_reach =
                    own_matches.partition_point(|id| context.written[id] < context.written[&lowest.directive]);
                if demand > in_reach {
                    return Some(Self { groups, candidates: own_matches[..in_reach].to_vec() });
                }
                demand -= GroupRequest::size_of(lowest);
                groups.pop();
            }
        }
        None
    }

    fn finding(&self, context: &RegionContext<'_>) -> Option<DirectiveFinding> {
        let &(_, lowest) = self.groups.last().expect("a shortage has groups");
        let slots = slots(&self.groups);
        let missing = slots - self.candidates.len();
        if let Some(finding) = code_motion::out_of_region(context, lowest, missing) {
            return Some(finding);
        }
        let mask: SchedGroupMask = self.groups.iter().map(|(_, group)| context.parent.known_bits(group.mask)).collect();
        let available = counted(self.candidates.len(), "instruction");
        let (_, short) = self.groups.iter().find(|(_, group)| group.members.len() < GroupRequest::size_of(group))?;
        let role = format!("is the first to go short: it got {} of {}", short.members.len(), short.size);
        let title = format!("{} for {mask}, but only {available}", counted(slots, "slot"));
        let mut finding =
            context.finding(Cause::TooFewInstructions, missing, title).cite([context.cite(short.directive, role)]);

        // `ds_read2` and `ds_write2` show a merge by their second offset; a wider access shows it only in the IR.
        let is_pair = |id: &InstId| context.function[*id].operand(Role::Offset1).is_some();
        let pairs: Vec<InstId> = self.candidates.iter().copied().filter(is_pair).collect();
        let in_ir = context.parent.ir_map.map_or(0, |map| map.accesses_above(lowest.directive, mask));
        let accesses = in_ir.max(self.candidates.len() + pairs.len());
        if accesses > self.candidates.len() {
            finding = finding.cite(pairs.first().map(|&id| context.cite(id, "is two accesses in one")));
            finding.notes.push(format!("{accesses} accesses were merged into {available}"));
        }
        let below =
            context.matching(mask).filter(|id| context.written[id] > context.written[&lowest.directive]).count();
        if below > 0 {
            finding.notes.push(format!("{below} more lie below the groups, out of their reach"));
        }
        Some(finding.help(format!("size the {mask} groups for {available} in all")))
    }
}
