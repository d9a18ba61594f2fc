//! One region: its findings, what its directives ask for, and what each phase made of it.

use super::context::RegionContext;
use super::finding::{Cause, DirectiveFinding};
use super::pipeline_request::PipelineRequest;
use super::wording::counted;
use super::{assignment, candidates, iglp_opt, post_ra, sched_barrier};
use crate::compile::{GroupOutcome, PipelineOutcome};
use crate::dag;
use crate::iglp::FilledPipeline;
use crate::program::{BlockId, InstId};
use crate::reuse::Phase;
use crate::sched::{phase_of, strategy_name};

pub struct ExplainedRegion {
    /// A position in the outcome's functions.
    pub function: usize,
    /// In the function as it came in.
    pub block: BlockId,
    pub directives: Vec<InstId>,
    /// As the first attempt filled them, by sync id.
    pub pipelines: Vec<FilledPipeline>,
    pub groups: Vec<GroupOutcome>,
    /// The order that it came in.
    pub written: Vec<InstId>,
    /// The ids are those of the function after that phase.
    pub orders: Vec<(Phase, Vec<InstId>)>,
    /// Those of its findings, but for spare slots.
    pub causes: Vec<Cause>,
}

impl ExplainedRegion {
    pub fn new(context: &RegionContext<'_>, function: usize, findings: &[DirectiveFinding]) -> Self {
        let first_phase = phase_of(context.first.stage);
        let mut orders = if context.groups.attempts.len() > 1 {
            vec![(first_phase, context.first.kept().to_vec()), (Phase::Reentry, context.scheduled.to_vec())]
        } else {
            vec![(first_phase, context.scheduled.to_vec())]
        };
        orders.extend(final_order(context).map(|order| (Phase::PostRa, order)));
        let mut pipelines = context.record().pipelines.clone();
        pipelines.sort_by_key(|pipeline| pipeline.sync);
        Self {
            function,
            block: context.region.block,
            directives: context.directives.iter().map(|&(id, _)| id).collect(),
            pipelines,
            groups: context.groups.outcomes(context.function),
            written: context.code().to_vec(),
            orders,
            causes: findings.iter().filter(|finding| finding.is_failure()).map(|finding| finding.cause).collect(),
        }
    }
}

/// The region that holds the first directive after the post-RA scheduler, where that is not the first scheduler.
fn final_order(context: &RegionContext<'_>) -> Option<Vec<InstId>> {
    let attempt = context.post_ra?;
    let function = context.parent.compiled.after(Phase::PostRa);
    // The attempt's own order is the model's, and the function's is the compiler's.
    let regions = dag::regions(&context.parent.input.target, function, attempt.block);
    let mut orders = regions.iter().map(|region| region.instructions(function));
    orders.find(|order| order.contains(&attempt.before[0])).map(<[_]>::to_vec)
}

fn ignored_by_scheduler(context: &RegionContext<'_>) -> DirectiveFinding {
    let scheduling = &context.parent.input.target.compiler.scheduling;
    let strategy = strategy_name(scheduling, context.function).filter(|_| !context.function.allocated);
    let scheduler =
        strategy.map_or_else(|| "this target's scheduler".to_owned(), |name| format!("the scheduler {name}"));
    let title = format!("{scheduler} applies no directives");
    let finding = context.finding(Cause::SchedulerIgnores, context.directives.len(), title);
    let later = context.post_ra.and_then(|attempt| attempt.placement.as_ref());
    let later = later.map(|_| "the post-RA scheduler does, as far as the allocation lets it".to_owned());
    let finding = finding.cite([context.cite(context.directives[0].0, "has no effect on it")]).note(later);
    finding.help("choose another scheduler, or part the code with sched_barrier(0)")
}

/// A region with a group that is not met has at least one that is more than a note.
pub fn findings(context: &RegionContext<'_>) -> Vec<DirectiveFinding> {
    if context.is_ignored() {
        return vec![ignored_by_scheduler(context)];
    }
    let mut findings = iglp_opt::unknown_or_ignored(context);
    let stale = iglp_opt::stale_counts(context);
    let has_stale_counts = stale.is_some();
    findings.extend(stale);
    findings.extend(iglp_opt::failed_precondition(context));
    findings.extend(sched_barrier::findings(context));

    let outcomes = &context.groups.pipelines;
    for outcome in outcomes {
        // A strategy may make a pipeline in a later attempt alone.
        let mut filled = context.attempts().flat_map(|attempt| &attempt.placement).flat_map(|record| &record.pipelines);
        let Some(pipeline) = filled.find(|pipeline| pipeline.sync == outcome.sync) else { continue };
        let mut request = PipelineRequest::new(pipeline, outcomes.len() > 1);
        findings.extend(candidates::bad_operands(context, &mut request));
        if outcome.is_met() || has_stale_counts && request.is_from_strategy() {
            continue;
        }
        findings.extend(candidates::shortages(context, &mut request, outcome));
        for finding in order_findings(context, &request, outcome) {
            // A strategy's pipelines are one request, which its user can only take or leave.
            match findings.iter_mut().find(|known| request.is_from_strategy() && known.cause == finding.cause) {
                Some(known) if known.affected < finding.affected => *known = finding,
                Some(_) => {}
                None => findings.push(finding),
            }
        }
    }
    if !findings.iter().any(DirectiveFinding::is_failure) {
        findings.extend(unexplained(context));
    }
    findings
}

fn order_findings(
    context: &RegionContext<'_>,
    request: &PipelineRequest<'_>,
    outcome: &PipelineOutcome,
) -> Vec<DirectiveFinding> {
    if let Some(finding) = post_ra::undone(context, request, outcome) {
        vec![finding]
    } else if outcome.has_spare_slots || request.is_rest_met(context, outcome) {
        Vec::new()
    } else {
        assignment::findings(context, request)
    }
}

fn unexplained(context: &RegionContext<'_>) -> Option<DirectiveFinding> {
    let mut unmet = context.groups.outcomes(context.function);
    unmet.retain(|group| !group.status.is_honoured());
    let first = unmet.first()?;
    let title =
        format!("the final order does not meet {}, for no reason that the model knows", counted(unmet.len(), "group"));
    let mut notes = vec![format!("the first is group {} ({}) of sync id {}", first.number, first.mask, first.sync)];
    if context.parent.compiled.mispredicted.iter().any(|found| found.block == first.block_name) {
        notes.push("the model's order of this block is not the compiler's".to_owned());
    }
    let finding = context.finding(Cause::Unexplained, unmet.iter().map(|group| group.size).sum(), title);
    let finding = finding.cite([context.cite(context.directives[0].0, "is the region's first directive")]);
    Some(finding.note(notes).help("`check-llc` shows where the model and the compiler part"))
}
