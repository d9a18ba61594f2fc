//! The ways in which an `iglp_opt` comes to nothing, or to the wrong thing.

use super::scene::{Scene, attempts_at};
use super::{Cause, Finding, count, spell};
use crate::iglp::{Mask, strategy_name};
use crate::program::{Directive, InstId};
use crate::reuse::{Counts, Phase, Staleness, Use};
use crate::sched::{Attempt, phase_of};

/// Each `iglp_opt` that has no strategy, or that does not count.
pub fn misuse(scene: &Scene<'_>) -> Vec<Finding> {
    let is_installed = scene.subject.options.strategy.is_some();
    let judge = |(position, &(id, directive)): (usize, &(InstId, Directive))| {
        let Directive::Strategy { id: number } = directive else { return None };
        let below = scene.directives.get(position + 1);
        if strategy_name(number).is_none() && !(is_installed && scene.function[id].origin.is_none()) {
            let finding =
                scene.finding(Cause::UnknownStrategy, work(scene), format!("LLVM 22 has no strategy {number}"));
            let finding = finding.showing([scene.mention(id, "asks for it")]);
            let crash = below.is_none().then(|| "llc crashes when it schedules this region".to_owned());
            return Some(finding.noting(crash).help(
                "use 0 (small GEMM), 1 (single-wave GEMM), 2 (exp interleave) or 3 (simple exp), or remove the call",
            ));
        }
        let &(other, kind) = below?;
        let title = format!("{} is ignored, because another directive lies below it in its region", spell(directive));
        let help = match kind {
            Directive::Strategy { .. } => "keep one iglp_opt in the region: only the lowest directive counts",
            Directive::Group { .. } => "remove either the iglp_opt or the groups, or part them with sched_barrier(0)",
            Directive::Barrier { .. } => "move the iglp_opt below the region's last sched_barrier",
        };
        let mentions = [scene.mention(id, "makes no groups"), scene.mention(other, "lies below it")];
        Some(scene.finding(Cause::IglpOptIgnored, work(scene), title).showing(mentions).help(help))
    };
    scene.directives.iter().enumerate().filter_map(judge).collect()
}

pub fn precondition(scene: &Scene<'_>) -> Option<Finding> {
    let used = scene.placement()?.strategy.as_ref()?;
    // With stale counts, it is the region's own test that matters.
    let own = scene.subject.fresh.and_then(|fresh| attempts_at(fresh, used.directive).next()).unwrap_or(&scene.first);
    let failed = used.failed.as_ref().and(own.placement.as_ref()?.strategy.as_ref()?.failed.as_ref())?;
    let title = format!("the strategy {} does not fit this region, so it made no groups", used.name.as_ref()?);
    let has = |mask: Mask| scene.first.before.iter().any(|&id| mask.matches(scene.function, id));
    let mut finding = scene.finding(Cause::StrategyPrecondition, work(scene), title);
    finding = finding.showing([scene.mention(used.directive, "asks for it")]);
    finding = finding.noting([format!("it needs {}", failed.needs), format!("it found {}", failed.found)]);
    Some(finding.help(match (has(Mask::MFMA), has(Mask::TRANS)) {
        _ if scene.function.allocated => "explain the IR, or MIR from before allocation, where the counts are taken",
        (false, _) => "move the call into the region that has the matrix instructions, or remove it",
        (true, true) => "iglp_opt(3) interleaves exps and matrix instructions in a region of any shape",
        (true, false) => "iglp_opt(0) interleaves LDS accesses and matrix instructions in a region of any shape",
    }))
}

/// The first attempt at which counts from elsewhere gave another order than the region's own do.
pub fn stale(scene: &Scene<'_>) -> Option<Finding> {
    let (fresh, used) = (scene.subject.fresh?, scene.placement()?.strategy.as_ref()?);
    let is_stale =
        |attempt: &Attempt| attempt.placement.iter().flat_map(|found| &found.strategy).any(|used| used.stale);
    let changed = |attempt: &Attempt| {
        let is_same = |other: &&Attempt| other.stage == attempt.stage && other.before == attempt.before;
        let other = fresh.attempts.iter().find(is_same).filter(|_| is_stale(attempt))?;
        let function = scene.subject.compiled.after(phase_of(attempt.stage));
        let code = |order: &'_ [InstId]| -> Vec<InstId> {
            order.iter().copied().filter(|&id| function[id].directive().is_none()).collect()
        };
        let moved = code(attempt.kept()).iter().zip(code(other.kept())).filter(|&(&ours, own)| ours != own).count();
        (moved > 0).then_some(moved)
    };
    let (attempt, moved) =
        scene.attempts().chain(scene.post_ra).find_map(|attempt| Some((attempt, changed(attempt)?)))?;
    let phase = phase_of(attempt.stage);
    let Staleness { stale, right, writer } = staleness(scene, attempt, phase)?;
    let is_near = writer.function == scene.function.name;
    let place = match writer.region.filter(|_| is_near) {
        Some(region) => format!("a region in bb.{}", region.block),
        None => format!("`{}`", writer.function),
    };
    let title = format!("iglp_opt({}) used counts that {place} left behind", used.id);
    let finding = Finding { phase, ..scene.finding(Cause::StaleAnalysis, moved, title) };
    let notes = [
        format!("LLVM 22 keeps them in statics: {}", differences(stale, right)),
        format!("with the region's own counts, {} would stand elsewhere", count(moved, "instruction")),
    ];
    Some(finding.showing([scene.mention(used.directive, "is shaped by them")]).noting(notes).help(if is_near {
        "use this strategy in one region of the function only, and write the others' groups with sched_group_barrier"
    } else {
        "compile the function in a compiler process of its own, or write its groups with sched_group_barrier"
    }))
}

fn staleness<'a>(scene: &Scene<'a>, attempt: &Attempt, phase: Phase) -> Option<&'a Staleness> {
    let here = (scene.function.name.as_str(), Some(attempt.region), phase);
    let events = scene.subject.store.events.iter();
    events.filter(|event| (event.function.as_str(), event.region, event.phase) == here).find_map(|event| {
        match &event.kind {
            Use::Stale(staleness) => Some(staleness.as_ref()),
            _ => None,
        }
    })
}

fn differences(stale: &Counts, right: &Counts) -> String {
    const SHOWN: usize = 4;
    let differing = stale.iter().filter_map(|(name, &value)| {
        let own = right.get(name).copied().unwrap_or(0);
        (own != value).then(|| format!("{name} is {value}, not {own}"))
    });
    differing.take(SHOWN).collect::<Vec<_>>().join("; ")
}

/// The instructions that a strategy would have placed.
fn work(scene: &Scene<'_>) -> usize {
    let placed = Mask::MFMA | Mask::TRANS | Mask::DS | Mask::VMEM;
    scene.first.before.iter().filter(|&&id| placed.matches(scene.function, id)).count()
}
