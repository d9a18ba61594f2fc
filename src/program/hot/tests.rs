use cranelift_entity::EntityRef;

use crate::program::testing::function;
use crate::program::{BlockId, Function, Instruction, LoopChoice, SourceLine, TripCount};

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

/// The hot loop's header, and why.
fn choice(function: &Function) -> (usize, LoopChoice) {
    let loops = function.loops();
    let (id, reason) = loops.choice(function).unwrap();
    (loops.header(id).index(), reason)
}

fn two_loops(first: &str, second: &str) -> Function {
    function(&[(&[1], ""), (&[1, 2], first), (&[2, 3], second), (&[], "")])
}

#[test]
fn a_loop_that_runs_twice_loses_to_a_shorter_one() {
    let mut function = two_loops("M", "MMM");
    assert_eq!(choice(&function), (2, LoopChoice::Guess));
    function.blocks[BlockId::new(2)].trips = Some(TripCount::AtMost(2));
    assert_eq!(choice(&function), (1, LoopChoice::Frequency));
}

#[test]
fn of_two_copies_of_a_matrix_loop_the_masked_one_loses() {
    assert_eq!(choice(&two_loops("MMVVVV", "MMV")), (2, LoopChoice::Guess));
    assert_eq!(choice(&two_loops("VVVV", "M")), (2, LoopChoice::OnlyMatrixLoop));
}

#[test]
fn an_iteration_goes_round_a_cold_arm() {
    let mut function = function(&[(&[1], ""), (&[2, 3], ""), (&[3], "MM"), (&[1, 4], "M"), (&[], "")]);
    for (id, block) in &mut function.blocks {
        block.likelihood = Some(if id.index() == 2 { 0.001 } else { 1.0 });
    }
    assert_eq!(function.hot_blocks(), [1, 3].map(BlockId::new));
}

#[test]
fn a_loop_is_chosen_by_number_name_or_line() {
    // An instruction's line is its letter's place in the alphabet.
    let lines = |instruction: &Instruction| {
        let line = u32::from(instruction.opcode.name.as_bytes()[0] - b'A') + 1;
        Some(SourceLine { file: "src/kernel.py".to_owned(), line })
    };
    let chosen = |wanted| {
        let mut function = two_loops("CDA", "MDB");
        function.blocks[BlockId::new(1)].label = Some(".LBB0_7".to_owned());
        function.choose_loop(wanted, &lines).map(|()| choice(&function))
    };
    for wanted in ["1", ".LBB0_7", "LBB0_7", "kernel.py:1", ":3"] {
        assert_eq!(chosen(wanted), Ok((1, LoopChoice::Requested)), "{wanted}");
    }
    for wanted in ["0", "3", "bb.0", "nel.py:1", ":4", ""] {
        let advice = chosen(wanted).unwrap_err().advice().unwrap().to_owned();
        assert!(advice.ends_with("1 (.LBB0_7 at src/kernel.py:1), 2 (bb.2 at src/kernel.py:2)"), "{wanted}: {advice}");
    }
}
