//! What the allocator knows while it runs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;

use crate::program::{Budget, Function, InstId, Instruction, VirtualId};
use crate::regalloc::interval::{FirstUnit, InstrAccess, IntervalId, LiveInterval};
use crate::regalloc::intervals::LiveIntervals;
use crate::regalloc::matrix::LiveRegMatrix;
use crate::regalloc::order::AllocationOrder;
use crate::regalloc::slot_indexes::{SlotIndexes, position_of, use_slot};
use crate::regalloc::unions::LiveIntervalUnions;
use crate::target::Target;

/// The effort that eviction may take, for any function and for each instruction.
const BASE_EFFORT: usize = 400_000;
const EFFORT_PER_INSTRUCTION: usize = 40;

/// Models `RAGreedy` (RegAllocGreedy.h).
pub struct RaGreedy<'a> {
    pub(super) target: &'a Target,
    pub(super) function: &'a Function,
    pub(super) indexes: &'a SlotIndexes,
    pub(super) intervals: &'a mut LiveIntervals,
    pub(super) order: AllocationOrder<'a>,
    pub(super) matrix: LiveRegMatrix,
    pub(super) queue: BinaryHeap<(QueuePriority, IntervalId)>,
    pub(super) info: SecondaryMap<IntervalId, ExtraRegInfo>,
    /// Most functions never evict, so this is built when one first tries to.
    pub(super) eviction: Option<EvictionState>,
    /// Only the first spills to the other file, and rematerialises from registers.
    pub(super) is_first_attempt: bool,
    /// Once it is spent, only what is unspillable evicts, and takes the first register that it can clear.
    pub(super) effort_left: usize,
    /// The highest spill slot so far, once one is needed.
    pub(super) last_slot: Option<i32>,
}

/// The greatest goes first: variants in this order, and within one, field by field. Of equals, the lower register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum QueuePriority {
    Deferred {
        length: u64,
        register: Reverse<VirtualId>,
    },
    Fresh {
        hinted: bool,
        global: bool,
        /// Its class has no alternative file.
        one_file: bool,
        width: u8,
        /// A global interval's length, or how far above the function's end a local one starts.
        extent: u64,
        register: Reverse<VirtualId>,
    },
}

/// Models `RAGreedy::ExtraRegInfo` (RegAllocGreedy.h).
#[derive(Clone, Copy, Default)]
pub(super) struct ExtraRegInfo {
    /// It found no register once, and is split if it finds none again: `RS_Split`.
    pub deferred: bool,
    /// Of two intervals, only the one with the higher number may evict the other. 0 until it is needed.
    pub cascade: u32,
    /// A rematerialised instruction reads it, so it must keep one register.
    pub feeds_remat: bool,
}

/// What eviction needs to know, beyond which units are taken.
pub(super) struct EvictionState {
    /// What cannot be evicted: fixed registers, and values that are spilled to the other file.
    pub fixed: LiveRegMatrix,
    pub unions: LiveIntervalUnions,
    /// Worked out on first use.
    pub features: SecondaryMap<IntervalId, Option<EvictionFeatures>>,
    pub last_cascade: u32,
}

/// What eviction asks of an interval, and what does not change while it is assigned and evicted.
#[derive(Clone, Copy)]
pub(super) struct EvictionFeatures {
    pub weight: f32,
    pub is_local: bool,
    pub has_hint: bool,
}

impl EvictionState {
    pub fn assign(&mut self, id: IntervalId, interval: &LiveInterval, unit: FirstUnit) {
        match interval.register {
            Some(_) => self.unions.unify(id, interval, unit),
            None => self.fixed.assign(interval, unit),
        }
    }
}

impl<'a> RaGreedy<'a> {
    pub fn new(
        target: &'a Target,
        budget: &'a Budget,
        function: &'a Function,
        indexes: &'a SlotIndexes,
        intervals: &'a mut LiveIntervals,
        is_first_attempt: bool,
    ) -> Self {
        Self {
            target,
            function,
            indexes,
            order: AllocationOrder::new(target, budget),
            matrix: LiveRegMatrix::new(target.registers.unit_count(), use_slot(indexes.end())),
            queue: BinaryHeap::with_capacity(intervals.all.len()),
            info: SecondaryMap::new(),
            eviction: None,
            is_first_attempt,
            effort_left: BASE_EFFORT + EFFORT_PER_INSTRUCTION * indexes.end() as usize,
            last_slot: None,
            intervals,
        }
    }

    /// Models `LiveRegMatrix::assign` (LiveRegMatrix.cpp).
    pub(super) fn assign(&mut self, id: IntervalId, unit: FirstUnit) {
        let interval = &mut self.intervals.all[id];
        assert!(interval.unit.is_none(), "an interval is assigned once");
        debug_assert!(self.matrix.is_free(interval, unit), "whatever interfered was evicted");
        interval.unit = Some(unit);
        self.matrix.assign(interval, unit);
        if let Some(eviction) = &mut self.eviction {
            eviction.assign(id, interval, unit);
        }
    }

    /// Does nothing to an interval that has no register.
    pub(super) fn unassign(&mut self, id: IntervalId) {
        let interval = &mut self.intervals.all[id];
        let Some(unit) = interval.unit.take() else { return };
        self.matrix.unassign(interval, unit);
        if let Some(eviction) = &mut self.eviction {
            eviction.unions.extract(interval, unit);
        }
    }

    pub(super) fn register_of(&self, id: IntervalId) -> VirtualId {
        self.intervals.all[id].register.expect("only a virtual register's interval is queued, evicted or split")
    }

    pub(super) fn is_piece(&self, id: IntervalId) -> bool {
        self.intervals.whole(self.register_of(id)) != Some(id)
    }

    /// Whether it begins and ends at instructions of one block.
    /// Models `LiveIntervals::intervalIsInOneMBB` (LiveIntervals.cpp).
    pub(super) fn is_local(&self, interval: &LiveInterval) -> bool {
        let Some((start, end)) = interval.extent() else { return true };
        let (first, last) = (position_of(start), position_of(end - 1));
        self.indexes.instruction(first).is_some()
            && self.indexes.block(first) == self.indexes.block(last)
            && !interval.leaves_block
    }

    pub(super) fn instruction_id(&self, access: &InstrAccess) -> InstId {
        self.indexes.instruction(access.position).expect("an access is at an instruction")
    }

    pub(super) fn instruction(&self, access: &InstrAccess) -> &'a Instruction {
        &self.function[self.instruction_id(access)]
    }
}
