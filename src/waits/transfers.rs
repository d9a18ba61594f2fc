//! LDS DMA: transfers from global memory to LDS, which write no register and so are tracked by address.

use indexmap::IndexMap;

use super::scoreboard::ScoreSlot;
use super::spaces::{FLAT_SPACE, LOCAL_SPACE};
use crate::alias::may_alias;
use crate::program::{AccessFlags, Base, Function, InstId, Instruction, TagsId};
use crate::target::{Target, Traits};

/// Models `WaitcntBrackets::LDSDMAStores` (SIInsertWaitcnts.cpp).
pub struct LdsDmaSlots {
    /// Every transfer writes this slot.
    pub any: ScoreSlot,
    /// Transfers with the same alias scopes share one of the slots after it, and the first stands for all.
    scoped: IndexMap<TagsId, InstId>,
}

impl LdsDmaSlots {
    pub fn new(function: &Function, code: impl Iterator<Item = InstId>, first_slot: ScoreSlot) -> Self {
        let mut scoped = IndexMap::new();
        for id in code {
            let has_scopes = |&tags: &TagsId| !function.memory.tags[tags].scopes.is_empty();
            if let Some(tags) = destination_tags(&function[id]).filter(has_scopes) {
                scoped.entry(tags).or_insert(id);
            }
        }
        Self { any: first_slot, scoped }
    }

    pub fn end(&self) -> ScoreSlot {
        self.any + 1 + self.scoped.len()
    }

    pub fn written_by(&self, instruction: &Instruction) -> impl Iterator<Item = ScoreSlot> {
        let any = instruction.is(Traits::LDS_DMA).then_some(self.any);
        let scope = destination_tags(instruction).and_then(|tags| self.scoped.get_index_of(&tags));
        any.into_iter().chain(scope.map(|index| self.any + 1 + index))
    }

    /// As in LLVM, an access with alias information waits for no transfer that lacks scopes.
    pub fn needed_by(&self, target: &Target, function: &Function, id: InstId, mut visit: impl FnMut(ScoreSlot)) {
        let accesses = function[id].accesses.iter().filter(|_| !function[id].is(Traits::LDS_DMA));
        for access in accesses.filter(|access| matches!(access.space, FLAT_SPACE | LOCAL_SPACE)) {
            if access.tags.is_some() && matches!(access.base, Base::Pointer(_)) {
                let slots = self.scoped.values().zip(self.any + 1..);
                slots.filter(|&(&first, _)| may_alias(target, function, id, first)).for_each(|(_, slot)| visit(slot));
            } else {
                visit(self.any);
            }
        }
    }
}

fn destination_tags(instruction: &Instruction) -> Option<TagsId> {
    let mut accesses = instruction.accesses.iter().filter(|_| instruction.is(Traits::LDS_DMA));
    accesses.find(|access| access.flags.contains(AccessFlags::STORE) && access.space == LOCAL_SPACE)?.tags
}
