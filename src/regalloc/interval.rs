//! A live interval: when each lane of a value needs its register.

use cranelift_entity::entity_impl;
use smallvec::SmallVec;

use super::slot_indexes::{InstrIndex, SlotIndex, SlotIndexes, def_slot, use_slot};
use crate::program::VirtualId;
use crate::target::{Lanes, RegisterClass};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct IntervalId(u32);
entity_impl!(IntervalId, "interval");

/// A physical register, known by its first unit. The class of the interval that it holds gives its size.
pub type FirstUnit = u16;

/// These lanes are live from `start` until just before `end`. Models `LiveRange::Segment` (LiveInterval.h).
#[derive(Clone, Copy, Debug)]
pub struct LiveSegment {
    pub start: SlotIndex,
    pub end: SlotIndex,
    pub lanes: Lanes,
}

/// All that one instruction does with one register.
#[derive(Clone, Copy, Debug, Default)]
pub struct InstrAccess {
    pub position: InstrIndex,
    pub read: Lanes,
    pub written: Lanes,
    pub live_after: Lanes,
    /// The write is `undef`: the other lanes' values end here.
    pub is_undef_write: bool,
    pub early_clobber: bool,
}

/// Models `LiveInterval` (LiveInterval.h). Each segment names its lanes, in the place of subranges.
#[derive(Clone, Debug, Default)]
pub struct LiveInterval {
    /// Absent on an interval that stands for a fixed register, or for where a spilled value lies in another file.
    pub register: Option<VirtualId>,
    pub class: RegisterClass,
    pub segments: SmallVec<[LiveSegment; 1]>,
    /// Ascending, once the interval is built.
    pub accesses: SmallVec<[InstrAccess; 2]>,
    /// Whether it is live out of some block.
    pub leaves_block: bool,
    /// The register that it is assigned to.
    pub unit: Option<FirstUnit>,
}

impl LiveInterval {
    /// From its first slot to just past its last.
    pub fn extent(&self) -> Option<(SlotIndex, SlotIndex)> {
        let start = self.segments.iter().map(|segment| segment.start).min()?;
        Some((start, self.segments.iter().map(|segment| segment.end).max()?))
    }

    pub fn lanes_at(&self, slot: SlotIndex) -> Lanes {
        let begun = self.segments.iter().take_while(|segment| segment.start <= slot);
        begun.filter(|segment| slot < segment.end).fold(0, |lanes, segment| lanes | segment.lanes)
    }

    /// For how long some lane is live. Models `LiveInterval::getSize` (LiveInterval.cpp).
    pub fn length(&self, indexes: &SlotIndexes) -> u64 {
        debug_assert!(self.segments.is_sorted_by_key(|segment| segment.start));
        let Some(first) = self.segments.first() else { return 0 };
        let mut length = 0;
        let mut run = first.start..first.end;
        for segment in &self.segments[1..] {
            // Segments of different lanes overlap, and a slot counts once.
            if segment.start > run.end {
                length += indexes.distance(run.start, run.end);
                run.start = segment.start;
            }
            run.end = run.end.max(segment.end);
        }
        length + indexes.distance(run.start, run.end)
    }

    /// Puts in ascending order what a backward walk has gathered.
    pub fn finish(&mut self) {
        self.accesses.reverse();
        self.segments.sort_unstable_by_key(|segment| (segment.start, segment.lanes));
    }

    /// Segments come from the last to the first.
    fn add(&mut self, segment: LiveSegment) {
        debug_assert!(segment.start < segment.end, "a segment is never empty");
        match self.segments.last_mut() {
            Some(later) if later.lanes == segment.lanes && later.start <= segment.end => {
                later.start = later.start.min(segment.start);
            }
            _ => self.segments.push(segment),
        }
    }
}

/// During a backward walk: the lanes that are live, each with the slot where it dies.
#[derive(Clone, Debug, Default)]
pub struct OpenSegments(SmallVec<[(Lanes, SlotIndex); 1]>);

impl OpenSegments {
    pub fn lanes(&self) -> Lanes {
        self.0.iter().fold(0, |all, (live, _)| all | live)
    }

    /// Opens a segment for those of the lanes that are not live yet.
    pub fn need(&mut self, lanes: Lanes, end: SlotIndex) {
        let fresh = lanes & !self.lanes();
        if fresh != 0 {
            self.0.push((fresh, end));
        }
    }

    /// Closes the segments of these lanes, which get their values at `start`.
    pub fn supply(&mut self, lanes: Lanes, start: SlotIndex, interval: &mut LiveInterval) {
        self.0.retain(|(live, end)| {
            if *live & lanes != 0 {
                interval.add(LiveSegment { start, end: *end, lanes: *live & lanes });
            }
            *live &= !lanes;
            *live != 0
        });
    }

    /// Forgets the lanes that are read but never written.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Goes from just below an instruction to just above it.
    pub fn step_up(&mut self, access: InstrAccess, interval: &mut LiveInterval) {
        let InstrAccess { position, written, .. } = access;
        if written != 0 {
            // A result needs a register even if nothing reads it.
            self.need(written, def_slot(position) + 1);
            // An early clobber starts while the operands are still read, so it cannot share their registers.
            let start = if access.early_clobber { use_slot(position) } else { def_slot(position) };
            self.supply(written, start, interval);
        }
        if access.is_undef_write {
            self.clear();
        }
        self.need(access.read, use_slot(position) + 1);
        interval.accesses.push(access);
    }
}

/// The runs of adjacent lanes, as the first lane and the number of lanes, ascending.
pub fn lane_runs(mut lanes: Lanes) -> impl Iterator<Item = (u16, u16)> {
    std::iter::from_fn(move || {
        if lanes == 0 {
            return None;
        }
        let first = lanes.trailing_zeros();
        let count = (lanes >> first).trailing_ones();
        lanes &= Lanes::MAX.checked_shl(first + count).unwrap_or(0);
        Some((first as u16, count as u16))
    })
}
