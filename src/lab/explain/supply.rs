//! Groups that cannot be filled: a bad size or mask, or too little that matches.

use indexmap::IndexMap;

use super::barriers::{later_meaning, stray_note};
use super::request::{Request, can_take};
use super::scene::Scene;
use super::{Cause, Finding, count, moved};
use crate::dag;
use crate::iglp::{Group, Mask};
use crate::program::InstId;
use crate::target::{Class, Role};

/// Groups with their positions in the pipeline; never empty.
type Groups<'a> = Vec<(usize, &'a Group)>;

/// Settles each group that it reports.
pub fn judge(scene: &Scene<'_>, request: &mut Request<'_>) -> Vec<Finding> {
    let mut findings: Vec<Finding> = bad_sizes(scene, request).into_iter().collect();
    let written = request.pipeline.groups.iter().enumerate().filter(|(_, group)| group.mask.stray_bits() != 0);
    findings.extend(by_mask(written).iter().filter_map(|groups| stray(scene, groups)));
    let blind: Groups<'_> = request.open().filter(|(_, group)| group.candidates == 0).collect();
    blind.iter().for_each(|&(at, _)| request.settled[at] = true);
    let mut unmatched: Vec<Finding> = Vec::new();
    for groups in by_mask(blind.into_iter().filter(|(_, group)| group.mask.stray_bits() == 0)) {
        unmatched.push(moved::out_of_region(scene, groups[0].1, 1).unwrap_or_else(|| no_candidates(scene, &groups)));
    }
    // Classes that are cut off in the same way have one cause.
    unmatched.dedup_by(|next, first| {
        let is_same = next.cause == Cause::NoCandidates && next.help == first.help;
        if is_same {
            first.affected += next.affected;
            first.notes.push(format!("likewise, {}", next.title));
        }
        is_same
    });
    findings.extend(unmatched);
    while let Some((rivals, supply)) = shortage(scene, request) {
        rivals.iter().for_each(|&(at, _)| request.settled[at] = true);
        findings.extend(too_few(scene, &rivals, &supply));
    }
    findings
}

fn by_mask<'a>(groups: impl Iterator<Item = (usize, &'a Group)>) -> Vec<Groups<'a>> {
    let mut sorted: IndexMap<Mask, Groups<'a>> = IndexMap::new();
    groups.for_each(|found| sorted.entry(found.1.mask).or_default().push(found));
    sorted.into_values().collect()
}

fn slots(groups: &Groups<'_>) -> usize {
    groups.iter().map(|(_, group)| usize::try_from(group.size).unwrap_or(0)).sum()
}

fn bad_sizes(scene: &Scene<'_>, request: &mut Request<'_>) -> Option<Finding> {
    let bad: Groups<'_> = request.open().filter(|(_, group)| group.size < 0).collect();
    let &(first, group) = bad.first()?;
    let taken: Vec<InstId> = bad.iter().flat_map(|(_, group)| group.members.iter().copied()).collect();
    let is_robbed = |group: &Group| taken.iter().any(|&id| can_take(scene, group, id));
    let settled: Groups<'_> = request.open().filter(|(_, group)| group.size < 0 || is_robbed(group)).collect();
    settled.iter().for_each(|&(at, _)| request.settled[at] = true);
    let effect = match group.size {
        -1 => "takes nothing".to_owned(),
        _ => format!("has no limit, and took {}", count(group.members.len(), "instruction")),
    };
    let title = format!("{} has the size {}", request.name(first, group.mask), group.size);
    let more = (bad.len() > 1).then(|| format!("{} groups have a negative size", bad.len()));
    let finding = scene.finding(Cause::BadSize, taken.len(), title).showing([scene.mention(group.directive, effect)]);
    Some(finding.noting(more).help("clamp the computed size at 0, which is a legal empty group"))
}

fn stray(scene: &Scene<'_>, groups: &Groups<'_>) -> Option<Finding> {
    let group = groups[0].1;
    let known = group.mask & Mask::all();
    let (effect, affected, help) = match known.is_empty() {
        true => ("matches nothing".to_owned(), slots(groups), "use a mask made of the bits 0x1 to 0x400".to_owned()),
        false => (format!("matches {known} alone"), 0, format!("write the mask as {:#x}", known.bits())),
    };
    let finding = scene.finding(Cause::StrayMaskBits, affected, stray_note(group.mask)?);
    Some(finding.showing([scene.mention(group.directive, effect)]).noting(later_meaning(group.mask)).help(help))
}

fn no_candidates(scene: &Scene<'_>, groups: &Groups<'_>) -> Finding {
    let (function, group) = (scene.function, groups[0].1);
    let mask = group.mask;
    let title = format!("nothing in reach of {} matches {mask}", count(groups.len(), "group"));
    let finding = scene.finding(Cause::NoCandidates, slots(groups), title);
    let finding = finding.showing([scene.mention(group.directive, "takes only from above itself, in its region")]);
    let (above, below) = scene.first.before.split_at(scene.written.get(&group.directive).copied().unwrap_or(0));
    let matching = |code: &[InstId]| code.iter().copied().find(|&id| mask.matches(function, id));
    if let Some(id) = matching(below) {
        let finding = finding.showing([scene.mention(id, "matches, but lies below it")]);
        return finding.help("move the groups below the instructions that they are to order");
    }
    let order = &function.blocks[scene.region.block].order;
    let regions = dag::regions(&scene.subject.input.target, function, scene.region.block);
    let mut earlier = regions.iter().rev().filter(|region| region.span.end < scene.region.span.start);
    if let Some((id, boundary)) =
        earlier.find_map(|region| Some((matching(region.instructions(function))?, region.boundary(function)?)))
    {
        let mentions =
            [scene.mention(id, "matches, but lies in an earlier region"), scene.mention(boundary, "ends that region")];
        return finding.showing(mentions).help("move the groups above that boundary, or remove it");
    }
    if let Some(&id) = above.iter().find(|&&id| function[id].class() == Class::InlineAsm) {
        let finding = finding.showing([scene.mention(id, "is inline assembly, which matches no mask")]);
        return finding.help("write it as a builtin or as plain code, or hold it in place with sched_barrier(0)");
    }
    if let Some((id, narrowest)) = unclaimed(scene, above, mask) {
        let finding = finding.showing([scene.mention(id, format!("is in no group, and counts as {narrowest}"))]);
        return finding
            .help(format!("if that is the one meant, use the mask {:#x}; else remove the groups", narrowest.bits()));
    }
    match matching(&order[scene.region.span.end..]) {
        Some(id) => finding
            .showing([scene.mention(id, "matches, but lies in a later region")])
            .help("move the groups below the instructions that they are to order"),
        None => finding.help("remove the groups, or move them to the block that has such instructions"),
    }
}

/// The likeliest instruction that no group's mask names, with the narrowest bit that takes it.
fn unclaimed(scene: &Scene<'_>, above: &[InstId], asked: Mask) -> Option<(InstId, Mask)> {
    const MEMORY: [Mask; 4] = [Mask::VMEM_READ, Mask::VMEM_WRITE, Mask::DS_READ, Mask::DS_WRITE];
    const ARITHMETIC: [Mask; 3] = [Mask::MFMA, Mask::TRANS, Mask::VALU];
    let named: Mask = scene.pipelines().iter().flat_map(|found| &found.groups).map(|group| group.mask).collect();
    let arithmetic = ARITHMETIC.into_iter().filter(|_| asked.intersects(Mask::from_iter(ARITHMETIC)));
    let is_free = |id: InstId| !named.intersects(Mask::of(&scene.function[id]) - asked);
    let find = |bit: Mask| Some((*above.iter().find(|&&id| is_free(id) && bit.matches(scene.function, id))?, bit));
    arithmetic.chain(MEMORY).find_map(find)
}

/// Open groups that have more slots between them than there are instructions for any of them.
fn shortage<'a>(scene: &Scene<'_>, request: &Request<'a>) -> Option<(Groups<'a>, Vec<InstId>)> {
    let open: Groups<'a> = request.open().collect();
    let masks: Vec<Mask> = by_mask(open.iter().copied()).iter().map(|groups| groups[0].1.mask).collect();
    let mut pools: Vec<Vec<InstId>> = Vec::new();
    for mask in &masks {
        pools.push(scene.first.before.iter().copied().filter(|&id| mask.matches(scene.function, id)).collect());
    }
    // The narrowest mask first, and the lowest group first, whose reach takes in all the others'.
    let mut turns: Vec<usize> = (0..masks.len()).collect();
    turns.sort_by_key(|&turn| pools[turn].len());
    turns.into_iter().find_map(|turn| {
        let is_within = |pool: &Vec<InstId>| pool.iter().all(|&id| masks[turn].matches(scene.function, id));
        let within: Vec<Mask> =
            masks.iter().zip(&pools).filter(|(_, pool)| is_within(pool)).map(|(&mask, _)| mask).collect();
        let mut rivals: Groups<'a> = open.iter().copied().filter(|(_, group)| within.contains(&group.mask)).collect();
        rivals.sort_by_key(|(_, group)| scene.written.get(&group.directive));
        let mut demand = slots(&rivals);
        while let Some(&(_, last)) = rivals.last() {
            let reach = scene.written.get(&last.directive);
            let supply = &pools[turn][..pools[turn].partition_point(|id| scene.written.get(id) < reach)];
            if demand > supply.len() {
                return Some((rivals, supply.to_vec()));
            }
            demand -= usize::try_from(last.size).unwrap_or(0);
            rivals.pop();
        }
        None
    })
}

fn too_few(scene: &Scene<'_>, rivals: &Groups<'_>, supply: &[InstId]) -> Option<Finding> {
    let (slots, &(_, last)) = (slots(rivals), rivals.last()?);
    let missing = slots - supply.len();
    if let Some(finding) = moved::out_of_region(scene, last, missing) {
        return Some(finding);
    }
    let mask: Mask = rivals.iter().map(|(_, group)| group.mask & Mask::all()).collect();
    let title = format!("{} for {mask}, but only {}", count(slots, "slot"), count(supply.len(), "instruction"));
    let (_, short) = rivals.iter().find(|(_, group)| (group.members.len() as i64) < group.size.into())?;
    let got = format!("is the first to go short: it got {} of {}", short.members.len(), short.size);
    let mut finding =
        scene.finding(Cause::TooFewInstructions, missing, title).showing([scene.mention(short.directive, got)]);
    let is_pair = |id: &&InstId| scene.function[**id].operand(Role::Offset1).is_some();
    let written = scene.subject.tags.map_or(0, |tags| tags.accesses_above(last.directive, mask));
    let merged = written.max(supply.len() + supply.iter().filter(is_pair).count());
    if merged > supply.len() {
        finding = finding.showing(supply.iter().find(is_pair).map(|&id| scene.mention(id, "is two accesses in one")));
        finding.notes.push(format!("{merged} accesses were merged into {}", count(supply.len(), "instruction")));
    }
    let is_late = |id: &&InstId| scene.written.get(*id) > scene.written.get(&last.directive);
    let late = scene.first.before.iter().filter(is_late).filter(|&&id| mask.matches(scene.function, id)).count();
    finding.notes.extend((late > 0).then(|| format!("{late} more lie below the groups, out of their reach")));
    Some(finding.help(format!("size the {mask} groups for {} in all", count(supply.len(), "instruction"))))
}
