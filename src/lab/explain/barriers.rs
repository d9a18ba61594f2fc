//! A `sched_barrier` whose mask does not say what its author meant.

use super::scene::{Scene, positions};
use super::{Cause, Finding, count};
use crate::iglp::{Fence, Mask};
use crate::program::InstId;
use crate::reuse::Phase;

pub fn judge(scene: &Scene<'_>) -> Vec<Finding> {
    let fences = scene.placement().into_iter().flat_map(|placement| placement.fences.iter().rev());
    fences
        .filter_map(|fence| implied(scene, fence).or_else(|| stray(scene, fence)).or_else(|| escaped(scene, fence)))
        .collect()
}

/// The classes that a mask leaves out although their wide bit is set, with those wide bits.
///
/// A wide bit on its own means its whole family. It leaves classes out only where the mask also
/// names some of them, or is written by exclusion, with every other family complete.
fn left_out(mask: Mask) -> (Mask, Mask) {
    let is_deliberate = |&(wide, narrow): &(Mask, Mask)| {
        mask.contains(wide)
            && !mask.contains(narrow)
            && (mask.intersects(narrow) || (mask | narrow).contains(Mask::all()))
    };
    let families = Mask::FAMILIES.into_iter().filter(is_deliberate);
    families.fold(Default::default(), |(classes, wides), (wide, narrow)| (classes | (narrow - mask), wides | wide))
}

fn implied(scene: &Scene<'_>, fence: &Fence) -> Option<Finding> {
    let (classes, wides) = left_out(fence.mask);
    let (above, below) = scene.first.before.split_at(*scene.written.get(&fence.directive)?);
    let is_loose = |id: InstId| classes.matches(scene.function, id) && !fence.mask.held().matches(scene.function, id);
    let is_code = |id: InstId| id == fence.directive || !Mask::of(&scene.function[id]).is_empty();
    // The barrier drifts too, so an instruction has crossed once it changes places with one from the other side.
    let crossings = |place: &dyn Fn(InstId) -> Option<usize>| -> Vec<(InstId, InstId)> {
        let placed = |&id: &InstId| Some((place(id).filter(|_| is_code(id))?, id));
        let last_above = above.iter().chain([&fence.directive]).filter_map(placed).max();
        let first_below = below.iter().filter_map(placed).min();
        let sunk =
            above.iter().filter_map(placed).filter_map(|own| Some((own.1, first_below.filter(|&it| it < own)?.1)));
        let risen =
            below.iter().filter_map(placed).filter_map(|own| Some((own.1, last_above.filter(|&it| it > own)?.1)));
        sunk.chain(risen).filter(|&(id, _)| is_loose(id)).collect()
    };
    let obtained = positions(scene.obtained());
    let mut crossed = crossings(&|id| obtained.get(&id).copied());
    let mut phase = scene.subject.first_phase();
    if crossed.is_empty() {
        (crossed, phase) = (crossings(&|id| scene.subject.twins.final_position(id)), Phase::PostRa);
    }
    let &(example, other) = crossed.first()?;
    let title = format!("the mask leaves out {classes}, but its {wides} bit lets that cross all the same");
    let mut mentions =
        vec![scene.mention(fence.directive, "does not hold it"), scene.mention(example, "is free to cross")];
    mentions.extend(
        (other != fence.directive).then(|| scene.mention(other, "changed places with it, from the other side")),
    );
    let fixed = (fence.mask & Mask::all()) - wides;
    let finding = Finding { phase, ..scene.finding(Cause::ImpliedMask, crossed.len(), title) };
    let finding = finding.showing(mentions).noting(stray_note(fence.mask));
    Some(finding.help(format!("clear the {wides} bit too: sched_barrier({:#x})", fixed.bits())))
}

fn stray(scene: &Scene<'_>, fence: &Fence) -> Option<Finding> {
    let title = stray_note(fence.mask)?;
    let known = fence.mask & Mask::all();
    let (effect, help) = match known.is_empty() {
        true => {
            ("lets no class cross".to_owned(), "name the classes that may cross, or write sched_barrier(0)".to_owned())
        }
        false => (format!("lets {known} cross"), format!("write sched_barrier({:#x})", known.bits())),
    };
    let finding = scene.finding(Cause::StrayMaskBits, 0, title).showing([scene.mention(fence.directive, effect)]);
    Some(finding.noting(later_meaning(fence.mask)).help(help))
}

pub fn stray_note(mask: Mask) -> Option<String> {
    (mask.stray_bits() != 0).then(|| format!("LLVM 22 ignores the bits {:#x} of the mask", mask.stray_bits()))
}

pub fn later_meaning(mask: Mask) -> Option<String> {
    const LDS_DMA: u32 = 0x800;
    (mask.stray_bits() == LDS_DMA)
        .then(|| "later releases use 0x800 for LDS DMA, which LLVM 22 counts as vmem_read (0x20)".to_owned())
}

fn escaped(scene: &Scene<'_>, fence: &Fence) -> Option<Finding> {
    let obtained = positions(scene.obtained());
    let has_crossed = |id: &&InstId| obtained.get(*id) < obtained.get(&fence.directive);
    let crossed: Vec<InstId> = fence.escaped.iter().filter(has_crossed).copied().collect();
    let title =
        format!("clustering pulls {} across a barrier whose mask holds it", count(crossed.len(), "instruction"));
    let mentions = [
        scene.mention(fence.directive, "gets its edges after clustering"),
        scene.mention(*crossed.first()?, "crossed"),
    ];
    let finding = scene.finding(Cause::CompetingRequest, crossed.len(), title).showing(mentions);
    Some(finding.help("use sched_barrier(0), which ends the region"))
}
