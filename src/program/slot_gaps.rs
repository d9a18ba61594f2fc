//! The entries of LLVM's `SlotIndexes` that no longer have an instruction.

use cranelift_entity::SecondaryMap;
use serde::{Deserialize, Serialize};

use super::{BlockId, Function, InstId};

/// From one entry to the next: `SlotIndex::InstrDist`.
pub const INSTR_DIST: u64 = 16;

/// An instruction that moves or is erased leaves its old entry behind. The allocator measures intervals in entries, empty ones
/// included, so these decide which of two like intervals it takes first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SlotGaps {
    /// How many stand before a block's first instruction.
    pub at_start: SecondaryMap<BlockId, u16>,
    /// How many follow an instruction.
    pub after: SecondaryMap<InstId, u16>,
}

impl Function {
    /// Takes the gaps from the compiler's numbers for each block's start and its instructions, in layout order.
    /// Numbers that are for other code, as where a bundle has one for all its members, say nothing.
    pub fn add_slot_gaps(&mut self, numbers: &[u32]) {
        let points = |block| std::iter::once(None).chain(self.members(block).map(Some)).map(move |id| (block, id));
        let points: Vec<_> = self.blocks.keys().flat_map(points).collect();
        if points.len() != numbers.len() {
            return;
        }
        for ((block, id), pair) in points.into_iter().zip(numbers.windows(2)) {
            // An inserted entry lies nearer to its neighbours.
            let entries = u64::from(pair[1].saturating_sub(pair[0])).div_ceil(INSTR_DIST);
            let gaps = u16::try_from(entries.saturating_sub(1)).unwrap_or(u16::MAX);
            match id {
                Some(id) => self.slot_gaps.after[id] = gaps,
                None => self.slot_gaps.at_start[block] = gaps,
            }
        }
    }
}
