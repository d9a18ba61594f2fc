//! The lanes of virtual registers that are live at one point.

use cranelift_entity::EntityRef;

use crate::program::{Function, Instruction, OperandFlags, RegisterOperand, VirtualId};
use crate::target::Lanes;

#[derive(Clone, Debug)]
pub struct LiveSet(Vec<Lanes>);

impl LiveSet {
    pub fn new(function: &Function, live: &[(VirtualId, Lanes)]) -> Self {
        let mut set = Self(vec![0; function.virtuals.len()]);
        for &(register, lanes) in live {
            set.0[register.index()] |= lanes;
        }
        set
    }

    pub fn lanes(&self, register: VirtualId) -> Lanes {
        self.0[register.index()]
    }

    /// Returns the lanes that were live before.
    pub fn replace(&mut self, register: VirtualId, lanes: Lanes) -> Lanes {
        std::mem::replace(&mut self.0[register.index()], lanes)
    }

    /// Moves the point from below an instruction to above it.
    pub fn step_up(&mut self, instruction: &Instruction) {
        for operand in instruction.definitions() {
            if let Some(register) = operand.as_virtual() {
                self.0[register.index()] &= !ended_lanes(operand);
            }
        }
        for operand in instruction.reads().filter(|_| !instruction.is_debug()) {
            if let Some(register) = operand.as_virtual() {
                self.0[register.index()] |= operand.lanes;
            }
        }
    }
}

/// The lanes whose earlier values do not survive a definition: all of them, if it is `undef`.
pub fn ended_lanes(definition: &RegisterOperand) -> Lanes {
    if definition.is(OperandFlags::UNDEF) { Lanes::MAX } else { definition.lanes }
}
