//! Why groups that could be filled did not come out in order.

use super::blockers::{self, Edges};
use super::feasible::is_impossible;
use super::request::{Request, can_take};
use super::scene::Scene;
use super::{Cause, Finding, count};
use crate::iglp::{Pipeline, Solver, Stop};
use crate::sched::{Attempt, Revert, phase_of};
use crate::target::SchedStage;

/// For a request that the first scheduler's order does not meet.
pub fn judge(scene: &Scene<'_>, request: &Request<'_>) -> Vec<Finding> {
    let fails = |attempt: &&Attempt| {
        attempt.revert().is_none()
            && request.within(attempt.placement.as_ref()).is_some_and(|own| !is_met(request, own))
    };
    let Some(attempt) = scene.attempts().find(fails).or(scene.decisive()) else {
        return reverted(scene, request).into_iter().collect();
    };
    let Some(own) = request.within(attempt.placement.as_ref()) else { return Vec::new() };
    let Some(mut graph) = Edges::All.of(attempt) else { return Vec::new() };
    let exact = (!is_impossible(scene, request, &graph)).then(|| scene.solve(&mut graph, Solver::Exact)).flatten();
    let better = request.within(exact.as_ref()).filter(|exact| is_met(request, exact) && seated(exact) >= seated(own));
    let mut findings = match better.filter(|_| attempt.stage != SchedStage::PostRa) {
        // The groups that have a finding already led the greedy solver astray.
        Some(_) if request.has_finding() => return Vec::new(),
        Some(better) => vec![greedy_miss(scene, request, own, better)],
        None => blockers::judge(scene, request, attempt, own),
    };
    if findings.is_empty() && !request.has_finding() {
        findings.extend(starved(scene, request, own));
    }
    let doubt = match (better, &exact) {
        (Some(_), _) if attempt.stage == SchedStage::PostRa => Some("the exact solver finds an assignment that fits"),
        (None, Some(exact)) if exact.stop == Stop::Budget => {
            Some("the exact solver ran out of its budget, so an assignment that fits may yet exist")
        }
        _ => None,
    };
    for finding in &mut findings {
        finding.phase = phase_of(attempt.stage);
        finding.notes.extend(doubt.map(str::to_owned));
    }
    findings
}

fn seated(pipeline: &Pipeline) -> usize {
    pipeline.groups.iter().filter(|group| group.from_strategy).map(|group| group.members.len()).sum()
}

pub fn is_filled(request: &Request<'_>, pipeline: &Pipeline) -> bool {
    pipeline.groups.iter().enumerate().all(|(at, group)| group.members.len() >= request.wanted(at, group))
}

pub fn is_met(request: &Request<'_>, pipeline: &Pipeline) -> bool {
    is_filled(request, pipeline) && blockers::inversions(request, pipeline).next().is_none()
}

fn reverted(scene: &Scene<'_>, request: &Request<'_>) -> Option<Finding> {
    let verdict = scene.first.verdict?;
    let (before, after) = (verdict.waves_before, verdict.waves_after);
    let (title, help) = match verdict.revert? {
        Revert::Occupancy => (
            format!("the order was thrown away, as it would lower the occupancy from {before} waves to {after}"),
            format!(
                "allow that with \"amdgpu-waves-per-eu\"=\"1,{after}\" (amdgpu_waves_per_eu in HIP, waves_per_eu in \
                 Triton), or ask for fewer results ahead of their use"
            ),
        ),
        Revert::Spilling | Revert::Stalls => (
            "the order was thrown away, as it would spill".to_owned(),
            "ask for fewer results ahead of their use, or give the kernel more registers through fewer waves"
                .to_owned(),
        ),
    };
    let files = [
        ("vector", verdict.before.vector(), verdict.after.vector()),
        ("accumulator", verdict.before.accumulator(), verdict.after.accumulator()),
        ("scalar", verdict.before.scalar(), verdict.after.scalar()),
    ];
    let grown = files.into_iter().filter(|(_, before, after)| after > before);
    let notes = grown
        .map(|(file, before, after)| format!("it needs {after} {file} registers; the order as written needs {before}"));
    let directive = request.pipeline.groups.first().map(|group| scene.mention(group.directive, "starts the pipeline"));
    Some(scene.finding(Cause::Reverted, request.slots(), title).showing(directive).noting(notes).help(help))
}

fn greedy_miss(scene: &Scene<'_>, request: &Request<'_>, own: &Pipeline, better: &Pipeline) -> Finding {
    let seat = |pipeline: &Pipeline, id| pipeline.groups.iter().position(|group| group.members.contains(&id));
    let name = |at: Option<usize>, pipeline: &Pipeline| {
        at.map_or_else(|| "no group".to_owned(), |at| request.name(at, pipeline.groups[at].mask))
    };
    let differing: Vec<_> =
        scene.first.before.iter().copied().filter(|&id| seat(own, id) != seat(better, id)).collect();
    let mentions = differing.iter().take(3).map(|&id| {
        scene.mention(
            id,
            format!("went to {}, and belongs in {}", name(seat(own, id), own), name(seat(better, id), better)),
        )
    });
    let title = "the pipeline can be met, but the greedy solver puts instructions in the wrong groups".to_owned();
    let note = "it takes them in the order written, and gives each the first group that fits so far".to_owned();
    scene.finding(Cause::GreedyMiss, differing.len(), title).showing(mentions).noting([note]).help(
        "write the instructions in the order of their groups, or pass -amdgpu-igrouplp-exact-solver (with -mllvm in clang)",
    )
}

/// A group whose instructions all went to others with wider masks or a longer reach.
fn starved(scene: &Scene<'_>, request: &Request<'_>, own: &Pipeline) -> Option<Finding> {
    let (at, group) =
        own.groups.iter().enumerate().find(|&(at, group)| group.members.len() < request.wanted(at, group))?;
    let mut seats =
        own.groups.iter().enumerate().flat_map(|(other, rival)| rival.members.iter().map(move |&id| (other, id)));
    let (other, id) = seats.find(|&(other, id)| other != at && can_take(scene, group, id))?;
    let got = count(group.members.len(), "instruction");
    let title = format!("{} got {got} of {}, as other groups took the rest", request.name(at, group.mask), group.size);
    let mentions = [
        scene.mention(group.directive, "goes short"),
        scene.mention(id, format!("matches, but went to {}", request.name(other, own.groups[other].mask))),
    ];
    let finding = scene.finding(Cause::TooFewInstructions, request.wanted(at, group) - group.members.len(), title);
    Some(
        finding
            .showing(mentions)
            .help("give the groups masks that do not overlap, and put them all at the region's end"),
    )
}
