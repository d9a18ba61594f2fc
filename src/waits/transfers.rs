//! Transfers from global to local memory, which write no register and so are tracked by address.

use super::scoreboard::Slot;
use crate::program::{Function, Instruction};
use crate::target::Traits;

const FLAT_SPACE: u32 = 0;
const LOCAL_SPACE: u32 = 3;

pub struct Transfers {
    /// Every transfer writes this slot.
    pub any: Slot,
}

impl Transfers {
    pub fn new(_function: &Function, first_slot: Slot) -> Self {
        Self { any: first_slot }
    }

    pub fn end(&self) -> Slot {
        self.any + 1
    }

    pub fn written_by(&self, instruction: &Instruction) -> impl Iterator<Item = Slot> {
        instruction.is(Traits::LDS_DMA).then_some(self.any).into_iter()
    }

    pub fn needed_by(&self, _function: &Function, instruction: &Instruction, mut visit: impl FnMut(Slot)) {
        let is_local = instruction.accesses.iter().any(|access| matches!(access.space, FLAT_SPACE | LOCAL_SPACE));
        if is_local && !instruction.is(Traits::LDS_DMA) {
            visit(self.any);
        }
    }
}
