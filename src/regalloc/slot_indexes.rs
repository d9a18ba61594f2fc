//! Numbers a function's instructions in layout order.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use crate::program::{BlockId, ENTRY_FREQUENCY, Function, INSTR_DIST, InstId, block_frequencies};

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

/// Where in an entry a result is written, and where it dies if nothing reads it.
const REGISTER_SLOT: u64 = 2;
const DEAD_SLOT: u64 = 3;

/// Models `SlotIndexes` (SlotIndexes.h).
#[derive(Clone)]
pub struct SlotIndexes {
    /// Debug instructions have no position, so that they change nothing.
    points: Vec<(BlockId, Option<InstId>)>,
    spans: SecondaryMap<BlockId, Range<InstrIndex>>,
    frequencies: SecondaryMap<BlockId, f32>,
    /// Whether the block has a way out of its loop.
    is_exiting: SecondaryMap<BlockId, bool>,
    /// For each position and the end, how many of LLVM's entries come before it, empty ones included.
    entries: Vec<u64>,
}

impl SlotIndexes {
    pub fn new(function: &Function) -> Self {
        let mut points = Vec::with_capacity(function.instructions.len() + function.blocks.len());
        let mut spans = SecondaryMap::new();
        let mut frequencies = SecondaryMap::new();
        let runs = block_frequencies(function);
        for block in function.blocks.keys() {
            let start = points.len() as InstrIndex;
            points.push((block, None));
            points.extend(function.members(block).map(|id| (block, Some(id))));
            spans[block] = start..points.len() as InstrIndex;
            frequencies[block] = (runs[block] as f64 / ENTRY_FREQUENCY) as f32;
        }
        let loops = function.loops();
        let mut is_exiting = SecondaryMap::new();
        for (block, contents) in &function.blocks {
            let leaves = |id| contents.successors.iter().any(|&next| !loops.contains(id, next));
            is_exiting[block] = loops.innermost(block).is_some_and(leaves);
        }
        let gaps = &function.slot_gaps;
        let mut entries = vec![0];
        for (position, &(block, id)) in points.iter().enumerate() {
            let empty = id.map_or(gaps.at_start[block], |id| gaps.after[id]);
            entries.push(entries[position] + 1 + u64::from(empty));
        }
        Self { points, spans, frequencies, is_exiting, entries }
    }

    /// Counts an instruction that is added after each of these positions, which ascend, but gets no position itself.
    pub fn add_entries(&mut self, after: impl Iterator<Item = InstrIndex>) {
        let mut after = after.peekable();
        let mut added = 0;
        for (position, entry) in (0..).zip(&mut self.entries) {
            while after.next_if(|&earlier| earlier < position).is_some() {
                added += 1;
            }
            *entry += added;
        }
    }

    /// From `start` until just before `end`, as LLVM measures it. Models `SlotIndex::distance` (SlotIndexes.h).
    pub fn distance(&self, start: SlotIndex, end: SlotIndex) -> u64 {
        let entry = |position: InstrIndex| self.entries[position as usize] * INSTR_DIST;
        let is_block_edge = |position| position == self.end() || self.instruction(position).is_none();
        let (first, last) = (position_of(start), position_of(end));
        let from = match start {
            _ if start == def_slot(first) => entry(first) + REGISTER_SLOT,
            _ if is_block_edge(first) => entry(first),
            // An early clobber.
            _ => entry(first) + REGISTER_SLOT - 1,
        };
        let to = match end {
            _ if end == def_slot(last) => entry(last) + REGISTER_SLOT,
            _ if is_block_edge(last) => entry(last),
            _ => entry(last - 1) + DEAD_SLOT,
        };
        to - from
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

    pub fn is_exiting(&self, block: BlockId) -> bool {
        self.is_exiting[block]
    }

    /// How often the position runs for each call.
    pub fn frequency(&self, position: InstrIndex) -> f32 {
        self.frequencies[self.block(position)]
    }
}
