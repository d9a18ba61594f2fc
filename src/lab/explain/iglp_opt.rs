//! The ways in which an `iglp_opt` comes to nothing, or to the wrong thing.

use super::advice::{Advice, Change};
use super::context::RegionContext;
use super::finding::{Cause, DirectiveFinding};
use super::wording::{counted, spell_directive};
use crate::iglp::SchedGroupMask;
use crate::profile::IglpStrategy;
use crate::program::{Directive, InstId, short_name};
use crate::reuse::{Counts, Phase, Staleness, Use};
use crate::sched::{Attempt, phase_of};

/// Each `iglp_opt` that has no strategy, or that does not count.
pub fn unknown_or_ignored(context: &RegionContext<'_>) -> Vec<DirectiveFinding> {
    let options = context.parent.options;
    let mut findings = Vec::new();
    for (position, &(id, directive)) in context.directives.iter().enumerate() {
        let Directive::Strategy { id: number } = directive else { continue };
        let below = context.directives.get(position + 1);
        // A strategy file is installed as an `iglp_opt` with a number that LLVM does not have.
        let is_installed = options.strategy.is_some() && context.function[id].origin.is_none();
        if context.parent.profile().strategy(number).is_none() && !is_installed {
            let title = format!("LLVM {} has no strategy {number}", context.parent.release());
            let crash = below
                .is_none()
                .then(|| "the compiler crashes when it schedules this region, or applies another strategy".to_owned());
            let valid = context.parent.profile().strategies.iter();
            let valid: Vec<String> = valid.map(|strategy| format!("{} ({})", strategy.id(), strategy.name())).collect();
            let help = format!("remove the call, or use one of {}", valid.join(", "));
            let finding = context.finding(Cause::UnknownStrategy, placeable(context), title);
            findings.push(finding.cite([context.cite(id, "asks for it")]).note(crash).help(help));
        } else if let Some(&(other, other_directive)) = below {
            let name = spell_directive(directive);
            let title = format!("{name} is ignored, because another directive lies below it in its region");
            let remove = |text| Advice::new(text, "that iglp_opt removed", Change::rewriting([(id, None)]));
            let advice = match other_directive {
                Directive::Strategy { .. } => {
                    vec![remove("keep one iglp_opt in the region: only the lowest directive counts")]
                }
                Directive::Group { .. } => vec![
                    remove("remove the iglp_opt"),
                    Advice::untried("remove the groups, or part them from it with sched_barrier(0)"),
                ],
                Directive::Barrier { .. } => {
                    let change = Change::moving([(id, directive)], context.region);
                    vec![Advice::new(
                        "move the iglp_opt below the region's last sched_barrier",
                        "the iglp_opt moved",
                        change,
                    )]
                }
            };
            let cited = [context.cite(id, "makes no groups"), context.cite(other, "lies below it")];
            findings.push(context.finding(Cause::IglpOptIgnored, placeable(context), title).cite(cited).advise(advice));
        }
    }
    findings
}

/// A strategy whose `shouldApplyStrategy` turned the region down.
pub fn failed_precondition(context: &RegionContext<'_>) -> Option<DirectiveFinding> {
    let used = context.record().strategy.as_ref().filter(|used| used.failed.is_some())?;
    // Where counts were stale, it is the test on the region's own counts that matters.
    let mut with_own_counts = context.parent.with_own_counts.into_iter().flat_map(|compiled| &compiled.attempts);
    let is_same = |other: &&Attempt| other.stage == context.first.stage && other.before.contains(&used.directive);
    let own = with_own_counts.find(is_same).unwrap_or(&context.first);
    let failed = own.placement.as_ref()?.strategy.as_ref()?.failed.as_ref()?;

    let has = |mask| context.matching(mask).next().is_some();
    let instead = |strategy: IglpStrategy, classes: &str| {
        let directive = Directive::Strategy { id: strategy.id() };
        let name = spell_directive(directive);
        let text = format!("{name} interleaves {classes} and matrix instructions in a region of any shape");
        let is_known = context.parent.profile().strategies.contains(&strategy);
        is_known.then(|| Advice::new(text, name, Change::rewriting([(used.directive, Some(directive))])))
    };
    let mut advice = Vec::new();
    if context.function.allocated {
        advice.push(Advice::untried("explain the IR, or MIR from before allocation, where the counts are taken"));
    } else if !has(SchedGroupMask::MFMA) {
        advice.push(Advice::untried("move the call into the region that has the matrix instructions, or remove it"));
    } else {
        advice.extend(instead(IglpStrategy::SimpleExp, "exps").filter(|_| has(SchedGroupMask::TRANS)));
        advice.extend(instead(IglpStrategy::SmallGemm, "LDS accesses").filter(|_| has(SchedGroupMask::DS)));
        let removal = Change::rewriting([(used.directive, None)]);
        advice.push(Advice::new("remove the call, which orders nothing here", "the call removed", removal));
    }
    let title = format!("the strategy {} does not fit this region, so it made no groups", used.name.as_ref()?);
    let finding = context.finding(Cause::StrategyPrecondition, placeable(context), title);
    let notes = [format!("it needs {}", failed.needs), format!("it found {}", failed.found)];
    Some(finding.cite([context.cite(used.directive, "asks for it")]).note(notes).advise(advice))
}

/// The first attempt at which counts from elsewhere gave another order than the region's own do.
pub fn stale_counts(context: &RegionContext<'_>) -> Option<DirectiveFinding> {
    let used = context.record().strategy.as_ref()?;
    let mut attempts = context.attempts().chain(context.post_ra);
    let (attempt, moved) = attempts.find_map(|attempt| Some((attempt, moved_by_stale_counts(context, attempt)?)))?;
    let phase = phase_of(attempt.stage);
    let Staleness { stale, right, writer } = staleness(context, attempt, phase)?;

    let is_same_function = writer.function == context.function.name;
    let writing_block = writer.region.filter(|_| is_same_function).and_then(|region| {
        context.function.blocks.values().find(|block| block.former_number.unwrap_or(block.number) == region.block)
    });
    let place = match writing_block {
        Some(block) => format!("a region in {}", block.name()),
        None => format!("`{}`", short_name(&writer.function)),
    };
    let help = if is_same_function {
        "use this strategy in one region of the function only, and write the others' groups with sched_group_barrier"
    } else {
        "compile the function in a compiler process of its own, or write its groups with sched_group_barrier"
    };
    let notes = [
        format!("LLVM {} keeps them in statics: {}", context.parent.release(), differences(stale, right)),
        format!("with the region's own counts, {} would stand elsewhere", counted(moved, "instruction")),
    ];
    let title = format!("iglp_opt({}) used counts that {place} left behind", used.id);
    let finding = DirectiveFinding { phase, ..context.finding(Cause::StaleAnalysis, moved, title) };
    Some(finding.cite([context.cite(used.directive, "is shaped by them")]).note(notes).help(help))
}

/// How many instructions stand elsewhere than with the region's own counts, if any do.
fn moved_by_stale_counts(context: &RegionContext<'_>, attempt: &Attempt) -> Option<usize> {
    if !attempt.placement.as_ref()?.strategy.as_ref()?.stale {
        return None;
    }
    let is_same = |other: &&Attempt| other.stage == attempt.stage && other.before == attempt.before;
    let other = context.parent.with_own_counts?.attempts.iter().find(is_same)?;
    let is_after_allocation = phase_of(attempt.stage) == Phase::PostRa;
    let function =
        if is_after_allocation { context.parent.compiled.after(Phase::Allocation) } else { context.function };
    let is_code = |id: &&InstId| function[**id].directive().is_none();
    let pairs = attempt.kept().iter().filter(is_code).zip(other.kept().iter().filter(is_code));
    let moved = pairs.filter(|(stale, own)| stale != own).count();
    (moved > 0).then_some(moved)
}

fn staleness<'a>(context: &RegionContext<'a>, attempt: &Attempt, phase: Phase) -> Option<&'a Staleness> {
    for event in &context.parent.store.events {
        if let Use::Stale(staleness) = &event.kind
            && event.function == context.function.name
            && event.region == Some(attempt.region)
            && event.phase == phase
        {
            return Some(staleness);
        }
    }
    None
}

fn differences(stale: &Counts, right: &Counts) -> String {
    const SHOWN: usize = 4;
    let differing = stale.iter().filter_map(|(name, &value)| {
        // An analysis that gave up early has not counted everything.
        let own = right.get(name).copied().unwrap_or(0);
        (own != value).then(|| format!("{name} is {value}, not {own}"))
    });
    differing.take(SHOWN).collect::<Vec<_>>().join("; ")
}

/// How many instructions a strategy would have placed.
fn placeable(context: &RegionContext<'_>) -> usize {
    context.matching(SchedGroupMask::MFMA | SchedGroupMask::TRANS | SchedGroupMask::DS | SchedGroupMask::VMEM).count()
}
