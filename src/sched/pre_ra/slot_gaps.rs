//! Follows the moves by which LLVM brings a region into its new order, for the gaps that they leave.

use crate::dag::Region;
use crate::program::Function;
use crate::sched::region::ScheduledRegion;
use crate::sched::zone::Zone;

/// A region's instructions as a ring, in which the last link stands for all that lies outside.
/// Models the entries of `SlotIndexes` (SlotIndexes.h).
struct IndexList {
    next: Vec<usize>,
    previous: Vec<usize>,
    /// The empty entries that follow each.
    gaps: Vec<u16>,
}

impl IndexList {
    fn outside(&self) -> usize {
        self.gaps.len() - 1
    }

    /// The new entry directly follows that of the instruction above it.
    /// Models `LiveIntervals::handleMove` (LiveIntervals.cpp).
    fn move_before(&mut self, moved: usize, anchor: usize) {
        let (above, below) = (self.previous[moved], self.next[moved]);
        self.gaps[above] = self.gaps[above].saturating_add(self.gaps[moved]).saturating_add(1);
        self.join(above, below);
        let above = self.previous[anchor];
        self.gaps[moved] = std::mem::take(&mut self.gaps[above]);
        self.join(above, moved);
        self.join(moved, anchor);
    }

    fn join(&mut self, above: usize, below: usize) {
        self.next[above] = below;
        self.previous[below] = above;
    }

    /// An instruction that already stands at its end of the unscheduled part does not move.
    /// Models `ScheduleDAGMILive::scheduleMI` (MachineScheduler.cpp).
    fn place(&mut self, placements: impl Iterator<Item = (usize, Zone)>) {
        let mut last_top = self.outside();
        let mut first_bottom = self.outside();
        for (node, zone) in placements {
            let anchor = if zone == Zone::Top { self.next[last_top] } else { first_bottom };
            let is_in_place = if zone == Zone::Top { anchor == node } else { self.next[node] == anchor };
            if !is_in_place {
                self.move_before(node, anchor);
            }
            *(if zone == Zone::Top { &mut last_top } else { &mut first_bottom }) = node;
        }
    }
}

/// To be called while the function still has the region's old order.
pub fn record(function: &mut Function, region: &Region, scheduled: &ScheduledRegion) {
    let before = &scheduled.attempt.before;
    let above = &function.blocks[region.block].order[..region.span.start];
    let above = above.iter().copied().rfind(|&id| !function[id].is_debug());
    let known = &mut function.slot_gaps;
    let leading = above.map_or(known.at_start[region.block], |id| known.after[id]);
    let count = before.len() + 1;
    let mut list = IndexList {
        next: (0..count).map(|link| (link + 1) % count).collect(),
        previous: (0..count).map(|link| (link + count - 1) % count).collect(),
        gaps: before.iter().map(|&id| known.after[id]).chain([leading]).collect(),
    };

    list.place(scheduled.placements.iter().map(|&(node, zone)| (node.as_u32() as usize, zone)));
    // A revert moves the instructions back from the top down. A copy that follows its user is moved once more too.
    if scheduled.attempt.revert().is_some() {
        list.place((0..before.len()).map(|node| (node, Zone::Top)));
    } else {
        list.place(scheduled.order.iter().map(|node| (node.as_u32() as usize, Zone::Top)));
    }

    for (&id, &gaps) in before.iter().zip(&list.gaps) {
        known.after[id] = gaps;
    }
    match above {
        Some(id) => known.after[id] = list.gaps[list.outside()],
        None => known.at_start[region.block] = list.gaps[list.outside()],
    }
}
