//! Finds the places in the IR from which directives reach the hot loop, by compiling it with a marker in each.

use std::collections::BTreeSet;
use std::ops::Range;

use rayon::prelude::*;

use super::listing::TunableIr;
use super::recompile::IrRecompiler;
use super::slots::{self, DirectiveSlot, IrPlace, KeptBarriers, SlotAnchor, SlottedFunction, slot_of};
use crate::compiler::{Scheduler, Stop};
use crate::dag;
use crate::diagnostic::Result;
use crate::ir::IrRole;
use crate::lab::hand_written::BarrierRole;
use crate::program::Function;
use crate::target::Target;

/// A longer region is also tried in pieces, in which the scheduler strays less and groups are linked far sooner.
const LONG_REGION: usize = 250;
/// For each way of cutting it: a piece ends at the first workgroup barrier after this many instructions.
const SHORTEST_PIECES: [usize; 2] = [150, 30];

/// Slots and removals, before the compiler has shown what they come to.
struct LayoutRequest {
    slots: Vec<DirectiveSlot>,
    kept: KeptBarriers,
    removed: Vec<usize>,
}

/// The layout for `iglp_opt`, then those for groups. There are none if no block of the IR is the hot loop's.
pub fn layouts(recompiler: &IrRecompiler, original: &Function, role: BarrierRole) -> Result<Vec<SlottedFunction>> {
    let ir = &recompiler.ir;
    // The compiler makes some functions itself, such as those that it outlines.
    let Some(blocks) = ir.blocks(&original.name) else { return Ok(Vec::new()) };
    let places: Vec<DirectiveSlot> = positions(blocks).filter_map(|position| slot_at(ir, position)).collect();
    let probe = compile(recompiler, original, LayoutRequest::new(ir, places.clone(), KeptBarriers::None, blocks))?;
    let regions = marked_regions(recompiler.target(), &probe.function, places.len());

    // A slot at a workgroup barrier serves only to cut a region; every other ends one already.
    let on_hot_path: BTreeSet<usize> =
        regions.iter().flat_map(|region| &region.markers).map(|&(_, slot)| slot).collect();
    let mut region_ends: Vec<DirectiveSlot> = on_hot_path.iter().map(|&slot| places[slot].clone()).collect();
    region_ends.retain(|slot| slot.anchor != SlotAnchor::WorkgroupBarrier);
    let has_a_slot = |block: &&Range<usize>| region_ends.iter().any(|slot| block.contains(&position_of(slot)));
    let hot: Vec<Range<usize>> = blocks.iter().filter(has_a_slot).cloned().collect();
    let Some(stock_slot) = stock_slot(ir, &hot) else { return Ok(Vec::new()) };
    let mut without_boundaries = region_ends.clone();
    without_boundaries.retain(|slot| slot.anchor != SlotAnchor::RegionBoundary);

    let mut for_groups = Vec::<LayoutRequest>::new();
    let mut add = |slots: Vec<DirectiveSlot>, kept| {
        let request = LayoutRequest::new(ir, slots, kept, &hot);
        if !for_groups.iter().any(|known| known.slots == request.slots && known.removed == request.removed) {
            for_groups.push(request);
        }
    };
    // Around inline assembly the author's barriers are most likely needed, so the layouts that keep them come first.
    let (usual_slots, usual_kept) = match role {
        BarrierRole::Hint => (&without_boundaries, KeptBarriers::None),
        BarrierRole::Checked | BarrierRole::Unchecked => (&region_ends, KeptBarriers::All),
    };
    add(usual_slots.clone(), usual_kept);
    if role != BarrierRole::Unchecked {
        add(without_boundaries.clone(), KeptBarriers::None);
        add(region_ends.clone(), KeptBarriers::Boundaries);
    }
    for shortest in SHORTEST_PIECES {
        let cuts = cuts(&regions, &places, shortest).into_iter();
        let mut slots = usual_slots.clone();
        slots.extend(cuts.map(|slot| DirectiveSlot { ends_region: true, ..places[slot].clone() }));
        slots.sort_by_key(position_of);
        add(slots, usual_kept);
    }
    let mut requests = vec![LayoutRequest::new(ir, vec![stock_slot], KeptBarriers::All, &hot)];
    requests.extend(for_groups);
    requests.into_par_iter().map(|request| compile(recompiler, original, request)).collect()
}

impl LayoutRequest {
    /// All groups and `iglp_opt`s in `blocks` go, and the barriers that are not `kept`.
    fn new(ir: &TunableIr, slots: Vec<DirectiveSlot>, kept: KeptBarriers, blocks: &[Range<usize>]) -> Self {
        let goes = |&position: &usize| match ir.role(position) {
            IrRole::Pipeline => true,
            IrRole::MaskedBarrier => kept != KeptBarriers::All,
            IrRole::RegionBoundary => kept == KeptBarriers::None,
            _ => false,
        };
        Self { slots, kept, removed: positions(blocks).filter(goes).collect() }
    }
}

fn compile(recompiler: &IrRecompiler, original: &Function, request: LayoutRequest) -> Result<SlottedFunction> {
    let LayoutRequest { slots, kept, removed } = request;
    let marked = slots::edits(&slots, &removed, |slot| vec![slots::marker(slot)]);
    let function = recompiler.function_at(original, &marked, Stop::Before(Scheduler::PreRa))?;
    Ok(SlottedFunction::new(recompiler.target(), function, slots, kept, removed))
}

fn positions(blocks: &[Range<usize>]) -> impl Iterator<Item = usize> {
    blocks.iter().cloned().flatten()
}

fn position_of(slot: &DirectiveSlot) -> usize {
    slot.place.as_ref().expect("the survey's slots are in IR").position
}

fn slot_at(ir: &TunableIr, position: usize) -> Option<DirectiveSlot> {
    let anchor = match ir.role(position) {
        IrRole::Terminator => SlotAnchor::BlockEnd,
        IrRole::SetPriority => SlotAnchor::SetPriority,
        IrRole::RegionBoundary => SlotAnchor::RegionBoundary,
        IrRole::WorkgroupBarrier => SlotAnchor::WorkgroupBarrier,
        _ => return None,
    };
    Some(slot(ir, anchor, position))
}

fn slot(ir: &TunableIr, anchor: SlotAnchor, position: usize) -> DirectiveSlot {
    // A branch that the optimiser made has no line, so the nearest statement above it in its block stands in.
    let above = (0..position).rev().take_while(|&other| ir.role(other) != IrRole::Terminator);
    let source_line =
        [position].into_iter().chain(above).find_map(|at| ir.source_line(at).filter(|found| found.line > 0));
    let place = IrPlace { position, line: ir.line(position), source_line };
    DirectiveSlot { anchor, place: Some(place), ends_region: false }
}

/// Above the first matrix instruction of the block that has most, or else at the end of the longest block.
fn stock_slot(ir: &TunableIr, hot: &[Range<usize>]) -> Option<DirectiveSlot> {
    let matrices = |block: &Range<usize>| block.clone().filter(|&position| ir.role(position) == IrRole::Matrix);
    let hottest = hot.iter().max_by_key(|block| (matrices(block).count(), block.len()))?;
    Some(match matrices(hottest).next() {
        Some(position) => slot(ir, SlotAnchor::FirstMatrix, position),
        None => slot(ir, SlotAnchor::BlockEnd, hottest.end - 1),
    })
}

/// A scheduling region of the hot path, without its debug instructions.
struct MarkedRegion {
    length: usize,
    /// Each marker's position in the region, and its slot.
    markers: Vec<(usize, usize)>,
}

fn marked_regions(target: &Target, function: &Function, slot_count: usize) -> Vec<MarkedRegion> {
    let mut regions = Vec::new();
    for region in function.hot_blocks().into_iter().flat_map(|block| dag::regions(target, function, block)) {
        let mut marked = MarkedRegion { length: 0, markers: Vec::new() };
        for &id in region.instructions(function).iter().filter(|&&id| !function[id].is_debug()) {
            if let Some(slot) = slot_of(&function[id]).filter(|&slot| slot < slot_count) {
                marked.markers.push((marked.length, slot));
            }
            marked.length += 1;
        }
        regions.push(marked);
    }
    regions
}

/// The slots at workgroup barriers that cut the long regions into pieces of at least `shortest` instructions.
fn cuts(regions: &[MarkedRegion], places: &[DirectiveSlot], shortest: usize) -> BTreeSet<usize> {
    let mut cuts = BTreeSet::new();
    for region in regions.iter().filter(|region| region.length > LONG_REGION) {
        let mut start = 0;
        for &(position, slot) in &region.markers {
            let shorter_piece = (position - start).min(region.length - position);
            if places[slot].anchor == SlotAnchor::WorkgroupBarrier && shorter_piece >= shortest {
                cuts.insert(slot);
                start = position;
            }
        }
    }
    cuts
}
