use super::*;
use crate::mir::testing::function;
use crate::program::InstId;
use crate::target::Target;

const MFMA: &str = "$agpr0_agpr1_agpr2_agpr3 = V_MFMA_F32_16X16X4F32_e64 $vgpr0, $vgpr1, 0, 0, 0, 0";
const FILLER: &str = "$sgpr9 = S_MOV_B32 0";

fn recognizer(target: &str, lines: &[&str]) -> (HazardRecognizer, Vec<InstId>) {
    let (target, function) = function(target, &lines.join("\n"));
    let order = function.blocks.values().next().unwrap().order.clone();
    (HazardRecognizer::new(&target, &function).unwrap(), order)
}

/// Issues all lines but the last, one a cycle, and counts the idle cycles that the last then needs.
fn stalls(target: &str, lines: &[&str]) -> usize {
    let (mut recognizer, order) = recognizer(target, lines);
    let (&last, earlier) = order.split_last().unwrap();
    for &id in earlier {
        recognizer.issue(id);
        recognizer.advance();
    }
    let mut stalls = 0;
    while recognizer.blocks(last) {
        recognizer.advance();
        stalls += 1;
    }
    stalls
}

#[test]
fn a_matrix_result_is_late_by_the_targets_own_distance() {
    let read = "$vgpr2 = V_ACCVGPR_READ_B32_e64 $agpr1";
    assert_eq!(["gfx908", "gfx90a", "gfx942"].map(|target| stalls(target, &[MFMA, read])), [10, 11, 10]);
    assert_eq!(stalls("gfx942", &[MFMA, FILLER, FILLER, read]), 8);
    assert_eq!(stalls("gfx942", &[MFMA, "$vgpr2 = V_ACCVGPR_READ_B32_e64 $agpr4"]), 0);
}

#[test]
fn without_agpr0_only_five_instructions_are_remembered() {
    let mfma = MFMA.replace("agpr0_agpr1_agpr2_agpr3", "agpr4_agpr5_agpr6_agpr7");
    let after = |fillers| {
        let lines = [&[mfma.as_str()][..], &vec![FILLER; fillers], &["$vgpr2 = V_ACCVGPR_READ_B32_e64 $agpr4"]];
        stalls("gfx942", &lines.concat())
    };
    assert_eq!([after(0), after(4), after(5)], [10, 6, 0]);
}

#[test]
fn a_nop_counts_almost_twice_and_what_emits_no_code_not_at_all() {
    let read = "$vgpr2 = V_ACCVGPR_READ_B32_e64 $agpr1";
    assert_eq!(stalls("gfx942", &[MFMA, "S_NOP 2", read]), 5);
    assert_eq!(stalls("gfx942", &[MFMA, "$vgpr7 = IMPLICIT_DEF", "SCHED_BARRIER 1", read]), 10);
}

#[test]
fn only_the_last_instruction_of_a_cycle_is_recorded_and_a_reset_forgets_it() {
    let (mut recognizer, order) = recognizer("gfx942", &[MFMA, FILLER, "$vgpr2 = V_ACCVGPR_READ_B32_e64 $agpr1"]);
    for (issued, blocks) in [([order[0], order[1]], false), ([order[1], order[0]], true)] {
        issued.into_iter().for_each(|id| recognizer.issue(id));
        recognizer.advance();
        assert_eq!(recognizer.blocks(order[2]), blocks);
    }
    recognizer.reset();
    assert!(!recognizer.blocks(order[2]));
}

#[test]
fn a_store_may_not_join_a_clause_of_loads() {
    let (load, store) =
        ("$vgpr4 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0", "GLOBAL_STORE_DWORD $vgpr0_vgpr1, $vgpr2, 0, 0");
    assert_eq!([stalls("gfx90a", &[load, store]), stalls("gfx90a", &[store, load])], [1, 0]);
}

#[test]
fn a_target_that_interlocks_has_no_recognizer() {
    let (target, function) = function("gfx1100", FILLER);
    assert!(HazardRecognizer::new(&target, &function).is_none());
}

#[test]
fn counters_are_raised_and_waits_decoded() {
    let body = "$vgpr0 = FLAT_LOAD_DWORD $vgpr0_vgpr1, 0, 0\n$sgpr0 = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0\n\
                S_WAITCNT 17266\nS_NOP 3";
    let (target, function) = function("gfx942", body);
    let counters = Counters::new(&target);
    let code: Vec<_> = function.instructions.values().collect();
    assert_eq!(counters.names()[..2], ["vmcnt", "lgkmcnt"]);
    assert_eq!(counters.incremented(code[0]).as_slice(), [(0, true), (1, true)]);
    assert_eq!(counters.incremented(code[1]).as_slice(), [(1, false)]);
    assert_eq!(counters.awaited(code[2]).as_slice(), [(0, 18), (1, 3)]);
    assert_eq!([counters.nop_states(code[2]), counters.nop_states(code[3])], [0, 4]);
}

#[test]
fn a_name_that_refers_to_nothing_is_refused() {
    for (key, value, cause) in [
        ("wait_states.rules.m0.producer.kind", "sall", "unknown kind `sall`"),
        ("wait_states.rules.m0.producer.register", "m9", "unknown register `m9`"),
        ("wait_states.reach", "99999", "limited to 1024"),
        ("fences.agent.global", "[vmcount]", "unknown counter `vmcount`"),
        ("waits", "[]", "can wait for the counter `vmcnt`"),
    ] {
        let error = Target::load("gfx942", &[(format!("hazards.{key}"), value.to_owned())]).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
