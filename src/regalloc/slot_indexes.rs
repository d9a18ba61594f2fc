//! Numbers a function's instructions in layout order.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use crate::program::{BlockId, Function, InstId};

/// An instruction's number. Each block begins with one position that holds none.
pub type InstrIndex = u32;

/// Half of a position: an instruction reads in its first slot and writes in its second.
/// Models `SlotIndex` (SlotIndexes.h), which has four slots, and leaves gaps for new instructions.
pub type SlotIndex = u32;

pub fn use_slot(position: InstrIndex) -> SlotIndex {
    2 * position
}

pub fn def_slot(position: InstrIndex) -> SlotIndex {
    2 * position + 1
}

pub fn position_of(slot: SlotIndex) -> InstrIndex {
    slot / 2
}

/// How often LLVM takes a loop to repeat when it knows nothing of it.
const LOOP_TRIPS: f32 = 32.0;
const DEEPEST_WEIGHED_LOOP: u32 = 6;

/// Models `SlotIndexes` (SlotIndexes.h).
pub struct SlotIndexes {
    /// Debug instructions have no position, so that they change nothing.
    points: Vec<(BlockId, Option<InstId>)>,
    spans: SecondaryMap<BlockId, Range<InstrIndex>>,
    frequencies: SecondaryMap<BlockId, f32>,
}

impl SlotIndexes {
    pub fn new(function: &Function) -> Self {
        let mut points = Vec::with_capacity(function.instructions.len() + function.blocks.len());
        let mut spans = SecondaryMap::new();
        let mut frequencies = SecondaryMap::new();
        let loops = function.loops();
        for block in function.blocks.keys() {
            let start = points.len() as InstrIndex;
            points.push((block, None));
            points.extend(function.members(block).map(|id| (block, Some(id))));
            spans[block] = start..points.len() as InstrIndex;
            frequencies[block] = LOOP_TRIPS.powi(loops.depth(block).min(DEEPEST_WEIGHED_LOOP) as i32);
        }
        Self { points, spans, frequencies }
    }

    pub fn end(&self) -> InstrIndex {
        self.points.len() as InstrIndex
    }

    pub fn span(&self, block: BlockId) -> Range<InstrIndex> {
        self.spans[block].clone()
    }

    pub fn block(&self, position: InstrIndex) -> BlockId {
        self.points[position as usize].0
    }

    pub fn instruction(&self, position: InstrIndex) -> Option<InstId> {
        self.points[position as usize].1
    }

    pub fn code(&self, block: BlockId) -> impl DoubleEndedIterator<Item = (InstrIndex, InstId)> {
        self.span(block).filter_map(|position| Some((position, self.instruction(position)?)))
    }

    /// How often the position runs for each call. Stands in for `MachineBlockFrequencyInfo`.
    pub fn frequency(&self, position: InstrIndex) -> f32 {
        self.frequencies[self.block(position)]
    }
}
