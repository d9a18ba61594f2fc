//! Makes room for an interval by evicting lighter ones.
//!
//! Eviction comes to an end because each one raises its victims' cascade numbers, or else is by an unspillable
//! interval that outweighs them.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::state::{EvictionFeatures, EvictionState, RaGreedy};
use super::weight::UNSPILLABLE;
use crate::regalloc::interval::{FirstUnit, IntervalId};
use crate::regalloc::matrix::LiveRegMatrix;
use crate::regalloc::slot_indexes::use_slot;
use crate::regalloc::unions::LiveIntervalUnions;

/// A unit with this many intervals in the way is not worth clearing: `EvictInterferenceCutoff`.
const INTERFERENCE_CUTOFF: usize = 10;
/// The effort of looking for a free register, where looking at one unit is 1.
const SEARCH_EFFORT: usize = 8;

/// Compared field by field; the least is chosen. Models `EvictionCost` (RegAllocEvictionAdvisor.h).
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct EvictionCost {
    broken_hints: u32,
    max_weight: f32,
}

/// The question whether an interval may clear a register.
#[derive(Clone, Copy)]
struct EvictionQuery {
    id: IntervalId,
    unit: FirstUnit,
    /// It must cost less than this.
    max_cost: Option<EvictionCost>,
    /// The register is its hint, which beats the weight of any interval that can still be split.
    is_hint: bool,
}

struct EvictionCandidate {
    unit: FirstUnit,
    cost: EvictionCost,
    victims: SmallVec<[IntervalId; 8]>,
}

impl RaGreedy<'_> {
    /// Clears the register that costs least, or the first hint that can be cleared at all.
    /// Models `RAGreedy::tryEvict` (RegAllocGreedy.cpp) and `DefaultEvictionAdvisor::tryFindEvictionCandidate`.
    pub(super) fn try_evict(&mut self, id: IntervalId, hints: &[FirstUnit], order: &[FirstUnit]) -> Option<FirstUnit> {
        let mut state = self.take_eviction_state();
        let mut best: Option<EvictionCandidate> = None;
        for (index, &unit) in hints.iter().chain(order).enumerate() {
            let query = EvictionQuery { id, unit, max_cost: best.as_ref().map(|best| best.cost), is_hint: false };
            if let Some(candidate) = self.can_evict_interference(&mut state, query) {
                best = Some(candidate);
                if index < hints.len() || self.effort_left == 0 {
                    break;
                }
            }
        }
        self.eviction = Some(state);
        let best = best?;
        self.evict_interference(id, &best.victims);
        Some(best.unit)
    }

    /// Clears a hinted register of intervals that it is no hint of, however heavy they are.
    /// Models `RegAllocEvictionAdvisor::canEvictHintInterference` (RegAllocEvictionAdvisor.cpp).
    pub(super) fn try_evict_from_hint(&mut self, id: IntervalId, unit: FirstUnit) -> bool {
        let mut state = self.take_eviction_state();
        let max_cost = Some(EvictionCost { broken_hints: 1, max_weight: 0.0 });
        let candidate = self.can_evict_interference(&mut state, EvictionQuery { id, unit, max_cost, is_hint: true });
        self.eviction = Some(state);
        let Some(candidate) = candidate else { return false };
        self.evict_interference(id, &candidate.victims);
        true
    }

    /// Models `RAGreedy::evictInterference` (RegAllocGreedy.cpp).
    fn evict_interference(&mut self, id: IntervalId, victims: &[IntervalId]) {
        if self.info[id].cascade == 0 {
            let state = self.eviction.as_mut().expect("the victims were found in it");
            state.last_cascade += 1;
            self.info[id].cascade = state.last_cascade;
        }
        for &victim in victims {
            self.unassign(victim);
            self.info[victim].cascade = self.info[id].cascade.max(self.info[victim].cascade);
            self.enqueue(victim);
        }
    }

    /// The caller puts it back.
    fn take_eviction_state(&mut self) -> EvictionState {
        if let Some(state) = self.eviction.take() {
            return state;
        }
        let units = self.target.registers.unit_count();
        let mut state = EvictionState {
            fixed: LiveRegMatrix::new(units, use_slot(self.indexes.end())),
            unions: LiveIntervalUnions::new(units),
            features: SecondaryMap::new(),
            last_cascade: 0,
        };
        for (id, interval) in &self.intervals.all {
            if let Some(unit) = interval.unit {
                state.assign(id, interval, unit);
            }
        }
        state
    }

    /// What it takes to clear the register, if that is allowed.
    /// Models `DefaultEvictionAdvisor::canEvictInterferenceBasedOnCost` (RegAllocEvictionAdvisor.cpp).
    fn can_evict_interference(&mut self, state: &mut EvictionState, query: EvictionQuery) -> Option<EvictionCandidate> {
        let EvictionQuery { id, unit, max_cost, is_hint } = query;
        let interval = &self.intervals.all[id];
        let own = *state.features[id].get_or_insert_with(|| self.features(id));
        let is_urgent = own.weight >= UNSPILLABLE;
        // An interval that has not evicted yet would get a number above all others.
        let cascade = if self.info[id].cascade == 0 { u32::MAX } else { self.info[id].cascade };
        let is_too_costly = |cost| max_cost.is_some_and(|max_cost| cost >= max_cost);

        let mut candidate = EvictionCandidate { unit, cost: EvictionCost::default(), victims: SmallVec::new() };
        for in_unit in state.unions.interference(interval, unit) {
            self.effort_left = self.effort_left.saturating_sub(1);
            for (count, victim) in (1..).zip(in_unit) {
                if count >= INTERFERENCE_CUTOFF && !is_urgent {
                    return None;
                }
                if candidate.victims.contains(&victim) {
                    continue;
                }
                let theirs = *state.features[victim].get_or_insert_with(|| self.features(victim));
                let gives_way = theirs.weight < own.weight || (is_hint && theirs.weight < UNSPILLABLE);
                let is_older = self.info[victim].cascade < cascade || is_urgent;
                candidate.cost.max_weight = candidate.cost.max_weight.max(theirs.weight);
                // The cost is tested twice, to spare the search for a hint where the weight decides.
                if !gives_way || !is_older || is_too_costly(candidate.cost) {
                    return None;
                }
                let other = &self.intervals.all[victim];
                if theirs.has_hint {
                    self.effort_left = self.effort_left.saturating_sub(other.accesses.len());
                    if self.first_hint(other) == other.unit {
                        candidate.cost.broken_hints += other.class.size();
                    }
                }
                if is_too_costly(candidate.cost) {
                    return None;
                }
                // With a candidate in hand, LLVM evicts one local interval for another only if it can be reassigned.
                if max_cost.is_some() && own.is_local && theirs.is_local {
                    self.effort_left = self.effort_left.saturating_sub(SEARCH_EFFORT);
                    self.matrix.first_free(other, &self.order.of(other.class))?;
                }
                candidate.victims.push(victim);
            }
        }
        state.fixed.is_free(interval, unit).then_some(candidate)
    }

    fn features(&self, id: IntervalId) -> EvictionFeatures {
        let interval = &self.intervals.all[id];
        let has_hint = !self.copy_hints(interval).is_empty();
        EvictionFeatures { weight: self.spill_weight(id), is_local: self.is_local(interval), has_hint }
    }
}
