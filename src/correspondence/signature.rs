//! What the compiler's passes leave alone in an instruction.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use crate::program::{BlockId, Function, InstId, Instruction, OperandFlags};
use crate::target::Class;

/// An instruction, described at three levels of detail.
#[derive(Clone, Copy)]
pub struct Signature {
    pub id: InstId,
    pub class: Class,
    /// A hash of the opcode without its encoding.
    pub operation: u64,
    /// A hash of the operation and its explicit registers.
    pub registers: u64,
}

impl Signature {
    fn new(id: InstId, instruction: &Instruction) -> Self {
        // LLVM names an operation in capitals and its encodings in lower case, as in `V_ADD_F32_e64`.
        let name = &instruction.opcode.name;
        let encoding = name.as_bytes().windows(2).position(|pair| pair[0] == b'_' && pair[1].is_ascii_lowercase());
        let mut hasher = FxHasher::default();
        name[..encoding.unwrap_or(name.len())].hash(&mut hasher);
        let operation = hasher.finish();
        // Assembly writes a tied operand once, and MIR twice.
        let explicit = instruction.registers().filter(|operand| !operand.is(OperandFlags::IMPLICIT));
        let mut seen = smallvec::SmallVec::<[_; 8]>::new();
        for place in explicit.map(|operand| (operand.register, operand.lanes)) {
            if !seen.contains(&place) {
                seen.push(place);
            }
        }
        seen.hash(&mut hasher);
        Self { id, class: instruction.class(), operation, registers: hasher.finish() }
    }

    /// A block's instructions in order. Copies come and go in allocation, so they count only if `with_copies`.
    pub fn of_block(function: &Function, block: BlockId, with_copies: bool) -> Vec<Self> {
        let members = function.members(block).filter(|&id| with_copies || function[id].class() != Class::Copy);
        members.map(|id| Self::new(id, &function[id])).collect()
    }
}

/// Whether an instruction names the same registers in both versions.
pub fn keeps_registers(earlier: &Function, later: &Function) -> bool {
    earlier.allocated == later.allocated
}
