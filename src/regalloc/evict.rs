//! Finds the register whose holders are cheapest to turn out.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

use super::matrix::words;
use super::range::{LiveRange, RangeId};
use super::timeline::Slot;
use crate::target::Lanes;

/// The ranges that touch each run of 64 slots. Most functions never need it, so it fills on demand.
#[derive(Default)]
pub struct Neighbours {
    rows: Vec<Vec<RangeId>>,
    entered: usize,
}

impl Neighbours {
    /// The place where the heaviest range in the way is lightest, and lighter than `id`, with those ranges.
    pub fn cheapest(
        &mut self,
        ranges: &PrimaryMap<RangeId, LiveRange>,
        weights: &SecondaryMap<RangeId, f32>,
        id: RangeId,
        places: &[u16],
    ) -> Option<(u16, Vec<RangeId>)> {
        self.catch_up(ranges);
        let range = &ranges[id];
        let mut near: Vec<RangeId> = rows(range).iter().flat_map(|&row| &self.rows[row]).copied().collect();
        near.retain(|&other| ranges[other].place.is_some());
        near.sort_unstable();
        near.dedup();

        let width = u16::from(range.class.halves);
        let mut heaviest = vec![None::<f32>; usize::from(*places.iter().max()?) + 1];
        places.iter().for_each(|&place| heaviest[usize::from(place)] = Some(0.0));
        for &other in &near {
            let Some(first) = ranges[other].place else { continue };
            for place in (first + 1).saturating_sub(width)..first + u16::from(ranges[other].class.halves) {
                if let Some(Some(weight)) = heaviest.get_mut(usize::from(place))
                    && *weight < weights[other].min(weights[id])
                    && collide(range, place, &ranges[other])
                {
                    *weight = weights[other];
                }
            }
        }
        let priced = places.iter().filter_map(|&place| Some((place, heaviest[usize::from(place)]?)));
        let (place, _) = priced.filter(|&(_, weight)| weight < weights[id]).min_by(|a, b| a.1.total_cmp(&b.1))?;
        near.retain(|&other| collide(range, place, &ranges[other]));
        Some((place, near))
    }

    fn catch_up(&mut self, ranges: &PrimaryMap<RangeId, LiveRange>) {
        for (id, range) in ranges.iter().skip(self.entered) {
            for row in rows(range) {
                self.rows.resize_with(self.rows.len().max(row + 1), Vec::new);
                self.rows[row].push(id);
            }
        }
        self.entered = ranges.len();
    }
}

fn rows(range: &LiveRange) -> SmallVec<[usize; 8]> {
    let mut rows: SmallVec<[usize; 8]> = range.segments.iter().flat_map(words).map(|(row, _)| row).collect();
    rows.sort_unstable();
    rows.dedup();
    rows
}

/// Whether `range`, put at `place`, would need a unit while `other` has it.
fn collide(range: &LiveRange, place: u16, other: &LiveRange) -> bool {
    let Some(first) = other.place.filter(|first| u32::from(first.abs_diff(place)) < Lanes::BITS) else { return false };
    let aligned = |lanes: Lanes| if first >= place { lanes << (first - place) } else { lanes >> (place - first) };
    let before = |range: &LiveRange, end: Slot| range.segments.partition_point(|segment| segment.start < end);
    other.segments.iter().any(|theirs| {
        let lanes = aligned(theirs.lanes) & range.class.lanes();
        let earlier = if lanes == 0 { &[] } else { &range.segments[..before(range, theirs.end)] };
        earlier.iter().rev().any(|ours| ours.end > theirs.start && ours.lanes & lanes != 0)
    })
}
