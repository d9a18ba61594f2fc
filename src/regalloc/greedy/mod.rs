//! Gives each interval a register, in the order and with the preferences of `RAGreedy` (RegAllocGreedy.cpp).
//!
//! Intervals leave a priority queue one by one. Each takes a free register, or evicts lighter intervals, which go
//! back in the queue. Failing both it waits for a second round, and is then split, and its pieces are queued.

mod evict;
mod hints;
mod queue;
mod remat;
mod spill;
mod state;
mod weight;

pub use self::state::RaGreedy;

use super::error::OutOfRegisters;
use super::interval::{FirstUnit, IntervalId};

impl RaGreedy<'_> {
    /// Assigns every interval or its pieces. Models `RegAllocBase::allocatePhysRegs` (RegAllocBase.cpp).
    ///
    /// Says whether eviction used up its budget, after which intervals are spilled instead.
    pub fn run(mut self) -> Result<bool, OutOfRegisters> {
        for id in self.intervals.all.keys() {
            match self.intervals.all[id].unit {
                Some(fixed) => self.matrix.assign(&self.intervals.all[id], fixed),
                None => self.enqueue(id),
            }
        }
        while let Some((_, id)) = self.queue.pop() {
            // A chain of matrix instructions may have taken it to the other file while it was queued.
            if self.is_piece(id) || !self.intervals.spilled.contains_key(&self.register_of(id)) {
                self.select_or_split(id)?;
            }
        }
        Ok(self.effort_left == 0)
    }

    /// Models `RAGreedy::selectOrSplitImpl` (RegAllocGreedy.cpp).
    fn select_or_split(&mut self, id: IntervalId) -> Result<(), OutOfRegisters> {
        let interval = &self.intervals.all[id];
        let order = self.order.of(interval.class);
        let mut hints = self.hinted_units(interval);
        hints.retain(|hint| order.contains(hint));
        let is_deferred = self.info[id].deferred;
        let is_unspillable = self.is_unspillable(id);

        let mut found = self.try_assign(id, &hints, &order);
        if found.is_none() && (is_unspillable || (!is_deferred && self.effort_left > 0)) {
            found = self.try_evict(id, &hints, &order);
        }
        match found {
            Some(unit) => self.assign(id, unit),
            None if is_unspillable => return Err(self.failure(id)),
            None if is_deferred => self.split(id),
            None => {
                // Splitting waits until all the smaller intervals show what room is left.
                self.info[id].deferred = true;
                self.enqueue(id);
            }
        }
        Ok(())
    }

    /// A free register, a hinted one if possible. Models `RAGreedy::tryAssign` (RegAllocGreedy.cpp).
    fn try_assign(&mut self, id: IntervalId, hints: &[FirstUnit], order: &[FirstUnit]) -> Option<FirstUnit> {
        let interval = &self.intervals.all[id];
        if let Some(&hint) = hints.iter().find(|&&hint| self.matrix.is_free(interval, hint)) {
            return Some(hint);
        }
        let free = self.matrix.first_free(interval, order)?;
        match self.physical_hint(interval).filter(|hint| order.contains(hint)) {
            Some(hint) if self.try_evict_from_hint(id, hint) => Some(hint),
            _ => Some(free),
        }
    }

    fn failure(&self, id: IntervalId) -> OutOfRegisters {
        let interval = &self.intervals.all[id];
        // An interval that only passes through its blocks has no instruction to blame.
        let instruction = interval.accesses.first().map(|access| self.instruction(access));
        OutOfRegisters {
            function: self.function.name.clone(),
            opcode: instruction.map(|instruction| instruction.opcode.name.clone()).unwrap_or_default(),
            line: instruction.and_then(|instruction| instruction.origin).map(|origin| origin.line),
            file: self.target.registers.file(interval.class.file).name.clone(),
        }
    }
}
