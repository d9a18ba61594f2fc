//! Makes the instructions that this phase adds, in llc's own spelling.

use crate::program::{Function, InstId, Instruction, Operand, OperandFlags, Register, RegisterOperand};
use crate::target::{Insertion, Opcodes, Target, WaitForm};

pub struct Builder<'a> {
    pub target: &'a Target,
    opcodes: Opcodes,
}

impl<'a> Builder<'a> {
    pub fn new(target: &'a Target) -> Self {
        Self { target, opcodes: Opcodes::new(target) }
    }

    /// The new instruction is in no block yet.
    pub fn add(&mut self, function: &mut Function, opcode: &str, operands: Vec<Operand>) -> InstId {
        function.instructions.push(Instruction::new(self.opcodes.get(opcode), operands))
    }

    pub fn add_described(&mut self, function: &mut Function, insertion: &Insertion) -> InstId {
        self.add(function, &insertion.opcode, insertion.immediates.iter().copied().map(Operand::Immediate).collect())
    }

    pub fn add_wait(&mut self, function: &mut Function, form: &WaitForm, immediate: u32) -> InstId {
        let register = form.register.as_deref().and_then(|name| self.target.registers.physical(name));
        let register = register.map(|register| {
            let register = Register::Physical(register);
            Operand::Register(RegisterOperand { register, lanes: 0, flags: OperandFlags::UNDEF })
        });
        self.add(function, &form.opcode, register.into_iter().chain([Operand::Immediate(immediate.into())]).collect())
    }
}
