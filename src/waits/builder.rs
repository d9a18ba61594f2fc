//! Makes the instructions that this phase adds, in llc's own spelling.

use crate::program::{Function, InstId, Instruction, Operand, OperandFlags, Register, RegisterOperand};
use crate::target::{Insertion, Opcodes, Target, WaitForm};

pub struct InstructionBuilder<'a> {
    pub target: &'a Target,
    opcodes: Opcodes,
}

impl<'a> InstructionBuilder<'a> {
    pub fn new(target: &'a Target) -> Self {
        Self { target, opcodes: Opcodes::new(target) }
    }

    /// The new instruction is in no block yet.
    pub fn add(&mut self, function: &mut Function, opcode: &str, operands: Vec<Operand>) -> InstId {
        function.instructions.push(Instruction::new(self.opcodes.get(opcode), operands))
    }

    pub fn add_described(&mut self, function: &mut Function, insertion: &Insertion) -> InstId {
        let immediates = insertion.immediates.iter().copied().map(Operand::Immediate);
        let read = self.operand(insertion.reads.as_deref(), OperandFlags::IMPLICIT);
        self.add(function, &insertion.opcode, immediates.chain(read).collect())
    }

    pub fn add_wait(&mut self, function: &mut Function, form: &WaitForm, immediate: u32) -> InstId {
        let register = self.operand(form.register.as_deref(), OperandFlags::UNDEF);
        self.add(function, &form.opcode, register.into_iter().chain([Operand::Immediate(immediate.into())]).collect())
    }

    fn operand(&self, name: Option<&str>, flags: OperandFlags) -> Option<Operand> {
        let named = self.target.registers.physical(name?).expect("a target's names are checked as it is loaded");
        let register = Register::Physical(named);
        Some(Operand::Register(RegisterOperand { register, lanes: 0, flags }))
    }
}
