//! A live range: when each lane of a value needs its register.

use cranelift_entity::entity_impl;
use smallvec::SmallVec;

use super::timeline::{Position, Slot, reading, writing};
use crate::program::VirtualId;
use crate::target::{Lanes, RegisterClass};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RangeId(u32);
entity_impl!(RangeId, "range");

/// These lanes are live from `start` until just before `end`.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub start: Slot,
    pub end: Slot,
    pub lanes: Lanes,
}

/// All that one instruction does with one register.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mention {
    pub position: Position,
    pub read: Lanes,
    pub written: Lanes,
    pub live_after: Lanes,
    /// The write is `undef`: the other lanes' values end here.
    pub ends_all: bool,
    pub early_clobber: bool,
}

#[derive(Clone, Debug, Default)]
pub struct LiveRange {
    /// Absent on a range that stands for a fixed register, or for another range's home.
    pub register: Option<VirtualId>,
    pub class: RegisterClass,
    pub segments: SmallVec<[Segment; 1]>,
    /// Ascending, once the range is built.
    pub mentions: SmallVec<[Mention; 2]>,
    /// Whether it is live out of some block.
    pub leaves_block: bool,
    /// The first unit of its register.
    pub place: Option<u16>,
}

impl LiveRange {
    /// From its first slot to just past its last.
    pub fn extent(&self) -> Option<(Slot, Slot)> {
        let start = self.segments.iter().map(|segment| segment.start).min()?;
        Some((start, self.segments.iter().map(|segment| segment.end).max()?))
    }

    /// In how many slots some lane is live. The segments must be ascending.
    pub fn length(&self) -> u32 {
        let mut reached = 0;
        let fresh = |segment: &Segment| {
            let from = reached.max(segment.start);
            reached = reached.max(segment.end);
            reached - from
        };
        self.segments.iter().map(fresh).sum()
    }

    /// Puts in ascending order what a backward walk has gathered.
    pub fn finish(&mut self) {
        self.mentions.reverse();
        self.segments.sort_unstable_by_key(|segment| (segment.start, segment.lanes));
    }

    fn add(&mut self, segment: Segment) {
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
pub struct Pending(SmallVec<[(Lanes, Slot); 1]>);

impl Pending {
    pub fn lanes(&self) -> Lanes {
        self.0.iter().fold(0, |all, (live, _)| all | live)
    }

    pub fn need(&mut self, lanes: Lanes, end: Slot) {
        let fresh = lanes & !self.lanes();
        if fresh != 0 {
            self.0.push((fresh, end));
        }
    }

    /// These lanes get their values at `start`.
    pub fn supply(&mut self, lanes: Lanes, start: Slot, range: &mut LiveRange) {
        self.0.retain(|(live, end)| {
            if *live & lanes != 0 {
                range.add(Segment { start, end: *end, lanes: *live & lanes });
            }
            *live &= !lanes;
            *live != 0
        });
    }

    /// Forgets the lanes that are read but never written.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn step_up(&mut self, mention: Mention, range: &mut LiveRange) {
        let Mention { position, written, .. } = mention;
        if written != 0 {
            // A result needs a register even if nothing reads it.
            self.need(written, writing(position) + 1);
            self.supply(written, if mention.early_clobber { reading(position) } else { writing(position) }, range);
        }
        if mention.ends_all {
            self.clear();
        }
        self.need(mention.read, reading(position) + 1);
        range.mentions.push(mention);
    }
}

/// The runs of adjacent lanes, as the first lane and the number of lanes, ascending.
pub fn runs(mut lanes: Lanes) -> impl Iterator<Item = (u16, u16)> {
    std::iter::from_fn(move || {
        let first = (lanes != 0).then(|| lanes.trailing_zeros())?;
        let count = (lanes >> first).trailing_ones();
        lanes &= Lanes::MAX.checked_shl(first + count).unwrap_or(0);
        Some((first as u16, count as u16))
    })
}
