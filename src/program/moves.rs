//! Instructions that only move a value.

use super::{Instruction, Operand, OperandFlags, Register, RegisterOperand};
use crate::target::{Class, Traits};

impl Instruction {
    /// The destination and the source of a `COPY`.
    pub fn as_copy(&self) -> Option<(&RegisterOperand, &RegisterOperand)> {
        match self.operands.as_slice() {
            [Operand::Register(to), Operand::Register(from), ..]
                if self.class() == Class::Copy && self.opcode.name == "COPY" && to.is_definition() =>
            {
                Some((to, from))
            }
            _ => None,
        }
    }

    /// Whether all that it does is to set one register from immediates.
    pub fn moves_constant(&self) -> bool {
        let is_inert = |operand: &Operand| match operand {
            Operand::Register(operand) => {
                operand.is(OperandFlags::IMPLICIT) && !operand.is_definition() && operand.as_virtual().is_none()
            }
            other => other.immediate().is_some(),
        };
        self.is(Traits::MOVE_IMMEDIATE)
            && matches!(self.operands.as_slice(), [Operand::Register(to), rest @ ..]
                if to.is_definition() && rest.iter().all(is_inert))
    }
}

impl RegisterOperand {
    /// How many register halves it names.
    pub fn halves(&self) -> u16 {
        match self.register {
            Register::Physical(register) => register.halves,
            Register::Virtual(_) => self.lanes.count_ones() as u16,
        }
    }
}
