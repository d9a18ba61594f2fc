//! What the checker can find.

use std::fmt;

use crate::program::{Function, InstId};

/// An instruction, as a message names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstructionRef {
    pub id: InstId,
    pub opcode: String,
    pub line: Option<u32>,
}

impl InstructionRef {
    pub fn new(function: &Function, id: InstId) -> Self {
        Self { id, opcode: function[id].opcode.name.clone(), line: function[id].origin.map(|origin| origin.line) }
    }
}

impl fmt::Display for InstructionRef {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(formatter, "`{}` (line {line})", self.opcode),
            None => write!(formatter, "`{}` ({})", self.opcode, self.id),
        }
    }
}

/// Operands count from 0, definitions first.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Violation {
    #[error("the blocks or their successors have changed")]
    Blocks,
    #[error("{0} is gone")]
    Missing(InstructionRef),
    #[error("{0} stands twice")]
    Repeated(InstructionRef),
    #[error("{0} is new, and does more than move a value")]
    Added(InstructionRef),
    #[error("{0} has left its scheduling region")]
    Displaced(InstructionRef),
    #[error("{later} has passed {earlier}, and one of them orders all memory accesses")]
    BarrierOrder { earlier: InstructionRef, later: InstructionRef },
    #[error("{later} has passed {earlier}, though they may touch the same memory and one of them stores")]
    MemoryOrder { earlier: InstructionRef, later: InstructionRef },
    #[error("operand {operand} of {at} is not the one that it was")]
    Changed { at: InstructionRef, operand: usize },
    #[error("operand {operand} of {at} no longer reads the value that it did{}", overwritten(by.as_ref()))]
    WrongValue { at: InstructionRef, operand: usize, by: Option<InstructionRef> },
    #[error("operand {operand} of {at} is still a virtual register")]
    Unallocated { at: InstructionRef, operand: usize },
    #[error("operand {operand} of {at} has a register of the wrong file, size or alignment")]
    WrongRegister { at: InstructionRef, operand: usize },
    #[error("operands {operand} and {other} of {at} must share a register")]
    Untied { at: InstructionRef, operand: usize, other: usize },
    #[error("operand {operand} of {at} is written early, over its operand {other}")]
    EarlyClobber { at: InstructionRef, operand: usize, other: usize },
}

fn overwritten(by: Option<&InstructionRef>) -> String {
    by.map(|site| format!(", but a result of {site}")).unwrap_or_default()
}
