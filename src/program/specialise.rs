//! Choosing the classes and timings that depend on an instruction's operands.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{AccessFlags, Function, Instruction, Operand, OperandFlags, Register, RegisterOperand};
use crate::target::{FileKind, Opcodes, Registers, Target, VariantPredicate};

impl Function {
    /// Gives each instruction the form of its opcode that its operands call for. Run it after changing operands.
    /// Models `TargetSchedModel::resolveSchedClass` (TargetSchedule.cpp).
    pub fn specialise(&mut self, target: &Target) {
        let mut opcodes = Opcodes::new(target);
        let mut variants = FxHashMap::default();
        for id in self.instructions.keys() {
            let instruction = &self[id];
            let name = &instruction.opcode.name;
            // The entry holds on to the opcode, so that no other can come to have its address.
            let entry = variants.entry(Arc::as_ptr(&instruction.opcode));
            let (_, forms) = entry.or_insert_with(|| (instruction.opcode.clone(), opcodes.variants(name)));
            if forms.is_empty() {
                continue;
            }
            let form = forms.iter().find(|(condition, _)| self.meets(instruction, condition, &target.registers));
            let form = form.map_or_else(|| opcodes.get(name), |(_, opcode)| opcode.clone());
            let instruction = &mut self[id];
            // Only the traits in which the forms differ change, so those that the instruction itself set remain.
            instruction.traits ^= instruction.opcode.traits ^ form.traits;
            instruction.opcode = form;
        }
    }

    fn meets(&self, instruction: &Instruction, condition: &VariantPredicate, registers: &Registers) -> bool {
        let vector_result = || {
            let result = instruction.operands.first().and_then(Operand::register)?;
            self.shape(result, registers).filter(|&(kind, _)| kind != FileKind::Scalar)
        };
        let accesses = |space, flag| {
            instruction.accesses.iter().any(|access| access.space == space && access.flags.contains(flag))
        };
        let within = |count, [fewest, most]: [usize; 2]| (fewest..=most).contains(&count);
        match condition {
            VariantPredicate::LoadsFrom(space) => accesses(*space, AccessFlags::LOAD),
            VariantPredicate::StoresTo(space) => accesses(*space, AccessFlags::STORE),
            VariantPredicate::Registers { results, sources } => {
                let written = instruction.definitions().count();
                within(written, *results) && within(instruction.registers().count() - written, *sources)
            }
            VariantPredicate::VectorResult => vector_result().is_some(),
            VariantPredicate::VectorResultOver(most) => vector_result().is_some_and(|(_, size)| size > *most),
            VariantPredicate::VectorSource => instruction
                .registers()
                .filter(|operand| !operand.is(OperandFlags::DEFINITION | OperandFlags::IMPLICIT))
                .any(|operand| self.shape(operand, registers).is_some_and(|(kind, _)| kind == FileKind::Vector)),
            VariantPredicate::AtMost { operands, value } => {
                operands.iter().filter_map(|&position| instruction.immediate(position)).any(|found| found <= *value)
            }
        }
    }

    /// The kind of file of an operand, and how many registers it spans. A class that may live in
    /// either vector file counts as an accumulator's.
    fn shape(&self, operand: &RegisterOperand, registers: &Registers) -> Option<(FileKind, u32)> {
        let (file, halves) = match operand.register {
            Register::Physical(register) => (registers.file_of(register)?, register.halves.into()),
            Register::Virtual(id) => {
                let class = self.virtuals.get(id)?;
                (class.alternative.unwrap_or(class.file), operand.lanes.count_ones())
            }
        };
        Some((registers.files.get(usize::from(file.0))?.kind, halves.div_ceil(2)))
    }
}

#[cfg(test)]
mod tests;
