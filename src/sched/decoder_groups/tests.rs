//! Each expected order was recorded from llc 22, as positions in the input.

use crate::mir::testing::function;
use crate::program::{Function, InstId};
use crate::reuse::Store;
use crate::sched::{Attempt, SchedOptions, post_ra};
use crate::target::CandReason;

fn constant(register: u32) -> String {
    format!("$r{register}d = LGHI {register}")
}

fn fma(register: u32) -> String {
    format!("$v{register} = nofpexcept VFMADB $v30, $v31, $v{register}, implicit $fpc")
}

fn schedule(lines: &[String]) -> (Vec<usize>, Vec<Attempt>) {
    let (target, mut function) = function("z15", &format!("bb.0:\n{}", lines.join("\n")));
    let code = |function: &Function| function.blocks.values().flat_map(|block| block.order.clone()).collect();
    let before: Vec<InstId> = code(&function);
    let attempts = post_ra(
        &target,
        &mut function,
        &SchedOptions { trace: true, ..SchedOptions::default() },
        &mut Store::default(),
    );
    let position = |id| before.iter().position(|&found| found == id).unwrap();
    (code(&function).into_iter().map(position).collect(), attempts)
}

fn order(lines: &[String]) -> Vec<usize> {
    schedule(lines).0
}

#[test]
fn four_register_operands_avoid_the_third_slot() {
    let (order, attempts) = schedule(&[constant(1), constant(2), fma(0), constant(3), fma(1), constant(4)]);
    assert_eq!(order, [0, 1, 3, 2, 4, 5]);
    let third = &attempts[0].picks[2];
    assert_eq!((third.rule, third.rivals.as_slice()), (Some(CandReason::Order), &attempts[0].before[5..]));
}

#[test]
fn a_cracked_instruction_waits_for_a_new_group() {
    let multiply = "$r4q = MLGR $r4q, $r2d".to_owned();
    assert_eq!(order(&[constant(1), constant(2), multiply, constant(3), constant(6), constant(7)]), [1, 0, 3, 2, 4, 5]);
}

#[test]
fn divisions_go_to_alternate_sides() {
    let divide = |register: u32| format!("$v{register} = nofpexcept VFDDB $v30, $v31, implicit $fpc");
    assert_eq!(order(&[divide(0), divide(1), constant(1), constant(2), constant(3), constant(4)]), [0, 2, 3, 1, 4, 5]);
}

#[test]
fn a_unit_with_a_backlog_is_spared() {
    let additions = (0..20).map(|register| format!("$v{register} = VAG $v30, $v31"));
    let (order, attempts) = schedule(&additions.chain([constant(1), constant(2)]).collect::<Vec<_>>());
    assert_eq!(order, (0..13).chain([20, 21]).chain(13..20).collect::<Vec<_>>());
    assert_eq!(attempts[0].picks[14].rule, Some(CandReason::CriticalUnit));
}

#[test]
fn a_group_stays_open_into_the_next_block_unless_a_branch_is_taken() {
    let next = "bb.1:".to_owned();
    let first = "successors: %bb.1".to_owned();
    let after =
        |second: String| order(&[first.clone(), constant(1), second, next.clone(), fma(0), constant(3), constant(4)]);
    assert_eq!(after(constant(2)), [0, 1, 3, 2, 4]);
    assert_eq!(after("J %bb.1".to_owned()), [0, 1, 2, 3, 4]);
}

#[test]
fn an_untaken_branch_in_the_second_slot_closes_the_group() {
    let branch = "BRC 14, 8, %bb.2, implicit $cc\nbb.1:".to_owned();
    let first = "successors: %bb.1, %bb.2".to_owned();
    let lines = [first, constant(1), branch, constant(3), constant(4), fma(0), constant(5), "bb.2:".to_owned()];
    assert_eq!(order(&lines), [0, 1, 2, 3, 5, 4]);
}
