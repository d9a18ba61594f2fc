//! Where the instructions of blocks with directives end up after allocation.

use rustc_hash::FxHashMap;

use super::scene::{Positions, positions};
use crate::compile::Compiled;
use crate::program::InstId;
use crate::reuse::Phase;

pub struct Twins {
    pairs: FxHashMap<InstId, InstId>,
    /// In the whole function after the post-RA phase.
    finally: Positions,
}

impl Twins {
    pub fn new(compiled: &Compiled) -> Self {
        let last = compiled.after(Phase::PostRa);
        let finally = positions(&last.blocks.keys().flat_map(|block| last.members(block)).collect::<Vec<_>>());
        let pairs =
            compiled.twins(|function, block| function.code(block).any(|(_, found)| found.directive().is_some()));
        Self { pairs, finally }
    }

    pub fn after(&self, id: InstId) -> Option<InstId> {
        self.pairs.get(&id).copied()
    }

    pub fn before(&self, twin: InstId) -> Option<InstId> {
        self.pairs.iter().find(|&(_, &found)| found == twin).map(|(&id, _)| id)
    }

    /// Where an instruction from before allocation stands after the post-RA phase.
    pub fn final_position(&self, id: InstId) -> Option<usize> {
        self.finally.get(&self.after(id)?).copied()
    }
}
