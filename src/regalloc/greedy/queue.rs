//! The order in which intervals are assigned.

use std::cmp::Reverse;

use super::state::{QueuePriority, RaGreedy};
use crate::program::INSTR_DIST;
use crate::regalloc::interval::IntervalId;
use crate::regalloc::slot_indexes::position_of;

/// Tuples of this many registers are queued as if they lived across blocks: their class has `GlobalPriority`.
const ALWAYS_GLOBAL: u32 = 16;
/// Half registers rank with triples.
const WIDTH_OF_HALVES: u8 = 3;

impl RaGreedy<'_> {
    pub(super) fn enqueue(&mut self, id: IntervalId) {
        let priority = self.priority(id);
        self.queue.push((priority, id));
    }

    /// Models `DefaultPriorityAdvisor::getPriority` (RegAllocGreedy.cpp).
    fn priority(&mut self, id: IntervalId) -> QueuePriority {
        let interval = &self.intervals.all[id];
        let class = interval.class;
        let length = interval.length(self.indexes);
        let register = Reverse(self.register_of(id));
        if self.info[id].deferred {
            return QueuePriority::Deferred { length, register };
        }
        // Local intervals go in program order, which packs them best. A very long one would then spill too much.
        let is_long = length / INSTR_DIST > 2 * self.order.of(class).len() as u64;
        let global = !self.is_local(interval) || is_long || class.size() >= ALWAYS_GLOBAL;
        // A register with only `undef` reads is live nowhere.
        let start = interval.extent().map_or(0, |(start, _)| position_of(start));
        QueuePriority::Fresh {
            hinted: self.first_hint(interval).is_some(),
            global,
            one_file: class.alternative.is_none(),
            width: if class.halves == 1 { WIDTH_OF_HALVES } else { class.size() as u8 },
            extent: if global { length } else { (self.indexes.end() - start).into() },
            register,
        }
    }
}
