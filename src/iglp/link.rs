//! Turns filled groups into edges: every member goes before every member of a later group, unless
//! the edges so far already order the two the other way.

use std::cell::OnceCell;

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;

use super::linker::{Linker, Turn};
use super::plan::{Line, Seat};
use super::view::View;
use super::{Conflict, FilledGroup, FilledPipeline, GroupMember, SolverStop};
use crate::dag::{NodeId, Reachability};

pub fn link(view: &View<'_>, linker: &mut Linker<'_>, lines: &[Line], stop: SolverStop) -> Vec<FilledPipeline> {
    for (number, line) in (0..).zip(lines) {
        for seat in line.seats.iter().rev() {
            let stage = &line.stages[seat.stage as usize];
            if stage.written {
                let barrier_from_end = (view.dag.size() - stage.directive.index()) as u32;
                let turn = || Turn::Closing { line: number, barrier_from_end, member: seat.node };
                linker.order(seat.node, stage.directive, turn);
            }
        }
    }
    let dependences = OnceCell::new();
    let pipelines = (0..).zip(lines).map(|(number, line)| {
        let blockers = blockers(view, linker.reach(), line);
        link_line(linker, number, line, &blockers, stop == SolverStop::Perfect);
        let blocked = blockers.iter().enumerate().filter(|(_, blockers)| !blockers.is_empty());
        let conflicts = blocked.map(|(position, blockers)| {
            conflict(view, dependences.get_or_init(|| Reachability::new(view.dag)), &line.seats[position..], blockers)
        });
        describe(view, line, conflicts.collect())
    });
    pipelines.collect()
}

/// For each seat, the members of later groups that end up before it; no bits at all if none does.
///
/// LLVM finds these by adding the edges group by group. But once a member is linked, its blockers
/// precede it and it precedes every other later member. So the later members fall into layers, each
/// wholly before the next, and a layer number stands in for all the edges added so far.
fn blockers(view: &View<'_>, reach: &Reachability, line: &Line) -> Vec<FixedBitSet> {
    let mut later = FixedBitSet::clone(&view.set_of(line.seats.iter().map(|seat| seat.node)));
    let mut layers = vec![0_u32; view.dag.size()];
    let mut all: Vec<FixedBitSet> = Vec::with_capacity(line.seats.len());
    for group in line.seats.chunk_by(|one, other| one.stage == other.stage) {
        let start = all.len();
        let rest = &line.seats[start + group.len()..];
        group.iter().for_each(|seat| later.remove(seat.node.index()));
        all.extend(group.iter().map(|seat| {
            let mut found = reach.ancestors(seat.node).clone();
            found.intersect_with(&later);
            let layer = layers[seat.node.index()];
            if layer > 0 {
                found.extend(rest.iter().map(|seat| seat.node.index()).filter(|&node| layers[node] < layer));
            }
            if found.is_clear() { FixedBitSet::new() } else { found }
        }));
        let mut blocked: Vec<&mut FixedBitSet> = all[start..].iter_mut().filter(|found| !found.is_empty()).collect();
        if blocked.len() > 1 {
            spread_within_group(view, &mut blocked, rest);
        }
        for found in blocked {
            rest.iter().for_each(|seat| layers[seat.node.index()] += u32::from(!found.contains(seat.node.index())));
        }
    }
    all
}

/// A later member that blocks some of a group is still put after the rest of it, and so passes
/// their blockers on. LLVM takes the later members in order, so the first of them wins.
fn spread_within_group(view: &View<'_>, blocked: &mut [&mut FixedBitSet], later: &[Seat]) {
    let mut passed_on = view.empty_set();
    // Once split, the sets stay nested across the split, so the same count means the same split.
    let mut is_split = vec![false; blocked.len()];
    for node in later.iter().map(|seat| seat.node.index()) {
        let count = blocked.iter().filter(|found| found.contains(node)).count();
        if count > 0 && count < blocked.len() && !std::mem::replace(&mut is_split[count], true) {
            passed_on.clear();
            blocked.iter().filter(|found| !found.contains(node)).for_each(|found| passed_on.union_with(found));
            blocked.iter_mut().filter(|found| found.contains(node)).for_each(|found| found.union_with(&passed_on));
        }
    }
}

/// Goes from the last member to the first, so that nearly every edge is implied by those before it.
fn link_line(linker: &mut Linker<'_>, number: u32, line: &Line, blockers: &[FixedBitSet], left_by_search: bool) {
    let barriers: Vec<(u32, NodeId)> =
        (0..).zip(&line.stages).filter(|(_, stage)| stage.written).map(|(at, stage)| (at, stage.directive)).collect();
    for (position, &Seat { stage, node: from }) in line.seats.iter().enumerate().rev() {
        let pair = |later_stage, to| Turn::Pair { line: number, stage, later_stage, to, from };
        let start = line.span(stage as usize).end;
        for (other, later) in line.seats.iter().enumerate().skip(start) {
            if !blockers[position].contains(later.node.index()) {
                linker.order(from, later.node, || match (left_by_search, from < later.node) {
                    (false, _) => pair(later.stage, Some(later.node)),
                    (true, true) => Turn::Search { line: number, placed: later.node, other: position as u32 },
                    (true, false) => Turn::Search { line: number, placed: from, other: other as u32 },
                });
            }
        }
        for &(later_stage, barrier) in &barriers[barriers.partition_point(|&(at, _)| at <= stage)..] {
            linker.order(from, barrier, || pair(later_stage, None));
        }
    }
}

/// The conflict of the first of these seats.
fn conflict(view: &View<'_>, dependences: &Reachability, seats: &[Seat], blockers: &FixedBitSet) -> Conflict {
    let member = |seat: &Seat| GroupMember { instruction: view.id(seat.node), group: seat.stage };
    let ancestors = dependences.ancestors(seats[0].node);
    let blocking = |by_dependence: bool| {
        let is_listed = move |node: usize| blockers.contains(node) && ancestors.contains(node) == by_dependence;
        seats.iter().filter(move |seat| is_listed(seat.node.index()))
    };
    Conflict {
        member: member(&seats[0]),
        preceded_by: blocking(true).chain(blocking(false)).take(Conflict::LISTED).map(member).collect(),
        count: blockers.count_ones(..) as u32,
    }
}

fn describe(view: &View<'_>, line: &Line, conflicts: Vec<Conflict>) -> FilledPipeline {
    let groups = line.stages.iter().enumerate().map(|(position, stage)| FilledGroup {
        mask: stage.mask,
        size: stage.size,
        directive: view.id(stage.directive),
        from_strategy: !stage.written,
        candidates: stage.matches_in_reach(),
        members: line.members(position).map(|node| view.id(node)).collect(),
    });
    let seated = view.set_of(line.seats.iter().map(|seat| seat.node));
    let left_out = line.candidates.iter().filter(|node| !seated.contains(node.index())).map(|&node| view.id(node));
    FilledPipeline { sync: line.sync, groups: groups.collect(), left_out: left_out.collect(), conflicts }
}
