//! What it costs to spill an interval.

use super::state::RaGreedy;
use crate::program::INSTR_DIST;
use crate::regalloc::interval::{IntervalId, LiveInterval};
use crate::regalloc::slot_indexes::{InstrIndex, use_slot};
use crate::target::Traits;

/// The least weight of an unspillable interval. Among those, a wider one weighs more.
pub const UNSPILLABLE: f32 = 1e30;
/// Added to an interval's length, so that a short one's weight follows its number of accesses.
/// From `normalizeSpillWeight` (CalcSpillWeights.h).
const LENGTH_BIAS: f32 = 25.0 * INSTR_DIST as f32;
/// A write that is live out of a block with a loop's exit is taken for the step of an induction variable.
const INDUCTION_FACTOR: f32 = 3.0;
/// Of two equal intervals, the one without a hint gives way.
const HINT_FACTOR: f32 = 1.01;
/// An interval that can be rematerialised is the better one to spill.
const REMAT_DISCOUNT: f32 = 0.5;

impl RaGreedy<'_> {
    /// How much the interval gains from each slot in which it has a register.
    /// Models `VirtRegAuxInfo::weightCalcHelper` (CalcSpillWeights.cpp).
    pub(super) fn spill_weight(&self, id: IntervalId) -> f32 {
        let interval = &self.intervals.all[id];
        if self.is_unspillable(id) {
            return UNSPILLABLE * f32::from(interval.class.halves);
        }
        let mut total = 0.0;
        for access in &interval.accesses {
            // Writing a part reads the rest.
            let reads = access.read != 0 || (access.written != interval.class.lanes() && !access.is_undef_write);
            let writes = access.written != 0;
            let mut weight = f32::from(u8::from(reads) + u8::from(writes)) * self.indexes.frequency(access.position);
            if writes && self.leaves_exiting_block(interval, access.position) {
                weight *= INDUCTION_FACTOR;
            }
            total += weight;
        }
        if !self.copy_hints(interval).is_empty() {
            total *= HINT_FACTOR;
        }
        if self.remat(interval).is_some() {
            total *= REMAT_DISCOUNT;
        }
        total / (interval.length(self.indexes) as f32 + LENGTH_BIAS)
    }

    fn leaves_exiting_block(&self, interval: &LiveInterval, position: InstrIndex) -> bool {
        let block = self.indexes.block(position);
        self.indexes.is_exiting(block) && interval.lanes_at(use_slot(self.indexes.span(block).end) - 1) != 0
    }

    /// Some files cannot be spilled, a piece for one instruction cannot shrink, and no store can follow a terminator.
    /// Models `LiveInterval::isSpillable` (LiveInterval.h), negated.
    pub(super) fn is_unspillable(&self, id: IntervalId) -> bool {
        let LiveInterval { class, accesses, .. } = &self.intervals.all[id];
        let rules = self.target.allocation.rules(&self.target.registers, class.file);
        rules.is_none_or(|rules| rules.spills.is_empty())
            || self.info[id].feeds_remat
            || (accesses.len() == 1 && self.is_piece(id))
            || accesses.iter().any(|access| access.written != 0 && self.instruction(access).is(Traits::TERMINATOR))
    }
}
