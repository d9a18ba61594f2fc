//! What an allocator may do with an instruction: which ones only move a value, and which files they reach.

use super::{Instruction, Operand, OperandFlags, Register, RegisterOperand, VirtualId};
use crate::target::{Class, FileId, Role, Target, Traits};

impl Instruction {
    /// The destination and the source of a `COPY`. Models `TargetInstrInfo::isCopyInstr` (TargetInstrInfo.h).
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

    /// Whether it may be rematerialised, touches no memory, and writes its first operand alone.
    pub fn is_pure_computation(&self) -> bool {
        self.is(Traits::REMATERIALIZABLE)
            && !self.is(Traits::LOAD | Traits::STORE | Traits::SIDE_EFFECTS)
            && self.definitions().count() == 1
            && self.operands.first().and_then(Operand::register).is_some_and(RegisterOperand::is_definition)
    }

    pub fn virtual_at(&self, position: usize) -> Option<VirtualId> {
        self.operands.get(position)?.register()?.as_virtual()
    }

    /// Of a matrix instruction, the positions of the result and of the addend, which share a file.
    pub fn accumulation(&self) -> Option<[usize; 2]> {
        if !self.is(Traits::MFMA) {
            return None;
        }
        let addend = self.opcode.roles.iter().position(|&role| role == Role::Source2)?;
        Some([0, addend])
    }

    /// Whether an operand may lie in `file`, though its class names the other vector file.
    /// Models `AMDGPURewriteAGPRCopyMFMA` (AMDGPURewriteAGPRCopyMFMA.cpp) and the `AV` register classes.
    pub fn accepts(&self, target: &Target, position: usize, file: FileId) -> bool {
        let Some(rules) = target.allocation.rules(&target.registers, file) else { return false };
        let Some(marker) = &rules.stands_in_for else { return false };
        let role = self.opcode.roles.get(position);
        if self.accumulation().is_some_and(|pair| pair.contains(&position)) {
            self.opcode.name.contains(marker)
        } else if self.is(Traits::MFMA) {
            matches!(role, Some(Role::Source0 | Role::Source1))
        } else if self.is(Traits::DS | Traits::BUFFER | Traits::FLAT) {
            // Two data operands would have to move together.
            let data = self.opcode.roles.iter().filter(|role| matches!(role, Role::Result | Role::Data | Role::Data1));
            matches!(role, Some(Role::Result | Role::Data)) && data.count() == 1
        } else {
            self.as_copy().is_some()
                || self.opcode.name == "IMPLICIT_DEF"
                || rules.expansions.contains_key(&self.opcode.name)
        }
    }

    /// The opcode that it takes for the file in which its result lies, if that is another.
    pub fn opcode_for_result(&self, target: &Target) -> Option<String> {
        let file = target.allocation.file_of(&target.registers, self.definitions().next()?.as_physical()?)?;
        let rules = target.allocation.rules(&target.registers, file)?;
        let name = &self.opcode.name;
        let marker = rules.stands_in_for.as_ref().filter(|&marker| name.contains(marker));
        rules.expansions.get(name).cloned().or_else(|| marker.map(|marker| name.replace(marker, "")))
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
