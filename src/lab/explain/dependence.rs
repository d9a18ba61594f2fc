//! Which kind of dependence forbids an order.
//!
//! A bad choice of the solver can run into dependences that are not to blame. So the request is
//! solved again on true dependences alone, then with memory's too, then with all: a kind of edge is
//! a cause only if adding it makes the best assignment worse.

use super::advice::{Advice, Change};
use super::context::RegionContext;
use super::dependence_path::{BlockingPath, EdgeKinds, PathFinder};
use super::feasibility::{is_infeasible, nearest_pipeline};
use super::finding::{Cause, CitedInstruction, DirectiveFinding};
use super::pipeline_request::{Inversion, PipelineRequest};
use super::wording::counted;
use crate::alias;
use crate::dag::{self, DepKind, SDep};
use crate::iglp::{FilledPipeline, GroupMember, Solver, SolverStop};
use crate::program::{InstId, Register};
use crate::sched::Attempt;
use crate::target::Class;

/// The most instructions of a path that are shown.
const PATH_SHOWN: usize = 6;
/// Past this size, the exact solver seldom ends within its budget.
const SLOTS_SEARCHED: usize = 48;
const OTHER_ASSIGNMENT: &str =
    "the scheduler filled the groups otherwise; this is what stops the best way to fill them";

/// `own` is the assignment that the attempt made.
pub fn findings(
    context: &RegionContext<'_>,
    request: &PipelineRequest<'_>,
    attempt: &Attempt,
    own: &FilledPipeline,
) -> Vec<DirectiveFinding> {
    let finder = PathFinder::new(context.function, attempt);
    let mut findings: Vec<DirectiveFinding> = Vec::new();
    let mut best_so_far = own.clone();
    // A strategy's rules read the DAG, so they would ask for something else on a part of it.
    let levels: &[_] =
        if request.is_from_strategy() { &[] } else { &[EdgeKinds::Data, EdgeKinds::DataAndMemory, EdgeKinds::All] };
    let mut explained = 0;
    for &kinds in levels {
        let Some(best) = best_assignment(context, request, attempt, kinds) else { continue };
        let inversions = request.inversions(&best);
        let count = inversions.len();
        if count <= explained {
            continue;
        }
        let is_new = |cause| cause != Cause::CompetingRequest && findings.iter().all(|finding| finding.cause != cause);
        let Some(path) = finder.find(&best, inversions, is_new) else { continue };
        // Every other view shows the groups as the scheduler filled them, so a path between those is the one to cite.
        let own_inversions = request.inversions(own);
        let is_same_pair = |found: &Inversion| found.instructions() == path.inversion.instructions();
        let in_own = match own_inversions.iter().copied().find(is_same_pair) {
            Some(inversion) => Some(BlockingPath { inversion, ..path.clone() }),
            None => finder.find(own, own_inversions, |cause| cause == path.cause),
        };
        findings.push(match in_own {
            Some(in_own) => finding(context, request, own, &in_own, "is in"),
            None => finding(context, request, &best, &path, "would be in").note([OTHER_ASSIGNMENT.to_owned()]),
        });
        explained = count;
        if request.slots() > SLOTS_SEARCHED {
            // Greedy assignments are too rough to tell a second cause from noise.
            break;
        }
        best_so_far = best;
    }
    if findings.is_empty() {
        let is_wanted = |cause| cause != Cause::CompetingRequest || !request.has_finding();
        let path = finder.find(own, request.inversions(own), is_wanted);
        findings.extend(path.map(|path| finding(context, request, own, &path, "is in")));
    }

    // A suggested pipeline replaces every group of the region, so it is of use only where this is the only request.
    let is_only_request = context.record().pipelines.len() == 1 && context.record().fences.is_empty();
    if let Some(first) = findings.first_mut()
        && is_only_request
        && !request.is_from_strategy()
        && let Some(pipeline) = nearest_pipeline(context, &[&best_so_far, own], &EdgeKinds::All.dag_of(attempt))
    {
        let removed = context.written_groups().map(|(id, _)| (id, None)).collect();
        let change =
            Change::Directives { rewritten: removed, appended: vec![(context.region.clone(), pipeline.directives())] };
        let advice = Advice::new("ask for the nearest order that the dependences allow", "that pipeline", change);
        first.advice.insert(0, advice.with_pipeline(&pipeline));
        first.is_whole_hot_loop = is_whole_hot_loop(context);
    }
    findings
}

/// Whether the hot loop has nothing outside the region but the likes of its counter. `--pipeline` replaces all of
/// that loop's directives, so only then does it make the change that is tried.
fn is_whole_hot_loop(context: &RegionContext<'_>) -> bool {
    let function = context.function;
    let hot_blocks = function.hot_blocks();
    let regions = hot_blocks.iter().flat_map(|&block| dag::regions(&context.parent.input.target, function, block));
    let mut others =
        regions.filter(|region| (region.block, &region.span) != (context.region.block, &context.region.span));
    let is_bookkeeping =
        |&id: &InstId| matches!(function[id].class(), Class::Salu | Class::Copy | Class::Branch | Class::Debug);
    hot_blocks.contains(&context.region.block)
        && others.all(|region| region.instructions(function).iter().all(is_bookkeeping))
}

/// The exact solver's, unless that leaves slots empty to spare itself inversions. Nothing if its
/// inversions may be the solver's fault.
fn best_assignment(
    context: &RegionContext<'_>,
    request: &PipelineRequest<'_>,
    attempt: &Attempt,
    kinds: EdgeKinds,
) -> Option<FilledPipeline> {
    let mut dag = kinds.dag_of(attempt);
    let greedy = request.filled_in(&context.solve(&mut dag.clone(), Solver::Greedy))?.clone();
    let greedy_inversions = request.inversions(&greedy).len();
    if greedy_inversions == 0 {
        return None;
    }
    let is_proven = is_infeasible(context, request, &dag);
    if request.slots() > SLOTS_SEARCHED {
        return is_proven.then_some(greedy);
    }
    let record = context.solve(&mut dag, Solver::Exact);
    if record.stop == SolverStop::Budget && !is_proven {
        return None;
    }
    match request.filled_in(&record) {
        Some(exact) if request.is_filled_by(exact) && request.inversions(exact).len() < greedy_inversions => {
            Some(exact.clone())
        }
        _ => Some(greedy),
    }
}

fn finding(
    context: &RegionContext<'_>,
    request: &PipelineRequest<'_>,
    assignment: &FilledPipeline,
    path: &BlockingPath,
    is_in: &str,
) -> DirectiveFinding {
    let name = |member: GroupMember| {
        let index = member.group as usize;
        request.group_name(index, assignment.groups[index].mask)
    };
    let early = name(path.inversion.delayed);
    let late = name(path.inversion.predecessor);
    let has_alias_edge = path.steps.iter().any(|(edge, _)| edge.reason == DepKind::Alias);
    let crosses_barrier = path.steps.iter().any(|&(_, id)| context.function[id].directive().is_some());
    let (why, keeping_the_order) = match path.cause {
        Cause::DataDependence => {
            ("it depends on a result of", "to keep the order, produce the value one iteration ahead")
        }
        Cause::MemoryDependence if has_alias_edge => (
            "accesses that may alias keep it behind",
            "if the accesses never overlap, say so with __restrict__ or separate arrays",
        ),
        Cause::MemoryDependence if crosses_barrier => {
            ("a sched_barrier keeps it behind", "if the barrier guards no inline assembly, let its class cross")
        }
        Cause::MemoryDependence => (
            "a fence or side effect keeps it behind",
            "if the fence need not order this access, move the access across it in the source",
        ),
        Cause::AntiDependence => (
            "a reused register keeps it behind",
            "to keep the order, give the new value a variable of its own, with two buffers in an unrolled loop",
        ),
        _ => (
            "another request already puts it behind",
            "merge the pipelines into one sync id, or make their orders agree",
        ),
    };
    let mut advice = Vec::new();
    if request.is_from_strategy() {
        advice.extend(has_alias_edge.then(|| Advice::untried(keeping_the_order)));
        advice.push(Advice::untried("try another strategy, or write the groups with sched_group_barrier"));
    } else {
        let text = format!("ask for {late} before {early}");
        let change = moving_up(context, assignment, path.inversion);
        advice
            .extend([Advice::new(text, format!("{late} before {early}"), change), Advice::untried(keeping_the_order)]);
    }
    let title = format!("{early} cannot run before {late}: {why} that group");
    let others = (path.delayed_members > 1)
        .then(|| format!("{} instructions are held out of order in this way", path.delayed_members));
    let finding = context.finding(path.cause, path.delayed_members, title).cite(cite_path(
        context,
        path,
        &format!("{is_in} {early}"),
        &format!("{is_in} {late}"),
    ));
    finding.note(first_alias(context, path)).note(others).advise(advice)
}

/// Puts the predecessor's group just before that of the member which it delays.
fn moving_up(context: &RegionContext<'_>, assignment: &FilledPipeline, inversion: Inversion) -> Change {
    let groups = &assignment.groups[inversion.delayed.group as usize..=inversion.predecessor.group as usize];
    let mut directives: Vec<_> = groups.iter().map(|group| context.function[group.directive].directive()).collect();
    directives.rotate_right(1);
    Change::rewriting(groups.iter().map(|group| group.directive).zip(directives))
}

/// Each edge of a path, with the instructions at its upper and lower end.
fn edges(path: &BlockingPath) -> impl Iterator<Item = (InstId, &SDep, InstId)> {
    let upper_ends =
        std::iter::once(path.inversion.predecessor.instruction).chain(path.steps.iter().map(|step| step.1));
    upper_ends.zip(&path.steps).map(|(upper, (edge, lower))| (upper, edge, *lower))
}

/// `early` and `late` say which group each end is in.
fn cite_path(context: &RegionContext<'_>, path: &BlockingPath, early: &str, late: &str) -> Vec<CitedInstruction> {
    let mut cited = vec![context.cite(path.inversion.predecessor.instruction, late)];
    for (upper, edge, lower) in edges(path) {
        let is_at_barrier = [upper, lower].iter().any(|&end| context.function[end].directive().is_some());
        let role = if is_at_barrier { "is kept below it by the mask".to_owned() } else { meaning(context, edge) };
        cited.push(context.cite(lower, role));
    }
    cited.last_mut().expect("a path has a start").role += &format!(", and {early}");
    if cited.len() > PATH_SHOWN {
        let hidden = cited.drain(PATH_SHOWN / 2..cited.len() - PATH_SHOWN / 2).count();
        cited[PATH_SHOWN / 2].role.insert_str(0, &format!("after {} left out here: ", counted(hidden, "instruction")));
    }
    cited
}

/// What an edge means, said of its lower end.
fn meaning(context: &RegionContext<'_>, edge: &SDep) -> String {
    let register = match edge.register {
        Some(Register::Physical(register)) => format!("${}", context.parent.input.target.registers.name(register)),
        _ => "a register".to_owned(),
    };
    match edge.reason {
        DepKind::Data => "reads its result".to_owned(),
        DepKind::Anti => format!("overwrites {register} that it reads"),
        DepKind::Output => format!("overwrites {register} that it writes"),
        DepKind::Alias => "may touch the same memory".to_owned(),
        DepKind::Fence => "cannot pass it, as one of them has side effects".to_owned(),
        DepKind::Pipeline => "follows it at a pipeline's request".to_owned(),
        DepKind::Artificial | DepKind::Cluster | DepKind::Copy => {
            "follows it for the sake of a cluster or a copy".to_owned()
        }
    }
}

fn first_alias(context: &RegionContext<'_>, path: &BlockingPath) -> Option<String> {
    let (upper, _, lower) = edges(path).find(|(_, edge, _)| edge.reason == DepKind::Alias)?;
    let describe = |id| alias::describe(context.function, id);
    Some(format!("LLVM cannot tell {} from {}", describe(upper), describe(lower)))
}
