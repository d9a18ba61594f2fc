//! Instructions that left a directive's region before the scheduler saw it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::scene::{Scene, Subject};
use super::{Cause, Finding, count, spell};
use crate::iglp::{Group, Mask};
use crate::program::{BlockId, Directive, InstId};
use crate::target::Class;

const WHY: &str =
    "directives bind the machine scheduler alone; sinking, hoisting and instruction selection ignore them";
const HELP: &str =
    "tie each value to its place: pass it through asm volatile(\"\" : \"+v\"(value)) where it is computed";

/// An instruction, and where it stands in the function's layout.
#[derive(Clone, Copy)]
struct Spot {
    id: InstId,
    block: BlockId,
    position: usize,
}

fn spots(subject: &Subject<'_>) -> Vec<Spot> {
    let function = subject.function;
    let code = function.blocks.keys().flat_map(|block| function.members(block).map(move |id| (block, id)));
    code.enumerate().map(|(position, (block, id))| Spot { id, block, position }).collect()
}

/// For a group that lacks `missing` instructions, if as many were written in its reach and have left.
pub fn out_of_region(scene: &Scene<'_>, group: &Group, missing: usize) -> Option<Finding> {
    let tags = scene.subject.tags?;
    let (line, own) = tags.statement(group.directive)?;
    let matches = |id: InstId| group.mask.matches(scene.function, id);
    let at_home: FxHashSet<u32> =
        scene.first.before.iter().filter(|&&id| matches(id)).filter_map(|&id| tags.line(id)).collect();
    let has_left = |spot: &Spot| {
        matches(spot.id)
            && tags.line(spot.id).is_some_and(|at| (own.region..line).contains(&at) && !at_home.contains(&at))
    };
    let all = spots(scene.subject);
    let end = all.iter().find(|spot| spot.id == group.directive)?.position;
    let depth = |block: BlockId| scene.subject.loops.depth(block);
    // What lies above and in the same loop has not moved: a boundary that the IR does not show has come between.
    let is_away = |spot: &Spot| spot.position > end || depth(spot.block) < depth(scene.region.block);
    let moved: Vec<Spot> = all.into_iter().filter(has_left).filter(is_away).collect();
    let first = moved.first().filter(|_| moved.len() >= missing)?;
    let title = format!(
        "an earlier pass moved {} out of the region",
        count(moved.len(), &format!("{} instruction", group.mask))
    );
    let mentions = [
        scene.mention(group.directive, "goes short"),
        scene.mention(
            first.id,
            format!("is written above it, but now lies {}", place(scene.subject, first, scene.region.block)),
        ),
    ];
    let finding = scene.finding(Cause::MovedBeforeScheduler, moved.len(), title);
    Some(finding.showing(mentions).noting([WHY.to_owned()]).help(HELP))
}

/// Whether a group and a barrier miss the same instruction.
pub fn is_same(one: &Finding, other: &Finding) -> bool {
    let moved = |finding: &Finding| (finding.cause, finding.instructions.last().map(|mention| mention.id));
    moved(one) == moved(other)
}

fn place(subject: &Subject<'_>, spot: &Spot, home: BlockId) -> String {
    match spot.block == home {
        true => "on the other side".to_owned(),
        false => format!("in bb.{}", subject.function.blocks[spot.block].number),
    }
}

/// Work that is written on one side of a `sched_barrier`, and reaches the scheduler on the other.
///
/// Integer arithmetic and what has left a loop do not count: those are moved in nearly every kernel,
/// and no author wants them back.
pub fn past_barriers(subject: &Subject<'_>) -> Vec<Finding> {
    let (function, Some(tags)) = (subject.function, subject.tags) else { return Vec::new() };
    let spots = spots(subject);
    let is_work = |spot: &&Spot| match function[spot.id].class() {
        Class::Valu => tags.statement(spot.id).is_some_and(|(_, statement)| statement.is_float),
        _ => (Mask::MFMA | Mask::TRANS | Mask::DS | Mask::VMEM).matches(function, spot.id),
    };
    let mut by_line: FxHashMap<u32, Vec<Spot>> = FxHashMap::default();
    for spot in spots.iter().filter(is_work) {
        tags.line(spot.id).into_iter().for_each(|line| by_line.entry(line).or_default().push(*spot));
    }
    let mut findings = Vec::new();
    for barrier in &spots {
        let Some(directive @ Directive::Barrier { mask }) = function[barrier.id].directive() else { continue };
        let Some((line, own)) = tags.statement(barrier.id) else { continue };
        let has_crossed = |spot: &Spot| {
            tags.statement(spot.id).is_some_and(|(at, statement)| {
                statement.block == own.block && (at < line) != (spot.position < barrier.position)
            }) && subject.loops.depth(spot.block) >= subject.loops.depth(barrier.block)
                && Mask::from_bits_retain(mask).held().matches(function, spot.id)
        };
        let crossed = by_line.extract_if(|_, spots| spots.iter().all(has_crossed));
        let moved: Vec<Spot> = crossed.flat_map(|(_, spots)| spots).collect();
        let Some(first) = moved.iter().min_by_key(|spot| spot.position) else { continue };
        let title = format!("an earlier pass moved {} across {}", count(moved.len(), "instruction"), spell(directive));
        let side = if first.position > barrier.position { "above" } else { "below" };
        let mentions = [
            subject.mention(barrier.id, "never sees them"),
            subject.mention(
                first.id,
                format!("is written {side} it, but now lies {}", place(subject, first, barrier.block)),
            ),
        ];
        let finding = subject.finding(barrier.block, Cause::MovedBeforeScheduler, moved.len(), title);
        findings.push(finding.showing(mentions).noting([WHY.to_owned()]).help(HELP));
    }
    findings
}
