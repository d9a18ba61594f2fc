//! Finds the places in the IR from which directives reach the hot loop, by compiling it with a marker in each.

use std::collections::BTreeSet;
use std::ops::Range;

use rayon::prelude::*;

use super::listing::{DirectiveEdits, TunableIr};
use super::options::{TuneForm, TuneOptions};
use super::recompile::IrRecompiler;
use super::slots::{DirectiveSlot, IrPlace, KeptBarriers, SlotAnchor, SlotLayout, SlottedFunction, slot_of};
use super::source::{PastePoint, shared_barrier, tie_copies};
use crate::dag;
use crate::diagnostic::Result;
use crate::ir::IrRole;
use crate::lab::hand_written::BarrierRole;
use crate::program::Function;
use crate::target::{Class, Target, Traits};

/// A longer region is also tried in pieces, in which the scheduler strays less and groups are linked far sooner.
const LONG_REGION: usize = 250;
/// A piece ends at the first workgroup barrier after this many instructions.
const SHORTEST_PIECE: usize = 150;

/// The ways of putting directives into one loop.
pub struct Survey {
    /// Its only slot is where authors put an `iglp_opt`.
    pub stock: SlotLayout,
    /// The same in a function, where no compiler will put it there.
    pub stock_function: Option<SlottedFunction>,
    /// For groups. There is at least one.
    pub layouts: Vec<SlottedFunction>,
}

/// Absent if no block of the IR is the hot loop's. Each layout is compiled with the edits of `base`.
pub fn survey(
    recompiler: &IrRecompiler,
    original: &Function,
    base: &DirectiveEdits,
    role: BarrierRole,
    options: &TuneOptions,
) -> Result<Option<Survey>> {
    let ir = recompiler.ir;
    let compile = |layout: SlotLayout| recompiler.slotted(original, base, layout);
    // The compiler makes some functions itself, such as those that it outlines.
    let Some(blocks) = ir.blocks(&original.name) else { return Ok(None) };
    let places: Vec<DirectiveSlot> = positions(blocks).filter_map(|position| slot_at(ir, position)).collect();
    let probe = compile(layout(ir, places.clone(), KeptBarriers::None, blocks))?;
    let regions = marked_regions(recompiler.target(), &probe.function, places.len());

    let on_hot_path: BTreeSet<usize> =
        regions.iter().flat_map(|region| &region.markers).map(|found| found.slot).collect();
    let hot_places: Vec<DirectiveSlot> = on_hot_path.iter().map(|&slot| places[slot].clone()).collect();
    // A slot at a workgroup barrier serves only to cut a region; every other ends one already.
    let mut region_ends = hot_places.clone();
    region_ends.retain(|slot| slot.anchor != SlotAnchor::WorkgroupBarrier);
    let has_a_slot = |block: &&Range<usize>| region_ends.iter().any(|slot| block.contains(&slot.position()));
    let hot: Vec<Range<usize>> = blocks.iter().filter(has_a_slot).cloned().collect();
    let Some(mut stock_slot) = stock_slot(ir, &hot) else { return Ok(None) };
    // A matrix instruction is often the body of an inner loop, and the end of its region is a better place for a line.
    if options.form != TuneForm::Ir
        && let Some(end) = region_ends.iter().find(|end| end.position() >= stock_slot.position())
    {
        stock_slot = end.clone();
    }
    let mut without_boundaries = region_ends.clone();
    without_boundaries.retain(|slot| slot.anchor != SlotAnchor::RegionBoundary);

    // A line that is deleted takes its copies in other code along, and nothing checks what they guard there.
    let may_break_other_code = options.form != TuneForm::Ir
        && recompiler.may_need_barriers()
        && shared_barrier(ir, &positions(&hot).collect()).is_some();
    let role = if may_break_other_code { BarrierRole::Unchecked } else { role };
    // Barriers that are more than hints are most likely needed, so the layout that keeps them comes first.
    let usual = match role {
        BarrierRole::Hint => (without_boundaries.clone(), KeptBarriers::None),
        BarrierRole::Phases | BarrierRole::Checked | BarrierRole::Unchecked => (region_ends.clone(), KeptBarriers::All),
    };
    let mut requests = vec![usual.clone()];
    for is_cut in [Marker::is_good_cut, |_: &Marker| true] {
        let (mut slots, kept) = usual.clone();
        let cuts =
            cuts(&regions, |marker| places[marker.slot].anchor == SlotAnchor::WorkgroupBarrier && is_cut(marker));
        slots.extend(cuts.into_iter().map(|slot| DirectiveSlot { ends_region: true, ..places[slot].clone() }));
        slots.sort_by_key(DirectiveSlot::position);
        requests.push((slots, kept));
    }
    if role != BarrierRole::Unchecked {
        requests.extend([(without_boundaries, KeptBarriers::None), (region_ends, KeptBarriers::Boundaries)]);
    }

    let mut layouts = Vec::<SlotLayout>::new();
    for (mut slots, kept) in requests {
        if options.form != TuneForm::Ir {
            slots = tie_copies(ir, slots, &hot_places, &hot);
        }
        let layout = layout(ir, slots, kept, &hot);
        if !layouts.iter().any(|known| known.slots == layout.slots && known.removed == layout.removed) {
            layouts.push(layout);
        }
    }
    // Each takes a compile as far as the scheduler.
    layouts.truncate(options.most_trials.map_or(usize::MAX, |most| most.div_ceil(2).max(1) as usize));
    let layouts = layouts.into_par_iter().map(compile).collect::<Result<_>>()?;
    Ok(Some(Survey { stock: layout(ir, vec![stock_slot], KeptBarriers::All, &hot), stock_function: None, layouts }))
}

/// All groups and `iglp_opt`s in `blocks` go, and the barriers that are not `kept`.
fn layout(ir: &TunableIr, slots: Vec<DirectiveSlot>, kept: KeptBarriers, blocks: &[Range<usize>]) -> SlotLayout {
    let goes = |&position: &usize| match ir.role(position) {
        IrRole::Pipeline => true,
        IrRole::MaskedBarrier => kept != KeptBarriers::All,
        IrRole::RegionBoundary => kept == KeptBarriers::None,
        _ => false,
    };
    let removed: Vec<usize> = positions(blocks).filter(goes).collect();
    let statements: Option<BTreeSet<_>> =
        removed.iter().map(|&position| ir.inlined_positions(position)?.pop()).collect();
    SlotLayout {
        slots,
        kept,
        old_lines: statements.map(Vec::from_iter),
        drops_barriers: removed.iter().any(|&position| ir.role(position) != IrRole::Pipeline),
        removed,
    }
}

fn positions(blocks: &[Range<usize>]) -> impl Iterator<Item = usize> {
    blocks.iter().cloned().flatten()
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
    let paste_point = PastePoint::above(ir, position);
    let place = IrPlace { position, line: ir.line(position), paste_point, copies: Vec::new() };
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
    markers: Vec<Marker>,
}

struct Marker {
    /// In its region.
    position: usize,
    slot: usize,
    /// Whether the last access above it stores to LDS.
    follows_lds_write: bool,
    /// How far above it the last matrix instruction is, or else the region's start. Absent in a region without any.
    matrix_distance: Option<usize>,
}

impl Marker {
    /// A cut between a load and its wait keeps other work out of that stall, and none is in flight after an LDS write.
    /// One far below the last matrix instruction, as after a softmax, keeps all that work from hiding behind the next.
    fn is_good_cut(&self) -> bool {
        self.follows_lds_write && self.matrix_distance.is_none_or(|distance| distance < SHORTEST_PIECE)
    }
}

fn marked_regions(target: &Target, function: &Function, slot_count: usize) -> Vec<MarkedRegion> {
    let mut regions = Vec::new();
    for region in function.hot_blocks().into_iter().flat_map(|block| dag::regions(target, function, block)) {
        let mut marked = MarkedRegion { length: 0, markers: Vec::new() };
        let mut follows_lds_write = false;
        let has_matrix = region.instructions(function).iter().any(|&id| function[id].class() == Class::Matrix);
        let mut last_matrix = has_matrix.then_some(0);
        for instruction in
            region.instructions(function).iter().map(|&id| &function[id]).filter(|found| !found.is_debug())
        {
            if let Some(slot) = slot_of(instruction).filter(|&slot| slot < slot_count) {
                let matrix_distance = last_matrix.map(|position| marked.length - position);
                marked.markers.push(Marker { position: marked.length, slot, follows_lds_write, matrix_distance });
            } else if instruction.class() == Class::Matrix {
                last_matrix = Some(marked.length);
            } else if instruction.is(Traits::LOAD | Traits::STORE)
                && instruction.is(Traits::DS | Traits::BUFFER | Traits::FLAT)
            {
                follows_lds_write = instruction.traits.contains(Traits::DS | Traits::STORE);
            }
            marked.length += 1;
        }
        regions.push(marked);
    }
    regions
}

/// The slots that cut the long regions into pieces, among those that may.
fn cuts(regions: &[MarkedRegion], may_cut: impl Fn(&Marker) -> bool) -> BTreeSet<usize> {
    let mut cuts = BTreeSet::new();
    for region in regions.iter().filter(|region| region.length > LONG_REGION) {
        let mut start = 0;
        for marker in region.markers.iter().filter(|marker| may_cut(marker)) {
            if (marker.position - start).min(region.length - marker.position) >= SHORTEST_PIECE {
                cuts.insert(marker.slot);
                start = marker.position;
            }
        }
    }
    cuts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lab::tune::slots;
    use crate::mir::testing::function;

    /// Whether a marker below a piece's length of other work and an LDS write is a good cut, between this code.
    fn is_good_cut_between(above: &str, below: &str) -> bool {
        let work = "S_NOP 0\n".repeat(SHORTEST_PIECE);
        let write = "DS_WRITE_B32_gfx9 undef %0:vgpr_32, undef %1:vgpr_32, 0, 0, implicit $exec";
        let sync = slots::marker(0).spelling().1[2].immediate().unwrap();
        let (target, function) =
            function("gfx942", &format!("{above}\n{work}{write}\nSCHED_GROUP_BARRIER 0, 0, {sync}\n{below}"));
        marked_regions(&target, &function, 1)[0].markers[0].is_good_cut()
    }

    #[test]
    fn a_cut_below_much_other_work_is_good_only_in_a_region_without_matrix_instructions() {
        let mfma = "%2:vreg_128 = V_MFMA_F32_16X16X16F16_vgprcd_e64 undef %3:vreg_64, undef %4:vreg_64, 0, 0, 0, 0";
        assert!(!is_good_cut_between(mfma, "") && !is_good_cut_between("", mfma));
        assert!(is_good_cut_between("", ""));
    }
}
