//! The lanes of virtual registers that are live at one point.

use cranelift_entity::EntityRef;

use crate::program::{Function, Instruction, OperandFlags, RegisterOperand, VirtualId};
use crate::target::Lanes;

/// Live registers with their lanes, as a list.
pub type LiveRegs = Vec<(VirtualId, Lanes)>;

/// Lanes by register, for a walk through a block.
///
/// Models `GCNRPTracker::LiveRegSet` (GCNRegPressure.h).
#[derive(Clone, Debug)]
pub struct LiveRegSet(Vec<Lanes>);

impl LiveRegSet {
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

    /// For a set of defined lanes: moves the point from above an instruction to below it.
    pub fn define(&mut self, instruction: &Instruction) {
        for operand in instruction.definitions() {
            if let Some(register) = operand.as_virtual() {
                let lanes = &mut self.0[register.index()];
                *lanes = (*lanes & !killed_lanes(operand)) | operand.lanes;
            }
        }
    }

    /// For a set of needed lanes: moves the point from below an instruction to above it.
    pub fn step_up(&mut self, instruction: &Instruction) {
        for operand in instruction.definitions() {
            if let Some(register) = operand.as_virtual() {
                self.0[register.index()] &= !killed_lanes(operand);
            }
        }
        if instruction.is_debug() {
            return;
        }
        for operand in instruction.reads() {
            if let Some(register) = operand.as_virtual() {
                self.0[register.index()] |= operand.lanes;
            }
        }
    }
}

/// The lanes whose earlier values do not survive a definition: all of them, if it is `undef`.
pub fn killed_lanes(definition: &RegisterOperand) -> Lanes {
    if definition.is(OperandFlags::UNDEF) { Lanes::MAX } else { definition.lanes }
}
