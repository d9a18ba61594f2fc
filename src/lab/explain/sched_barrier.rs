//! A `sched_barrier` that does not hold what its author meant it to.

use super::advice::{Advice, Change};
use super::context::RegionContext;
use super::finding::{Cause, DirectiveFinding};
use super::wording::{counted, spell_directive};
use crate::compile::{Positions, positions};
use crate::iglp::{SchedBarrier, SchedGroupMask};
use crate::program::{Directive, InstId};
use crate::reuse::Phase;

/// At most one for each barrier, from the top down.
pub fn findings(context: &RegionContext<'_>) -> Vec<DirectiveFinding> {
    let scheduled = positions(context.scheduled.iter().copied());
    let check = |barrier: &SchedBarrier| {
        implied_mask(context, barrier, &scheduled)
            .or_else(|| stray_bits(context, barrier))
            .or_else(|| pulled_by_cluster(context, barrier, &scheduled))
    };
    context.record().fences.iter().rev().filter_map(check).collect()
}

/// The classes that a mask leaves out although the wide bit of their family is set.
#[derive(Default)]
struct ImpliedClasses {
    classes: SchedGroupMask,
    wide_bits: SchedGroupMask,
}

impl ImpliedClasses {
    /// A wide bit on its own means its whole family. It leaves classes out only where the mask also
    /// names some of them, or is written by exclusion, with every other family complete.
    fn of(mask: SchedGroupMask) -> Self {
        let mut implied = Self::default();
        for (wide, narrow) in SchedGroupMask::FAMILIES {
            let is_deliberate = mask.intersects(narrow) || (mask | narrow).contains(SchedGroupMask::all());
            if mask.contains(wide) && !mask.contains(narrow) && is_deliberate {
                implied.classes |= narrow - mask;
                implied.wide_bits |= wide;
            }
        }
        implied
    }
}

/// An instruction that has crossed a barrier, and the one from the other side that it changed places with.
struct Crossing {
    id: InstId,
    passed: InstId,
}

/// The barrier drifts too, so an instruction has crossed once it changes places with one from the other side.
fn crossings(context: &RegionContext<'_>, barrier: InstId, order: &Positions) -> Vec<Crossing> {
    let placed = |code: &[InstId]| -> Vec<(usize, InstId)> {
        let is_code = |id: InstId| id == barrier || !context.parent.bits_of(id).is_empty();
        code.iter().filter(|&&id| is_code(id)).filter_map(|&id| Some((*order.get(&id)?, id))).collect()
    };
    let position = context.written[&barrier];
    let mut crossings = Vec::new();
    let below = placed(&context.code()[position..]);
    if let Some(&(first_below, passed)) = below.iter().min() {
        let sunk = placed(&context.code()[..position]).into_iter().filter(|&(at, _)| at > first_below);
        crossings.extend(sunk.map(|(_, id)| Crossing { id, passed }));
    }
    if let Some((last_above, passed)) = placed(&context.code()[..=position]).into_iter().max() {
        let risen = below.iter().filter(|&&(at, _)| at < last_above);
        crossings.extend(risen.map(|&(_, id)| Crossing { id, passed }));
    }
    crossings
}

fn implied_mask(
    context: &RegionContext<'_>,
    barrier: &SchedBarrier,
    scheduled: &Positions,
) -> Option<DirectiveFinding> {
    let ImpliedClasses { classes, wide_bits } = ImpliedClasses::of(barrier.mask);
    if classes.is_empty() {
        return None;
    }
    let is_free = |id| {
        context.parent.matches(classes, id) && !context.parent.matches(barrier.mask.held(context.parent.profile()), id)
    };
    let free_crossings = |order: &Positions| {
        let mut all = crossings(context, barrier.directive, order);
        all.retain(|crossing| is_free(crossing.id));
        all
    };
    let mut phase = context.parent.first_phase();
    let mut crossed = free_crossings(scheduled);
    if crossed.is_empty() {
        phase = Phase::PostRa;
        crossed = free_crossings(&context.parent.final_positions);
    }
    let example = crossed.first()?;
    let mut cited =
        vec![context.cite(barrier.directive, "does not hold it"), context.cite(example.id, "is free to cross")];
    if example.passed != barrier.directive {
        cited.push(context.cite(example.passed, "changed places with it, from the other side"));
    }
    let title = format!("the mask leaves out {classes}, but its {wide_bits} bit lets that cross all the same");
    let mended = context.parent.known_bits(barrier.mask) - wide_bits;
    let finding = DirectiveFinding { phase, ..context.finding(Cause::ImpliedMask, crossed.len(), title) };
    let finding = finding.cite(cited).note(ignored_bits(context, barrier.mask));
    let text = format!("clear the {wide_bits} bit too: sched_barrier({:#x})", mended.bits());
    Some(finding.advise([with_mask(barrier, mended, text)]))
}

fn with_mask(barrier: &SchedBarrier, mask: SchedGroupMask, text: impl Into<String>) -> Advice {
    let directive = Directive::Barrier { mask: mask.bits() };
    Advice::new(text, spell_directive(directive), Change::rewriting([(barrier.directive, Some(directive))]))
}

fn stray_bits(context: &RegionContext<'_>, barrier: &SchedBarrier) -> Option<DirectiveFinding> {
    let finding = context.finding(Cause::StrayMaskBits, 0, ignored_bits(context, barrier.mask)?);
    let finding = finding.note(later_meaning(context, barrier.mask));
    let known = context.parent.known_bits(barrier.mask);
    Some(if known.is_empty() {
        let finding = finding.cite([context.cite(barrier.directive, "lets no class cross")]);
        finding.advise([with_mask(barrier, known, "write sched_barrier(0)")]).help("name the classes that may cross")
    } else {
        let finding = finding.cite([context.cite(barrier.directive, format!("lets {known} cross"))]);
        finding.advise([with_mask(barrier, known, format!("write sched_barrier({:#x})", known.bits()))])
    })
}

/// Says which bits of a mask are ignored, if any are.
pub fn ignored_bits(context: &RegionContext<'_>, mask: SchedGroupMask) -> Option<String> {
    let release = context.parent.release();
    let stray = mask.stray_bits(context.parent.profile());
    (stray != 0).then(|| format!("LLVM {release} ignores the bits {stray:#x} of the mask"))
}

/// Says what later releases make of the ignored bits, if that is known.
pub fn later_meaning(context: &RegionContext<'_>, mask: SchedGroupMask) -> Option<String> {
    let release = context.parent.release();
    (mask.stray_bits(context.parent.profile()) == SchedGroupMask::LDS_DMA.bits())
        .then(|| format!("later releases use 0x800 for LDS DMA, which LLVM {release} counts as vmem_read (0x20)"))
}

fn pulled_by_cluster(
    context: &RegionContext<'_>,
    barrier: &SchedBarrier,
    scheduled: &Positions,
) -> Option<DirectiveFinding> {
    let has_crossed = |id: &InstId| scheduled.get(id) < scheduled.get(&barrier.directive);
    let crossed: Vec<InstId> = barrier.escaped.iter().copied().filter(has_crossed).collect();
    let &example = crossed.first()?;
    let title =
        format!("clustering pulls {} across a barrier whose mask holds it", counted(crossed.len(), "instruction"));
    let cited = [context.cite(barrier.directive, "gets its edges after clustering"), context.cite(example, "crossed")];
    let finding = context.finding(Cause::CompetingRequest, crossed.len(), title).cite(cited);
    Some(finding.advise([with_mask(barrier, SchedGroupMask::empty(), "use sched_barrier(0), which ends the region")]))
}
