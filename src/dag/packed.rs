//! The half of an operand that a packed instruction really reads.

use std::ops::Range;

use crate::program::{Instruction, RegisterOperand};

/// The bits of a source's modifiers that choose its upper half, for the lower result and for the upper one.
const OP_SEL: i64 = 0b1100;

/// Where both results come from the same half of a source: that half, in lanes from the start of the operand.
///
/// Models `getEffectiveSubRegIdx` (GCNSubtarget.cpp).
pub fn read_half(instruction: &Instruction, operand: &RegisterOperand) -> Option<Range<u16>> {
    if !instruction.opcode.name.starts_with("V_PK_") {
        return None;
    }
    let is_it = |other: Option<&RegisterOperand>| other.is_some_and(|other| std::ptr::eq(other, operand));
    let position = instruction.operands.iter().position(|other| is_it(other.register()))?;
    let lanes = operand.as_physical().map_or(operand.lanes.count_ones() as u16, |register| register.halves);
    // Each source follows its modifiers, and the three of them follow the result.
    let modifiers = instruction.immediate(position.checked_sub(1)?).filter(|_| matches!(position, 2 | 4 | 6))?;
    match modifiers & OP_SEL {
        0 => Some(0..lanes / 2),
        OP_SEL => Some(lanes / 2..lanes),
        _ => None,
    }
}
