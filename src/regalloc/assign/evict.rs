//! Makes room for a range by turning out lighter ones.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::Assigner;
use crate::regalloc::holders::Holders;
use crate::regalloc::matrix::Matrix;
use crate::regalloc::range::{LiveRange, Mention, RangeId};
use crate::regalloc::timeline::reading;

/// Added to a range's length in slots, so that a short range's weight follows its number of mentions.
const LENGTH_BIAS: f32 = 50.0;
/// The least weight of a range that splitting cannot help.
const INDIVISIBLE: f32 = 1e30;
/// A unit with this many ranges in the way is not worth clearing.
const CROWD: usize = 10;
/// The effort of looking for a free register, where looking at one unit is 1.
const SEARCH_EFFORT: usize = 8;

/// What a range brings to every contest.
#[derive(Clone, Copy)]
struct Standing {
    weight: f32,
    is_local: bool,
    has_wish: bool,
}

/// What eviction needs to know, beyond which units are taken.
pub struct Contest {
    /// What nothing may take: fixed registers and the homes of split ranges.
    fixed: Matrix,
    holders: Holders,
    standings: SecondaryMap<RangeId, Option<Standing>>,
    last_cascade: u32,
}

impl Contest {
    pub fn enter(&mut self, id: RangeId, range: &LiveRange, place: u16) {
        match range.register {
            Some(_) => self.holders.take(id, range, place),
            None => self.fixed.take(range, place),
        }
    }

    pub fn leave(&mut self, range: &LiveRange, place: u16) {
        self.holders.release(range, place);
    }
}

/// Compared field by field; the least is chosen.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Cost {
    broken_hints: u32,
    heaviest: f32,
}

/// A range's offer for a place.
#[derive(Clone, Copy)]
struct Bid {
    id: RangeId,
    place: u16,
    /// It must cost less than this.
    limit: Option<Cost>,
    /// The place is its hint, which beats the weight of any range that can still be split.
    by_right: bool,
}

type Rivals = SmallVec<[RangeId; 8]>;

impl Assigner<'_> {
    /// Clears the place that costs least, or the first hint that can be cleared at all.
    pub(super) fn make_room(&mut self, id: RangeId, hints: &[u16], places: &[u16]) -> Option<u16> {
        let mut contest = self.contest.take().unwrap_or_else(|| self.open_contest());
        let mut best: Option<(u16, Cost, Rivals)> = None;
        for (index, &place) in hints.iter().chain(places).enumerate() {
            let bid = Bid { id, place, limit: best.as_ref().map(|best| best.1), by_right: false };
            if let Some((cost, rivals)) = self.price(&mut contest, bid) {
                best = Some((place, cost, rivals));
                if index < hints.len() || self.effort_left == 0 {
                    break;
                }
            }
        }
        self.contest = Some(contest);
        let (place, _, rivals) = best?;
        self.evict(id, &rivals);
        Some(place)
    }

    /// Clears a hinted place of ranges that do not want it themselves, however heavy they are.
    pub(super) fn claim(&mut self, id: RangeId, place: u16) -> Option<u16> {
        let mut contest = self.contest.take().unwrap_or_else(|| self.open_contest());
        let limit = Some(Cost { broken_hints: 1, heaviest: 0.0 });
        let price = self.price(&mut contest, Bid { id, place, limit, by_right: true });
        self.contest = Some(contest);
        self.evict(id, &price?.1);
        Some(place)
    }

    fn evict(&mut self, id: RangeId, rivals: &[RangeId]) {
        if let (0, Some(contest)) = (self.histories[id].cascade, &mut self.contest) {
            contest.last_cascade += 1;
            self.histories[id].cascade = contest.last_cascade;
        }
        for &rival in rivals {
            self.unsettle(rival);
            self.histories[rival].cascade = self.histories[id].cascade.max(self.histories[rival].cascade);
            self.enqueue(rival);
        }
    }

    fn open_contest(&self) -> Contest {
        let units = self.target.registers.unit_count();
        let mut contest = Contest {
            fixed: Matrix::new(units, reading(self.timeline.end())),
            holders: Holders::new(units),
            standings: SecondaryMap::new(),
            last_cascade: 0,
        };
        for (id, range) in &self.ranges.all {
            range.place.into_iter().for_each(|place| contest.enter(id, range, place));
        }
        contest
    }

    /// What it costs to clear the place, if that is allowed. Evictions end, because each raises its
    /// victims' cascade numbers, or else is by an indivisible range that outweighs them.
    fn price(&mut self, contest: &mut Contest, bid: Bid) -> Option<(Cost, Rivals)> {
        let Bid { id, place, limit, by_right } = bid;
        let range = &self.ranges.all[id];
        let Standing { weight, is_local, .. } = *contest.standings[id].get_or_insert_with(|| self.standing(id));
        let is_urgent = weight >= INDIVISIBLE;
        let cascade = Some(self.histories[id].cascade).filter(|&cascade| cascade != 0).unwrap_or(u32::MAX);
        let (mut cost, mut rivals) = (Cost::default(), Rivals::new());
        for in_unit in contest.holders.rivals(range, place) {
            self.effort_left = self.effort_left.saturating_sub(1);
            for (count, rival) in (1..).zip(in_unit) {
                if count >= CROWD && !is_urgent {
                    return None;
                }
                if rivals.contains(&rival) {
                    continue;
                }
                let standing = *contest.standings[rival].get_or_insert_with(|| self.standing(rival));
                let theirs = standing.weight;
                cost.heaviest = cost.heaviest.max(theirs);
                let is_dearer = |cost| limit.is_some_and(|limit| cost >= limit);
                let yields = theirs < weight || by_right && theirs < INDIVISIBLE;
                if !yields || self.histories[rival].cascade >= cascade && !is_urgent || is_dearer(cost) {
                    return None;
                }
                let other = &self.ranges.all[rival];
                if standing.has_wish {
                    self.effort_left = self.effort_left.saturating_sub(other.mentions.len());
                    cost.broken_hints += u32::from(self.first_hint(other) == other.place) * other.class.size();
                }
                if is_dearer(cost) {
                    return None;
                }
                // With a candidate in hand, LLVM moves one local range for another only if it has somewhere to go.
                if limit.is_some() && is_local && standing.is_local {
                    self.effort_left = self.effort_left.saturating_sub(SEARCH_EFFORT);
                    self.matrix.first_free(other, &self.places.of(other.class))?;
                }
                rivals.push(rival);
            }
        }
        contest.fixed.is_free(range, place).then_some((cost, rivals))
    }

    fn standing(&self, id: RangeId) -> Standing {
        let range = &self.ranges.all[id];
        Standing { weight: self.weight(id), is_local: self.is_local(range), has_wish: !self.wishes(range).is_empty() }
    }

    /// How much the range gains from each slot in which it holds a register.
    fn weight(&self, id: RangeId) -> f32 {
        let range = &self.ranges.all[id];
        if self.is_indivisible(id) {
            return INDIVISIBLE * f32::from(range.class.halves);
        }
        let cost = |mention: &Mention| {
            // Writing a part reads the rest.
            let reads = mention.read != 0 || mention.written != range.class.lanes() && !mention.ends_all;
            f32::from(u8::from(reads) + u8::from(mention.written != 0)) * self.timeline.frequency(mention.position)
        };
        let discount = if self.constant(range).is_some() { 0.5 } else { 1.0 };
        discount * range.mentions.iter().map(cost).sum::<f32>() / (range.length() as f32 + LENGTH_BIAS)
    }
}
