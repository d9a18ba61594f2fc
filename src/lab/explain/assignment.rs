//! Why groups that have enough candidates did not come out in order.

use super::advice::{Advice, Change};
use super::context::RegionContext;
use super::dependence;
use super::dependence_path::EdgeKinds;
use super::feasibility::is_infeasible;
use super::finding::{Cause, DirectiveFinding};
use super::pipeline_request::{PipelineRequest, is_candidate};
use super::reverted;
use super::wording::counted;
use crate::iglp::{FilledPipeline, Solver, SolverStop};
use crate::program::InstId;
use crate::sched::{Attempt, phase_of};
use crate::target::SchedStage;

/// The most instructions that a `greedy-miss` cites.
const MISPLACED_SHOWN: usize = 3;

/// For a request that the first scheduler's order does not meet.
pub fn findings(context: &RegionContext<'_>, request: &PipelineRequest<'_>) -> Vec<DirectiveFinding> {
    let assignment_of = |attempt: &'_ Attempt| request.filled_in(attempt.placement.as_ref()?).cloned();
    let has_failed = |attempt: &&Attempt| {
        attempt.revert().is_none() && assignment_of(attempt).is_some_and(|own| !request.is_solved_by(&own))
    };
    let Some(attempt) = context.attempts().find(has_failed).or(context.standing()) else {
        return Vec::from_iter(reverted::finding(context, request));
    };
    // A solver that succeeded is not to blame, and neither are the dependences.
    let Some(own) = assignment_of(attempt).filter(|own| !request.is_solved_by(own)) else { return Vec::new() };

    let mut dag = EdgeKinds::All.dag_of(attempt);
    let exact = (!is_infeasible(context, request, &dag)).then(|| context.solve(&mut dag, Solver::Exact));
    let solution = exact.as_ref().and_then(|record| request.filled_in(record));
    // A strategy's groups ask for what they get, so an assignment could "solve" them by leaving them empty.
    let solution = solution.filter(|it| request.is_solved_by(it) && strategy_members(it) >= strategy_members(&own));

    let mut findings = match solution {
        Some(solution) if attempt.stage != SchedStage::PostRa => {
            // Where some groups have a finding already, it is they that led the greedy solver astray.
            if request.has_finding() {
                return Vec::new();
            }
            vec![greedy_miss(context, request, &own, solution)]
        }
        _ => dependence::findings(context, request, attempt, &own),
    };
    if findings.is_empty() && !request.has_finding() {
        findings.extend(taken_by_other_groups(context, request, &own));
    }
    let caveat = match (solution, &exact) {
        (Some(_), _) if attempt.stage == SchedStage::PostRa => Some("the exact solver finds an assignment that fits"),
        (None, Some(exact)) if exact.stop == SolverStop::Budget => {
            Some("the exact solver ran out of its budget, so an assignment that fits may yet exist")
        }
        _ => None,
    };
    for finding in &mut findings {
        finding.phase = phase_of(attempt.stage);
        finding.notes.extend(caveat.map(str::to_owned));
    }
    findings
}

fn strategy_members(assignment: &FilledPipeline) -> usize {
    assignment.groups.iter().filter(|group| group.from_strategy).map(|group| group.members.len()).sum()
}

/// Explains `PipelineSolver::greedyFind` (AMDGPUIGroupLP.cpp).
fn greedy_miss(
    context: &RegionContext<'_>,
    request: &PipelineRequest<'_>,
    greedy: &FilledPipeline,
    exact: &FilledPipeline,
) -> DirectiveFinding {
    let group_of = |assignment: &FilledPipeline, id: InstId| match assignment
        .groups
        .iter()
        .position(|group| group.members.contains(&id))
    {
        Some(index) => request.group_name(index, assignment.groups[index].mask),
        None => "no group".to_owned(),
    };
    let misplaced: Vec<InstId> =
        context.code().iter().copied().filter(|&id| group_of(greedy, id) != group_of(exact, id)).collect();
    let cite = |&id: &InstId| {
        context.cite(id, format!("went to {}, and belongs in {}", group_of(greedy, id), group_of(exact, id)))
    };
    let title = "the pipeline can be met, but the greedy solver puts instructions in the wrong groups".to_owned();
    let note = "it takes them in the order written, and gives each the first group that fits so far".to_owned();
    let text = "pass -amdgpu-igrouplp-exact-solver (with -mllvm in clang)";
    let advice = Advice::new(text, "the exact solver", Change::ExactSolver)
        .or_to_the_same_end("write the instructions in the order of their groups");
    let finding = context.finding(Cause::GreedyMiss, misplaced.len(), title);
    finding.cite(misplaced.iter().take(MISPLACED_SHOWN).map(cite)).note([note]).advise([advice])
}

/// A group whose candidates went to others with wider masks or a longer reach.
fn taken_by_other_groups(
    context: &RegionContext<'_>,
    request: &PipelineRequest<'_>,
    assignment: &FilledPipeline,
) -> Option<DirectiveFinding> {
    let groups = || assignment.groups.iter().enumerate();
    let (index, group) = groups().find(|&(index, group)| group.members.len() < request.slots_of(index, group))?;
    for (other_index, other) in groups().filter(|&(other_index, _)| other_index != index) {
        let Some(&id) = other.members.iter().find(|&&id| is_candidate(context, group, id)) else { continue };
        let name = request.group_name(index, group.mask);
        let got = counted(group.members.len(), "instruction");
        let title = format!("{name} got {got} of {}, as other groups took the rest", group.size);
        let role = format!("matches, but went to {}", request.group_name(other_index, other.mask));
        let cited = [context.cite(group.directive, "goes short"), context.cite(id, role)];
        let missing = request.slots_of(index, group) - group.members.len();
        let help = "give the groups masks that do not overlap, and put them all at the region's end";
        return Some(context.finding(Cause::TooFewInstructions, missing, title).cite(cited).help(help));
    }
    None
}
