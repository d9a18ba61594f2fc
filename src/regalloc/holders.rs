//! Which range holds each register unit, and when.

use std::collections::BTreeMap;

use super::range::{LiveRange, RangeId, Segment, runs};
use super::timeline::Slot;

/// For each unit, by first slot: the end of a stay and its range. Stays in one unit never overlap.
pub struct Holders(Vec<BTreeMap<Slot, (Slot, RangeId)>>);

fn units(segment: &Segment, place: u16) -> impl Iterator<Item = usize> + use<> {
    runs(segment.lanes).flat_map(move |(lane, count)| place + lane..place + lane + count).map(usize::from)
}

impl Holders {
    pub fn new(units: usize) -> Self {
        Self(vec![BTreeMap::new(); units])
    }

    pub fn take(&mut self, id: RangeId, range: &LiveRange, place: u16) {
        for segment in &range.segments {
            for unit in units(segment, place) {
                match self.0[unit].range_mut(..=segment.start).next_back() {
                    Some((_, (end, holder))) if *holder == id && *end >= segment.start => *end = segment.end.max(*end),
                    _ => drop(self.0[unit].insert(segment.start, (segment.end, id))),
                }
            }
        }
    }

    pub fn release(&mut self, range: &LiveRange, place: u16) {
        for segment in &range.segments {
            for unit in units(segment, place) {
                self.0[unit].remove(&segment.start);
            }
        }
    }

    /// For each unit that `range` would need at `place`, the ranges in its way.
    pub fn rivals(&self, range: &LiveRange, place: u16) -> impl Iterator<Item = impl Iterator<Item = RangeId>> {
        range.segments.iter().flat_map(move |segment| {
            units(segment, place).map(move |unit| {
                let earlier = self.0[unit].range(..segment.end).rev();
                earlier.map_while(|(_, &(end, holder))| (end > segment.start).then_some(holder))
            })
        })
    }
}
