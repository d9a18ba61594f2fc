//! What it costs to spill an interval.

use super::state::RaGreedy;
use crate::program::InstId;
use crate::regalloc::interval::{InstrAccess, IntervalId, LiveInterval};
use crate::target::Traits;

/// The least weight of an unspillable interval. Among those, a wider one weighs more.
pub const UNSPILLABLE: f32 = 1e30;
/// Added to an interval's length in slots, so that a short one's weight follows its number of accesses.
/// From `normalizeSpillWeight` (CalcSpillWeights.h).
const LENGTH_BIAS: f32 = 50.0;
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
            total += f32::from(u8::from(reads) + u8::from(writes)) * self.indexes.frequency(access.position);
        }
        if self.remat_definition(interval).is_some() {
            total *= REMAT_DISCOUNT;
        }
        total / (interval.length() as f32 + LENGTH_BIAS)
    }

    /// Some files cannot be spilled, a piece for one instruction cannot shrink, and no store can follow a terminator.
    /// Models `LiveInterval::isSpillable` (LiveInterval.h), negated.
    pub(super) fn is_unspillable(&self, id: IntervalId) -> bool {
        let LiveInterval { class, accesses, .. } = &self.intervals.all[id];
        let rules = self.target.allocation.rules(&self.target.registers, class.file);
        rules.is_none_or(|rules| rules.spills.is_empty())
            || (accesses.len() == 1 && self.is_piece(id))
            || accesses.iter().any(|access| access.written != 0 && self.instruction(access).is(Traits::TERMINATOR))
    }

    /// The interval's only definition, if that moves an immediate into all of it and no read takes a part.
    /// Models `VirtRegAuxInfo::isRematerializable` (CalcSpillWeights.cpp), for constants alone.
    pub(super) fn remat_definition(&self, interval: &LiveInterval) -> Option<InstId> {
        let mut writes = interval.accesses.iter().filter(|access| access.written != 0);
        let (Some(only), None) = (writes.next(), writes.next()) else { return None };
        let lanes = interval.class.lanes();
        let reads_all = |access: &InstrAccess| access.read == 0 || access.read == lanes;
        let is_whole = only.written == lanes && interval.accesses.iter().all(reads_all);
        (is_whole && self.instruction(only).moves_constant()).then(|| self.instruction_id(only))
    }
}
