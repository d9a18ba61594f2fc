use std::sync::Arc;

use cranelift_entity::EntityRef;

use crate::program::{Block, BlockId, Function, Instruction};
use crate::target::{Class, Opcode, Timing, Traits};

/// Each block is its successors and its code: `M` for a matrix instruction, `V` for a vector one.
fn function(blocks: &[(&[usize], &str)]) -> Function {
    let mut function = Function::default();
    for (successors, code) in blocks {
        let instruction = |letter| {
            let class = if letter == 'M' { Class::Matrix } else { Class::Valu };
            let (name, traits, timing) = (String::from(letter), Traits::empty(), Timing::default());
            Instruction::new(Arc::new(Opcode { name, class, traits, roles: vec![], timing, known: true }), vec![])
        };
        let order = code.chars().map(|letter| function.instructions.push(instruction(letter))).collect();
        let successors = successors.iter().copied().map(BlockId::new).collect();
        function.blocks.push(Block { order, successors, ..Block::default() });
    }
    function
}

fn hot(blocks: &[(&[usize], &str)]) -> Vec<usize> {
    function(blocks).hot_blocks().into_iter().map(BlockId::index).collect()
}

#[test]
fn matrix_work_outweighs_arithmetic() {
    assert_eq!(hot(&[(&[1], ""), (&[1, 2], "VVVV"), (&[2, 3], "M"), (&[], "MMM")]), [2]);
    assert_eq!(hot(&[(&[1], ""), (&[1, 2], "VVVV"), (&[2, 3], "V"), (&[], "MMM")]), [1]);
}

#[test]
fn an_inner_loop_outweighs_the_one_around_it() {
    let nest: &[(&[usize], &str)] = &[(&[1], ""), (&[2], "MM"), (&[2, 3], "M"), (&[1, 4], "MM"), (&[], "")];
    assert_eq!(hot(nest), [2]);
    let loops = function(nest).loops();
    assert_eq!([0, 1, 2, 3, 4].map(|block| loops.depth(BlockId::new(block))), [0, 1, 2, 1, 0]);
}

#[test]
fn an_iteration_takes_the_busier_arm() {
    assert_eq!(hot(&[(&[1], ""), (&[2, 3], ""), (&[4], "M"), (&[4], "VV"), (&[1, 5], "M"), (&[], "")]), [1, 2, 4]);
}

#[test]
fn a_rotated_loop_starts_at_its_header() {
    assert_eq!(hot(&[(&[2], ""), (&[2], "M"), (&[1, 3], "V"), (&[], "")]), [2, 1]);
}

#[test]
fn irreducible_and_unreachable_cycles_are_not_loops() {
    let blocks: &[(&[usize], &str)] = &[(&[1, 2], ""), (&[2, 3], "V"), (&[1, 3], "V"), (&[], ""), (&[4], "M")];
    assert_eq!(function(blocks).hot_loop(), None);
    assert_eq!(hot(blocks).len(), 4);
    assert_eq!(hot(&[]), [0; 0]);
}
