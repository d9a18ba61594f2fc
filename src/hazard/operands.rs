//! Picks the registers that one side of a rule speaks of.

use std::ops::Range;

use smallvec::SmallVec;

use super::kinds::Kinds;
use crate::program::{Instruction, Operand, OperandFlags, RegisterOperand};
use crate::target::{FileKind, HazardOperands, OperandSet, PhysicalRegister, Role, Target};

/// Stands in where a rule names no register, so that any two sides overlap.
const ANY: PhysicalRegister = PhysicalRegister { first: 0, halves: 1 };
/// The bits of `hwreg(...)` that name the register.
const STATE_REGISTER_MASK: i64 = 63;

/// Whether it is a VGPR or an AGPR.
pub fn is_vector(target: &Target, register: PhysicalRegister) -> bool {
    target.registers.file_of(register).is_some_and(|file| target.registers.file(file).kind != FileKind::Scalar)
}

/// A [`HazardOperands`] with its names resolved.
#[derive(Clone, Debug)]
pub struct OperandSelector {
    pub kind: Kinds,
    operands: OperandSet,
    roles: SmallVec<[Role; 4]>,
    except: Option<Role>,
    register: Option<PhysicalRegister>,
    wider_than: u32,
    /// Whether each file that is not scalar is wanted.
    vector_files: SmallVec<[(Range<usize>, bool); 2]>,
    scalar: bool,
}

impl OperandSelector {
    pub fn new(target: &Target, side: &HazardOperands) -> Self {
        let wanted = |kind: FileKind| side.files.is_empty() || side.files.contains(&kind);
        let vector_files = target.registers.files.iter().filter(|file| file.kind != FileKind::Scalar).map(|file| {
            let first = usize::from(file.first);
            (first..first + 2 * usize::from(file.count), wanted(file.kind))
        });
        Self {
            kind: Kinds::named(&target.hazards, [&side.kind]),
            operands: side.operands,
            roles: side.roles.iter().copied().collect(),
            except: side.except,
            register: side.register.as_deref().and_then(|name| target.registers.physical(name)),
            wider_than: side.wider_than,
            vector_files: vector_files.collect(),
            scalar: wanted(FileKind::Scalar),
        }
    }

    /// Calls `visit` with each chosen register of an instruction of this kind.
    pub fn each(&self, instruction: &Instruction, mut visit: impl FnMut(PhysicalRegister)) {
        match self.operands {
            OperandSet::Implied => visit(self.register.unwrap_or(ANY)),
            OperandSet::State => {
                if let Some(field) = instruction.operands.iter().rev().find_map(Operand::immediate) {
                    visit(PhysicalRegister { first: (field & STATE_REGISTER_MASK) as u16, halves: 1 });
                }
            }
            _ => {
                for (position, operand) in instruction.operands.iter().enumerate() {
                    if let Some(operand) = operand.register().filter(|operand| self.takes(operand))
                        && let Some(register) = operand.as_physical().filter(|&register| self.admits(register))
                        && self.has_role(instruction.opcode.roles.get(position).copied())
                    {
                        visit(self.register.unwrap_or(register));
                    }
                }
            }
        }
    }

    fn takes(&self, operand: &RegisterOperand) -> bool {
        let (written, explicit) = (operand.is_definition(), !operand.is(OperandFlags::IMPLICIT));
        match self.operands {
            OperandSet::Results => written && explicit,
            OperandSet::Sources => !written && explicit,
            OperandSet::Writes => written,
            OperandSet::Reads => !written,
            OperandSet::Inputs => !(written && explicit),
            OperandSet::All | OperandSet::Implied | OperandSet::State => true,
        }
    }

    fn admits(&self, register: PhysicalRegister) -> bool {
        let file = self.vector_files.iter().find(|(units, _)| units.contains(&register.first.into()));
        file.map_or(self.scalar, |&(_, wanted)| wanted)
            && u32::from(register.halves) * 16 > self.wider_than
            && self.register.is_none_or(|named| named.overlaps(register))
    }

    fn has_role(&self, role: Option<Role>) -> bool {
        match role {
            Some(role) => (self.roles.is_empty() || self.roles.contains(&role)) && self.except != Some(role),
            None => self.roles.is_empty(),
        }
    }
}
