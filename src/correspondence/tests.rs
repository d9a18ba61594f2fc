use cranelift_entity::EntityRef;

use super::*;
use crate::mir;
use crate::program::testing::function;
use crate::program::{Block, BlockId, LoopChoice, TripCount};

/// For each instruction of `earlier`, its counterpart's index.
fn counterparts(earlier: &Function, later: &Function) -> Vec<Option<usize>> {
    let correspondence = Correspondence::between(earlier, later);
    earlier.instructions.keys().map(|id| correspondence.later(id).map(InstId::index)).collect()
}

fn allocated(blocks: &[(&[usize], &str)]) -> Function {
    Function { allocated: true, ..function(blocks) }
}

#[test]
fn allocation_may_add_and_drop_instructions() {
    let found = counterparts(&function(&[(&[], "AMBMAR")]), &allocated(&[(&[], "AMXXMAAR")]));
    assert_eq!(found, [Some(0), Some(1), None, Some(4), None, Some(7)]);
}

#[test]
fn a_scheduler_may_swap_instructions_of_one_opcode() {
    let code = |first: u32, second: u32| {
        let line = |register| format!("$vgpr{register} = V_MOV_B32_e32 0, implicit $exec\n");
        mir::testing::function("gfx942", &format!("{}{}S_ENDPGM 0", line(first), line(second))).1
    };
    assert_eq!(counterparts(&code(1, 2), &code(2, 1)), [Some(1), Some(0), Some(2)]);
}

#[test]
fn blocks_may_be_split_and_merged() {
    let whole = [(&[][..], "MMRRABC")];
    let pieces = [(&[1][..], "MMRR"), (&[], "ABC")];
    let identity: Vec<_> = (0..7).map(Some).collect();
    assert_eq!(counterparts(&function(&whole), &allocated(&pieces)), identity);
    assert_eq!(counterparts(&function(&pieces), &allocated(&whole)), identity);
}

/// Two loops with the same code, and the same laid out with the second loop first.
fn twin_loops() -> (Function, Function) {
    let earlier = function(&[(&[1], "A"), (&[1, 2], "MMR"), (&[3], "B"), (&[3, 4], "MMR"), (&[], "C")]);
    let mut later = allocated(&[(&[3], "A"), (&[1, 2], "MMR"), (&[], "C"), (&[3, 4], "MMR"), (&[1], "B")]);
    later.blocks[BlockId::new(1)].label = Some(".LBB0_1".to_owned());
    (earlier, later)
}

#[test]
fn moved_blocks_with_the_same_code_keep_their_names() {
    let (mut earlier, later) = twin_loops();
    copy_labels(&later, &mut earlier);
    let names: Vec<_> = earlier.blocks.values().map(Block::name).collect();
    assert_eq!(names, ["bb.0", "bb.3", "bb.4", ".LBB0_1", "bb.2"]);
}

#[test]
fn trip_counts_go_forward_and_the_choice_comes_back() {
    let (mut earlier, mut later) = twin_loops();
    earlier.blocks[BlockId::new(1)].trips = Some(TripCount::Exact(2));
    agree_on_hot_loop(&mut [&mut earlier, &mut later]);
    assert_eq!(later.hot_blocks(), [BlockId::new(1)]);
    assert_eq!(earlier.blocks[BlockId::new(3)].pin, Some(LoopChoice::Frequency));

    later.choose_loop("bb.3", &|_| None).unwrap();
    agree_on_hot_loop(&mut [&mut earlier, &mut later]);
    assert_eq!(earlier.hot_blocks(), [BlockId::new(1)]);
}

#[test]
fn a_loop_that_has_changed_is_not_taken_for_its_twin() {
    let (mut earlier, _) = twin_loops();
    let mut later = allocated(&[(&[1], "A"), (&[1, 2], "MMRXX"), (&[3], "B"), (&[3, 4], "MMR"), (&[], "C")]);
    earlier.choose_loop("1", &|_| None).unwrap();
    carry_hot_loop(&earlier, &mut later);
    assert_eq!(later.hot_blocks(), [BlockId::new(1)]);
}

#[test]
fn a_rotated_and_peeled_loop_is_still_the_chosen_one() {
    let mut earlier = function(&[(&[1], ""), (&[2], "RRAB"), (&[1, 3], "CCD"), (&[3, 4], "MM"), (&[], "")]);
    let mut later = allocated(&[(&[1], "RRAB"), (&[1, 2], "CCDRRAB"), (&[2, 3], "MM"), (&[], "")]);
    earlier.choose_loop("1", &|_| None).unwrap();
    carry_hot_loop(&earlier, &mut later);
    assert_eq!(later.hot_blocks(), [BlockId::new(1)]);
}
