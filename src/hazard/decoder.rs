//! Decoder groups: how a core that decodes several instructions at once cuts up the stream.

use crate::program::Instruction;
use crate::target::{GroupShape, Traits};

/// What an instruction asks of the decoder.
#[derive(Clone, Copy, Debug, Default)]
pub struct Decoding {
    /// More than a group has for an expanded instruction, which fills several.
    pub slots: u32,
    pub begins_group: bool,
    pub ends_group: bool,
    four_registers: bool,
}

impl Decoding {
    pub fn of(instruction: &Instruction) -> Self {
        let timing = &instruction.opcode.timing;
        if !timing.modelled {
            return Self::default();
        }
        Self {
            slots: timing.micro_ops,
            begins_group: timing.begins_group,
            ends_group: timing.ends_group,
            four_registers: instruction.is(Traits::FOUR_REGISTERS),
        }
    }
}

/// The group that is being filled. Models the grouping of `SystemZHazardRecognizer` (SystemZHazardRecognizer.cpp).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Decoder {
    slots: u32,
    narrow_slots: u32,
    filled: u32,
    /// Whether the group holds an instruction with four register operands.
    narrow: bool,
}

impl Decoder {
    pub fn new(shape: GroupShape) -> Self {
        let slots = shape.slots.get().into();
        let narrow_slots = shape.slots_with_four_registers.get().into();
        Self { slots, narrow_slots, filled: 0, narrow: false }
    }

    /// The slots of a whole group.
    pub fn slots(&self) -> u32 {
        self.slots
    }

    /// The slots that are taken in this one.
    pub fn filled(&self) -> u32 {
        self.filled
    }

    /// The slots that would go to waste if the group closed now.
    pub fn spare(&self) -> u32 {
        (self.slots - self.filled % self.slots) % self.slots
    }

    /// Models `fitsIntoCurrentGroup`.
    pub fn fits(&self, next: Decoding) -> bool {
        if next.begins_group { self.filled == 0 } else { !next.four_registers || self.filled < self.narrow_slots }
    }

    /// Adds an instruction that fits, and says whether the group must now close.
    pub fn add(&mut self, next: Decoding) -> bool {
        self.filled = self.filled.saturating_add(next.slots);
        self.narrow |= next.four_registers;
        let room = if self.narrow { self.narrow_slots } else { self.slots };
        next.ends_group || self.filled >= room
    }

    /// Whether a branch that is not taken closes the group, as it does from the second slot.
    pub fn closes_at_untaken_branch(&self) -> bool {
        self.filled == 1
    }

    /// Closes the group and says how many went by: none if it was empty.
    pub fn close(&mut self) -> u32 {
        self.narrow = false;
        std::mem::take(&mut self.filled).div_ceil(self.slots)
    }

    /// The same group, but with room for a full one's slots again.
    pub fn widened(self) -> Self {
        Self { narrow: false, ..self }
    }
}
