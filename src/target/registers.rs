//! Register files, classes and physical registers.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One bit for each half of each register in a tuple: register `i` has bits `2i` and `2i + 1`.
/// Models `LaneBitmask` (LaneBitmask.h).
pub type Lanes = u64;

/// A register file's position in [`Registers::files`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileId(pub u8);

/// A run of register halves, numbered across all of a target's files.
/// Models `MCRegister` (MCRegister.h), as the register units that it covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PhysicalRegister {
    pub first: u16,
    pub halves: u16,
}

impl PhysicalRegister {
    pub fn units(self) -> Range<usize> {
        usize::from(self.first)..usize::from(self.first) + usize::from(self.halves)
    }

    pub fn contains(self, other: Self) -> bool {
        self.first <= other.first && other.units().end <= self.units().end
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.units().start < other.units().end && other.units().start < self.units().end
    }
}

/// What a file is for, which decides how it counts towards occupancy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileKind {
    #[default]
    Scalar,
    Vector,
    Accumulator,
}

#[derive(Clone, Debug)]
pub struct RegisterFile {
    pub name: String,
    pub kind: FileKind,
    pub count: u16,
    /// The number of the low half of its register 0.
    pub first: u16,
    /// Whether a pair is of every other register. Each four then lie in the order 0, 2, 1, 3, so that a pair is a run.
    pub pairs_skip: bool,
}

impl RegisterFile {
    /// Where the register of this number lies in the file; and, as this is its own inverse, the number of the one there.
    pub fn place(&self, number: u16) -> u16 {
        match number % 4 {
            1 | 2 if self.pairs_skip => number ^ 3,
            _ => number,
        }
    }

    /// Of the first register of a run in this file.
    pub fn number_of(&self, register: PhysicalRegister) -> u16 {
        self.place((register.first - self.first) / 2)
    }
}

/// Models `TargetRegisterClass` (TargetRegisterInfo.h).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterClass {
    pub file: FileId,
    /// A second file that serves as well, as AGPRs do for AMDGPU's `av` classes.
    pub alternative: Option<FileId>,
    pub halves: u8,
    /// A tuple starts at a register whose number is a multiple of this.
    pub alignment: u8,
    /// The position of the rule that describes it, which tells apart classes of one shape.
    pub rule: u8,
}

impl RegisterClass {
    pub fn lanes(self) -> Lanes {
        Lanes::MAX.checked_shr(Lanes::BITS.saturating_sub(self.halves.into())).unwrap_or(0)
    }

    /// How many registers a value of this class takes.
    pub fn size(self) -> u32 {
        u32::from(self.halves).div_ceil(2)
    }
}
