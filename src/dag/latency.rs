//! The latencies that the compiler's model puts on instructions and on register edges.

use crate::program::{Function, Instruction, OperandFlags, RegisterOperand};
use crate::target::{Class, CompilerModel, PhysicalRegister, Queueing, Traits};

#[derive(Clone, Copy)]
pub struct Latencies<'a> {
    pub model: &'a CompilerModel,
    pub function: &'a Function,
}

/// Whether an instruction is expected to cost nothing in the end.
pub fn is_transient(instruction: &Instruction) -> bool {
    instruction.class() == Class::Copy || instruction.is(Traits::META)
}

/// The cycles that the reader's model adds to the latency of its `position`-th register read.
pub fn read_delay(reader: &Instruction, position: usize) -> i32 {
    reader.opcode.timing.read_delays.get(position).copied().unwrap_or(0)
}

impl<'a> Latencies<'a> {
    pub fn of_instruction(self, instruction: &Instruction) -> u32 {
        let timing = &instruction.opcode.timing;
        if let Some(slowest) = self.members(instruction).map(|member| self.of_instruction(member)).max() {
            slowest + instruction.members.len() as u32 - 1
        } else if timing.modelled {
            timing.latencies.iter().copied().max().unwrap_or(0)
        } else {
            self.assumed(instruction)
        }
    }

    /// From the writer's `position`-th register definition to a read with this delay.
    pub fn of_result(self, writer: &Instruction, position: usize, delay: i32) -> u32 {
        match writer.opcode.timing.latencies.get(position) {
            Some(latency) => latency.saturating_add_signed(delay),
            None => self.assumed(writer),
        }
    }

    /// From one write of a register to the next.
    pub fn of_overwrite(self, writer: &Instruction) -> u32 {
        let mut units = writer.opcode.timing.units.iter().map(|&(unit, _)| self.model.units[unit].queueing);
        u32::from(self.model.buffer <= 1 || units.any(|queueing| queueing == Queueing::Reserved))
    }

    /// Where either end is a bundle, its other members hide a cycle of the latency each.
    pub fn through_bundle(self, writer: &Instruction, reader: &Instruction, register: PhysicalRegister) -> Option<u32> {
        let touches = |operand: &RegisterOperand| operand.as_physical().is_some_and(|found| found.overlaps(register));
        if !writer.members.is_empty() {
            let remaining = |left: u32, member: &Instruction| match member.definitions().any(touches) {
                true => self.of_instruction(member),
                false => left.saturating_sub(1),
            };
            Some(self.members(writer).fold(0, remaining))
        } else if !reader.members.is_empty() {
            let uses = |member: &Instruction| {
                member.registers().any(|operand| !operand.is(OperandFlags::DEFINITION) && touches(operand))
            };
            let ahead = self.members(reader).take_while(|member| !uses(member)).count();
            Some(self.of_instruction(writer).saturating_sub(ahead as u32))
        } else {
            None
        }
    }

    fn members(self, bundle: &'a Instruction) -> impl Iterator<Item = &'a Instruction> {
        bundle.members.iter().map(move |&member| &self.function[member])
    }

    fn assumed(self, instruction: &Instruction) -> u32 {
        if is_transient(instruction) {
            0
        } else if instruction.is(Traits::LOAD) {
            self.model.load_latency
        } else {
            1
        }
    }
}
