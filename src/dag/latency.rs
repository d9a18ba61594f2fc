//! The latencies that the compiler's model puts on instructions and on register edges.

use super::NodeId;
use crate::program::{Function, Instruction, OperandFlags, RegisterOperand};
use crate::target::{Class, CompilerModel, PhysicalRegister, Queueing, Traits};

/// One register def of one instruction.
#[derive(Clone, Copy)]
pub struct RegDef<'i> {
    pub node: NodeId,
    pub instruction: &'i Instruction,
    /// Among the instruction's register defs, which is how the model lists their latencies.
    pub position: usize,
    pub operand: &'i RegisterOperand,
}

/// Models the latency queries of `TargetSchedModel` (TargetSchedule.cpp).
#[derive(Clone, Copy)]
pub struct Latencies<'a> {
    pub model: &'a CompilerModel,
    pub function: &'a Function,
    /// As the profile has it.
    pub debug_in_bundle_counts: bool,
}

/// Whether an instruction is expected to cost nothing in the end.
///
/// Models `MachineInstr::isTransient` (MachineInstr.h).
pub fn is_transient(instruction: &Instruction) -> bool {
    instruction.class() == Class::Copy || instruction.is(Traits::META)
}

/// The cycles that the reader's model adds to the latency of its `position`-th register read.
///
/// Models `MCSubtargetInfo::getReadAdvanceCycles` (MCSubtargetInfo.h), negated. Most operands have no entry.
pub fn read_delay(reader: &Instruction, position: usize) -> i32 {
    reader.opcode.timing.read_delays.get(position).copied().unwrap_or(0)
}

impl<'a> Latencies<'a> {
    /// Models `TargetSchedModel::computeInstrLatency` (TargetSchedule.cpp).
    pub fn of_instruction(self, instruction: &Instruction) -> u32 {
        let timing = &instruction.opcode.timing;
        if let Some(slowest) = self.members(instruction).map(|member| self.of_instruction(member)).max() {
            // `SIInstrInfo::getInstrLatency` takes a bundle's slowest member to issue last.
            slowest + instruction.members.len() as u32 - 1
        } else if timing.modelled {
            timing.latencies.iter().copied().max().unwrap_or(0)
        } else {
            self.assumed(instruction)
        }
    }

    /// From the writer's `position`-th register definition to a read with this delay.
    ///
    /// Models `TargetSchedModel::computeOperandLatency` (TargetSchedule.cpp).
    pub fn of_result(self, writer: &Instruction, position: usize, delay: i32) -> u32 {
        match writer.opcode.timing.latencies.get(position) {
            Some(latency) => latency.saturating_add_signed(delay),
            None => self.assumed(writer),
        }
    }

    /// From one write of a register to the next. Renaming hides it, unless the writer issues in order.
    ///
    /// Models `TargetSchedModel::computeOutputLatency` (TargetSchedule.cpp).
    pub fn of_overwrite(self, writer: &Instruction) -> u32 {
        let mut units = writer.opcode.timing.units.iter().map(|&(unit, _)| self.model.units[unit].queueing);
        u32::from(self.model.buffer <= 1 || units.any(|queueing| queueing == Queueing::Reserved))
    }

    /// Where either end is a bundle, its other members hide a cycle of the latency each.
    ///
    /// Models `GCNSubtarget::adjustSchedDependency` (GCNSubtarget.cpp).
    pub fn through_bundle(self, writer: &Instruction, reader: &Instruction, register: PhysicalRegister) -> Option<u32> {
        let touches = |operand: &RegisterOperand| operand.as_physical().is_some_and(|found| found.overlaps(register));
        if !writer.members.is_empty() {
            // The last member that writes the register counts, less a cycle for each member after it.
            let last_writer =
                self.timed_members(writer).rev().enumerate().find(|(_, member)| member.definitions().any(touches));
            Some(last_writer.map_or(0, |(after, member)| self.of_instruction(member).saturating_sub(after as u32)))
        } else if !reader.members.is_empty() {
            let uses = |member: &Instruction| {
                member.registers().any(|operand| !operand.is(OperandFlags::DEFINITION) && touches(operand))
            };
            let ahead = self.timed_members(reader).take_while(|member| !uses(member)).count();
            Some(self.of_instruction(writer).saturating_sub(ahead as u32))
        } else {
            None
        }
    }

    /// Those that hide a cycle of a latency.
    fn timed_members(self, bundle: &'a Instruction) -> impl DoubleEndedIterator<Item = &'a Instruction> {
        self.members(bundle).filter(move |member| self.debug_in_bundle_counts || !member.is(Traits::META))
    }

    fn members(self, bundle: &'a Instruction) -> impl DoubleEndedIterator<Item = &'a Instruction> {
        bundle.members.iter().map(move |&member| &self.function[member])
    }

    /// Models `TargetInstrInfo::defaultDefLatency` (TargetInstrInfo.cpp).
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
