//! LDS DMA: transfers from global memory to LDS, which write no register and so are tracked by address.

use std::ops::Range;

use indexmap::IndexMap;

use super::scoreboard::ScoreSlot;
use super::spaces::{FLAT_SPACE, LOCAL_SPACE};
use crate::alias::may_alias;
use crate::program::{AccessFlags, Base, Function, InstId, Instruction, Operand, TagsId};
use crate::target::{Role, Target, Traits};

/// Older marks count as the last of these. Models `WaitcntBrackets::MaxAsyncMarks` (SIInsertWaitcnts.cpp).
const MOST_MARKS: usize = 16;

/// Models `WaitcntBrackets::LDSDMAStores` and `AsyncMarks` (SIInsertWaitcnts.cpp).
pub struct LdsDmaSlots {
    /// An asynchronous transfer writes only the first of these. The others hold what that was at each mark, latest first.
    pub marks: Range<ScoreSlot>,
    /// Every other transfer writes this slot.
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
        let marks = first_slot..first_slot + 1 + MOST_MARKS;
        Self { any: marks.end, marks, scoped }
    }

    /// The marks that a `WAIT_ASYNCMARK` waits for.
    pub fn awaited_marks(&self, wait: &Instruction) -> Range<ScoreSlot> {
        let spared = wait.immediate(0).map_or(0, |count| usize::from(count as u16));
        self.marks.start + 1 + spared.min(MOST_MARKS - 1)..self.marks.end
    }

    pub fn end(&self) -> ScoreSlot {
        self.any + 1 + self.scoped.len()
    }

    pub fn written_by(&self, instruction: &Instruction) -> impl Iterator<Item = ScoreSlot> {
        let own = || if is_async(instruction) { self.marks.start } else { self.any };
        let any = instruction.is(Traits::LDS_DMA).then(own);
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

/// From LLVM 23 on, a transfer's last operand says that its author waits for it, through marks. It follows the
/// offset, the cache policy and a buffer's swizzle.
fn is_async(transfer: &Instruction) -> bool {
    if transfer.is(Traits::ASYNC) {
        return true;
    }
    let Some(offset) = transfer.opcode.roles.iter().position(|&role| role == Role::Offset) else { return false };
    let position = offset + 2 + usize::from(transfer.is(Traits::BUFFER));
    transfer.operands.get(position) == Some(&Operand::Immediate(1))
}

fn destination_tags(instruction: &Instruction) -> Option<TagsId> {
    let mut accesses =
        instruction.accesses.iter().filter(|_| instruction.is(Traits::LDS_DMA) && !is_async(instruction));
    accesses.find(|access| access.flags.contains(AccessFlags::STORE) && access.space == LOCAL_SPACE)?.tags
}
