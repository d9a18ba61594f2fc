//! Which interval is assigned to each register unit, and when.

use std::collections::BTreeMap;

use super::interval::{FirstUnit, IntervalId, LiveInterval, LiveSegment, lane_runs};
use super::slot_indexes::SlotIndex;

/// Models `LiveIntervalUnion::Array` (LiveIntervalUnion.h).
///
/// For each unit, by first slot: the end of a segment and its interval. Segments in one unit never overlap.
pub struct LiveIntervalUnions(Vec<BTreeMap<SlotIndex, (SlotIndex, IntervalId)>>);

fn units(segment: &LiveSegment, first: FirstUnit) -> impl Iterator<Item = usize> + use<> {
    lane_runs(segment.lanes).flat_map(move |(lane, count)| first + lane..first + lane + count).map(usize::from)
}

impl LiveIntervalUnions {
    pub fn new(units: usize) -> Self {
        Self(vec![BTreeMap::new(); units])
    }

    pub fn unify(&mut self, id: IntervalId, interval: &LiveInterval, first: FirstUnit) {
        for segment in &interval.segments {
            for unit in units(segment, first) {
                // An interval's own segments may touch, or overlap where a memory clause has lengthened it.
                match self.0[unit].range_mut(..=segment.start).next_back() {
                    Some((_, (end, owner))) if *owner == id && *end >= segment.start => *end = segment.end.max(*end),
                    _ => {
                        self.0[unit].insert(segment.start, (segment.end, id));
                    }
                }
            }
        }
    }

    pub fn extract(&mut self, interval: &LiveInterval, first: FirstUnit) {
        for segment in &interval.segments {
            for unit in units(segment, first) {
                self.0[unit].remove(&segment.start);
            }
        }
    }

    /// For each segment and unit that `interval` would take in a register, the intervals in its way.
    /// Models `LiveIntervalUnion::Query::interferingVRegs` (LiveIntervalUnion.h).
    pub fn interference(
        &self,
        interval: &LiveInterval,
        first: FirstUnit,
    ) -> impl Iterator<Item = impl Iterator<Item = IntervalId>> {
        interval.segments.iter().flat_map(move |segment| {
            units(segment, first).map(move |unit| {
                let earlier = self.0[unit].range(..segment.end).rev();
                earlier.map_while(|(_, &(end, owner))| (end > segment.start).then_some(owner))
            })
        })
    }
}
