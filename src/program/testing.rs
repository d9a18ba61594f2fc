//! Control-flow graphs for unit tests.

use std::sync::Arc;

use cranelift_entity::EntityRef;

use super::{Block, BlockId, Function, Instruction};
use crate::target::{Class, Opcode, SchedClass, Traits};

/// Each block is its successors and its code. A letter is an opcode: `M` is a matrix instruction, `R` an LDS
/// read, and any other a vector instruction.
pub fn function(blocks: &[(&[usize], &str)]) -> Function {
    let instruction = |letter| {
        let class = match letter {
            'M' => Class::Matrix,
            'R' => Class::DsRead,
            _ => Class::Valu,
        };
        let (name, traits, timing) = (String::from(letter), Traits::empty(), SchedClass::default());
        Instruction::new(Arc::new(Opcode { name, class, traits, roles: vec![], timing, known: true }), vec![])
    };
    let mut function = Function::default();
    for (number, (successors, code)) in (0..).zip(blocks) {
        let order = code.chars().map(|letter| function.instructions.push(instruction(letter))).collect();
        let successors = successors.iter().copied().map(BlockId::new).collect();
        function.blocks.push(Block { number, order, successors, ..Block::default() });
    }
    function
}
