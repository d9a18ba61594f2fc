//! The class that later releases take inline assembly for. They read only its operands, never its text.

use super::mask::SchedGroupMask;
use crate::program::{Function, Instruction, Register};
use crate::target::{FileKind, Registers, Traits};

/// What the guess looks at in one register operand.
struct AsmOperand {
    /// Two of them for a class that may live in either vector file.
    files: [Option<FileKind>; 2],
    bits: u32,
    is_result: bool,
}

impl AsmOperand {
    fn is_in(&self, kind: FileKind) -> bool {
        self.files.contains(&Some(kind))
    }
}

/// Models the case of `INLINEASM` in `SchedGroup::canAddMI` (AMDGPUIGroupLP.cpp).
pub fn guess_mask(registers: &Registers, function: &Function, instruction: &Instruction) -> SchedGroupMask {
    let kind = |file| registers.file(file).kind;
    let operands = instruction.registers().map(|operand| {
        let (files, halves) = match operand.register {
            Register::Virtual(id) => {
                let class = function.virtuals[id];
                ([Some(kind(class.file)), class.alternative.map(kind)], operand.lanes.count_ones())
            }
            // A special register, such as the lane mask, is a scalar one.
            Register::Physical(register) => {
                ([Some(registers.file_of(register).map_or(FileKind::Scalar, kind)), None], register.halves.into())
            }
        };
        AsmOperand { files, bits: 16 * halves, is_result: operand.is_definition() }
    });
    let operands: Vec<AsmOperand> = operands.collect();
    let any = |test: fn(&AsmOperand) -> bool| operands.iter().any(test);

    let has_vector = any(|operand| operand.is_in(FileKind::Vector));
    let is_matrix = any(|operand| operand.is_in(FileKind::Accumulator) || operand.bits > 128);
    let computes = !instruction.is(Traits::LOAD | Traits::STORE);
    // An address in LDS is one register wide.
    let (read, write) = if any(|operand| operand.is_in(FileKind::Vector) && !operand.is_result && operand.bits == 32) {
        (SchedGroupMask::DS | SchedGroupMask::DS_READ, SchedGroupMask::DS | SchedGroupMask::DS_WRITE)
    } else {
        (SchedGroupMask::VMEM | SchedGroupMask::VMEM_READ, SchedGroupMask::VMEM | SchedGroupMask::VMEM_WRITE)
    };
    let is_scalar = !has_vector && any(|operand| operand.is_in(FileKind::Scalar));
    let guesses = [
        (SchedGroupMask::ALU | SchedGroupMask::VALU, computes && has_vector && !is_matrix),
        (SchedGroupMask::ALU | SchedGroupMask::SALU, computes && is_scalar),
        (SchedGroupMask::MFMA, is_matrix),
        (read, has_vector && instruction.is(Traits::LOAD)),
        (write, has_vector && instruction.is(Traits::STORE)),
        (SchedGroupMask::DS | SchedGroupMask::DS_READ, any(|operand| operand.is_result && operand.bits > 64)),
    ];
    guesses.into_iter().filter_map(|(bits, holds)| holds.then_some(bits)).collect()
}
