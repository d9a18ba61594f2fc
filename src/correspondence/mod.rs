//! Which block, loop and instruction is which in two versions of one function.
//!
//! Ids hold through our own phases, but each stop of a compiler is read anew. Between two stops the
//! compiler re-encodes opcodes, adds and drops instructions, and renumbers, moves, merges, splits and
//! duplicates blocks. So blocks are matched by their contents, and then the instructions within them.
//! What finds no match has no counterpart, and nothing is claimed of it.

mod blocks;
mod instructions;
mod renaming;
mod reordering;
mod signature;
#[cfg(test)]
mod tests;
mod transfer;

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

pub use renaming::restore_registers;
pub use reordering::{adopt_order, first_difference};
pub use transfer::{agree_on_hot_loop, carry_hot_loop, copy_labels, keep_region_keys};

use crate::program::{Function, InstId};

/// A one-to-one map between some instructions of an earlier version of a function and some of a later one.
#[derive(Clone, Debug, Default)]
pub struct Correspondence {
    forward: FxHashMap<InstId, InstId>,
    backward: FxHashMap<InstId, InstId>,
}

impl Correspondence {
    /// For versions that were read apart.
    ///
    /// Allocation keeps the order and a scheduler keeps the registers, and either is enough to tell
    /// instructions of one opcode apart. Across both at once they are paired in order, so go through a
    /// version in between where there is one, with [`Self::then`].
    pub fn between(earlier: &Function, later: &Function) -> Self {
        let blocks = blocks::BlockMatches::new(earlier, later);
        instructions::pair(earlier, later, &blocks).into_iter().collect()
    }

    /// For a version that our own phases made of the other.
    pub fn by_id(earlier: &Function, later: &Function) -> Self {
        let members = later.blocks.keys().flat_map(|block| later.members(block));
        members.filter(|&id| earlier.instructions.is_valid(id)).map(|id| (id, id)).collect()
    }

    /// For instructions that a pass has moved between blocks: those of one operation pair up in the order given.
    pub fn of_moved(
        earlier: &Function,
        moved: impl Iterator<Item = InstId>,
        later: &Function,
        arrived: impl Iterator<Item = InstId>,
    ) -> Self {
        let mut waiting: FxHashMap<&str, VecDeque<InstId>> = FxHashMap::default();
        for id in moved {
            waiting.entry(&earlier[id].opcode.name).or_default().push_back(id);
        }
        arrived.filter_map(|id| Some((waiting.get_mut(later[id].opcode.name.as_str())?.pop_front()?, id))).collect()
    }

    /// What an instruction of the earlier version has become.
    pub fn later(&self, earlier: InstId) -> Option<InstId> {
        self.forward.get(&earlier).copied()
    }

    /// What an instruction of the later version was.
    pub fn earlier(&self, later: InstId) -> Option<InstId> {
        self.backward.get(&later).copied()
    }

    /// Each earlier instruction with its later one, in no particular order.
    pub fn pairs(&self) -> impl Iterator<Item = (InstId, InstId)> {
        self.forward.iter().map(|(&earlier, &later)| (earlier, later))
    }
}

impl FromIterator<(InstId, InstId)> for Correspondence {
    fn from_iter<Pairs: IntoIterator<Item = (InstId, InstId)>>(pairs: Pairs) -> Self {
        let forward: FxHashMap<_, _> = pairs.into_iter().collect();
        let backward: FxHashMap<_, _> = forward.iter().map(|(&earlier, &later)| (later, earlier)).collect();
        debug_assert_eq!(forward.len(), backward.len(), "no two instructions share a counterpart");
        Self { forward, backward }
    }
}
