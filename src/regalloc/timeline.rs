//! A function's instructions on one line, in layout order.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use crate::program::{BlockId, Function, InstId};

/// An instruction's index on the line. Each block begins with one position that holds none.
pub type Position = u32;

/// Half of a position: an instruction reads in its first slot and writes in its second.
pub type Slot = u32;

pub fn reading(position: Position) -> Slot {
    2 * position
}

pub fn writing(position: Position) -> Slot {
    2 * position + 1
}

/// How often LLVM takes a loop to repeat when it knows nothing of it.
const LOOP_TRIPS: f32 = 32.0;
const DEEPEST_WEIGHED_LOOP: u32 = 6;

pub struct Timeline {
    /// Debug instructions have no position, so that they change nothing.
    points: Vec<(BlockId, Option<InstId>)>,
    spans: SecondaryMap<BlockId, Range<Position>>,
    frequencies: SecondaryMap<BlockId, f32>,
}

impl Timeline {
    pub fn new(function: &Function) -> Self {
        let mut points = Vec::with_capacity(function.instructions.len() + function.blocks.len());
        let mut spans = SecondaryMap::new();
        let mut frequencies = SecondaryMap::new();
        let loops = function.loops();
        for block in function.blocks.keys() {
            let start = points.len() as Position;
            points.push((block, None));
            points.extend(function.members(block).map(|id| (block, Some(id))));
            spans[block] = start..points.len() as Position;
            frequencies[block] = LOOP_TRIPS.powi(loops.depth(block).min(DEEPEST_WEIGHED_LOOP) as i32);
        }
        Self { points, spans, frequencies }
    }

    pub fn end(&self) -> Position {
        self.points.len() as Position
    }

    pub fn span(&self, block: BlockId) -> Range<Position> {
        self.spans[block].clone()
    }

    pub fn block(&self, position: Position) -> BlockId {
        self.points[position as usize].0
    }

    pub fn instruction(&self, position: Position) -> Option<InstId> {
        self.points[position as usize].1
    }

    pub fn code(&self, block: BlockId) -> impl DoubleEndedIterator<Item = (Position, InstId)> {
        self.span(block).filter_map(|position| Some((position, self.instruction(position)?)))
    }

    pub fn frequency(&self, position: Position) -> f32 {
        self.frequencies[self.block(position)]
    }
}
