//! A request that was met before allocation, and that the post-RA scheduler took apart.

use super::order::is_met;
use super::request::{Request, Seats, fit};
use super::scene::Scene;
use super::{Cause, Finding, count};
use crate::program::InstId;
use crate::reuse::Phase;

pub fn judge(scene: &Scene<'_>, request: &Request<'_>, seats: &Seats) -> Option<Finding> {
    let (attempt, twins) = (scene.post_ra?, &scene.subject.twins);
    let decided = scene.decisive().and_then(|attempt| request.within(attempt.placement.as_ref()));
    let groups = &decided.unwrap_or(request.pipeline).groups;
    let seated = seats.iter().enumerate().flat_map(|(at, members)| members.iter().map(move |&id| (at, id)));
    // The group and the id of each member that has a twin, in their final order.
    let mut members: Vec<(usize, InstId)> = seated.filter(|&(_, id)| twins.after(id).is_some()).collect();
    members.sort_by_key(|&(_, id)| twins.final_position(id));
    let mut sizes = vec![0; seats.len()];
    members.iter().for_each(|&(at, _)| sizes[at] += 1);
    let order: Vec<InstId> = members.iter().map(|&(_, id)| id).collect();
    // Members of one class may trade places: the author asked for classes.
    if fit(&sizes, &order, |at, id| groups[at].mask.matches(scene.function, id)).is_some() {
        return None;
    }
    let afresh = request.within(attempt.placement.as_ref());
    let regrouped = afresh.into_iter().flat_map(|pipeline| pipeline.groups.iter().enumerate());
    let newcomers: Vec<_> = regrouped
        .flat_map(|(at, group)| group.members.iter().map(move |&id| (request.name(at, group.mask), id)))
        .filter(|&(_, id)| twins.before(id).is_none())
        .collect();
    // So may a member and a spare instruction of the author's own, but not a copy that allocation made.
    if newcomers.is_empty() && !request.is_from_strategy() && afresh.is_some_and(|afresh| is_met(request, afresh)) {
        return None;
    }
    let passed = |position: usize| {
        let own = members[position].0;
        let is_passed = move |&(other, &(at, _)): &(usize, &(usize, InstId))| {
            groups[at].mask != groups[own].mask && at != own && (at < own) != (other < position)
        };
        members.iter().enumerate().filter(is_passed).map(|(_, &member)| member)
    };
    let counts: Vec<usize> = (0..members.len()).map(|position| passed(position).count()).collect();
    let worst = (0..members.len()).rev().max_by_key(|&position| counts[position])?;
    let ((own, id), (other, neighbour)) = (members[worst], passed(worst).next()?);
    let name = |at: usize| request.name(at, groups[at].mask);
    let direction = if other < own { "up" } else { "down" };
    let mut mentions = vec![
        scene.mention(
            id,
            format!("was in {}, and moved {direction} past {}", name(own), count(counts[worst], "member")),
        ),
        scene.mention(neighbour, format!("was in {}, and is one of them", name(other))),
    ];
    mentions.extend(newcomers.first().map(|(group, id)| {
        scene.subject.mention_added(*id, format!("is new after allocation, and took a slot of {group}"))
    }));
    let why = match newcomers.len() {
        0 => "that scheduler fills the groups afresh, from the order and the registers that allocation left".to_owned(),
        new => {
            format!("that scheduler fills the groups afresh, and gave {} to copies and the like", count(new, "slot"))
        }
    };
    let displaced = counts.iter().filter(|&&passed| passed > 0).count();
    let title = "the order was met before register allocation, and the post-RA scheduler undid it".to_owned();
    let finding = Finding { phase: Phase::PostRa, ..scene.finding(Cause::UndonePostRa, displaced, title) };
    let help =
        "pass -enable-post-misched=0 (with -mllvm in clang), or pin the order in the source with sched_barrier(0)";
    Some(finding.showing(mentions).noting([why]).help(help))
}
