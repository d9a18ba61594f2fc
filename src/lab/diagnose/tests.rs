//! Findings in final code that is written here.

use super::{DiagnoseOptions, Finding, FindingCause, diagnose};
use crate::compile::{Input, Opening};
use crate::lab::Severity;

const LOAD: &str = "global_load_dword v1, v[20:21], off\n";
const SECOND_LOAD: &str = "global_load_dword v2, v[22:23], off\n";
const PREFETCH: &str = "global_load_dwordx4 v[4:7], v[24:25], off\n";
const STORE: &str = "global_store_dword v[26:27], v30, off\n";
const SWAP: &str = "s_xor_b32 s5, s5, 0x2000\ns_mov_b32 m0, s5\ns_nop 0\n";
const TRANSFER: &str = "buffer_load_dword v0, s[0:3], s4 offen lds\n";
const WAIT: &str = "s_waitcnt vmcnt(0)\n";
const USE: &str = "v_add_f32_e32 v10, v1, v10\n";
const SECOND_USE: &str = "v_add_f32_e32 v11, v2, v11\n";
const READ: &str = "ds_read_b32 v12, v13\ns_waitcnt lgkmcnt(0)\n";
const BARRIER: &str = "s_barrier\n";

fn work(instructions: usize) -> String {
    "v_add_f32_e32 v40, v41, v41\n".repeat(instructions)
}

fn findings(above: &str, body: &[&str]) -> Vec<Finding> {
    let code = format!("kernel:\n{above}.Lloop:\n{}s_cbranch_scc1 .Lloop\ns_endpgm\n", body.concat());
    let opening = Opening { target: Some("gfx942".to_owned()), lds_bytes: Some(0), ..Opening::default() };
    let input = Input::from_text("kernel.s", &code, &opening).unwrap();
    let options = DiagnoseOptions { waves: Some(1), ..DiagnoseOptions::default() };
    diagnose(&input, &options, &()).unwrap().0.findings
}

#[track_caller]
fn only(findings: Vec<Finding>, cause: FindingCause, title: &str) -> Finding {
    let [finding] = &findings[..] else { panic!("{findings:#?}") };
    assert!(finding.cause == cause && finding.title.contains(title) && finding.cure.is_none(), "{finding:#?}");
    finding.clone()
}

#[test]
fn loads_are_serial_only_if_the_second_could_have_gone_first() {
    let serial = findings("", &[LOAD, WAIT, USE, SECOND_LOAD, WAIT, SECOND_USE]);
    let finding = only(serial, FindingCause::ExposedLoad, "latency 2 times");
    assert!((0.45..0.5).contains(&finding.cost.unwrap().share), "{finding:#?}");
    let lines: Vec<u32> = finding.instructions.iter().map(|cited| cited.source.as_ref().unwrap().line).collect();
    assert_eq!(lines, [3, 4, 6, 7]);

    let together = [LOAD, SECOND_LOAD, WAIT, USE, SECOND_USE];
    let dependent = [LOAD, WAIT, "v_mov_b32_e32 v22, v1\n", SECOND_LOAD, WAIT, SECOND_USE];
    let behind_barrier = [LOAD, WAIT, USE, BARRIER, SECOND_LOAD, WAIT, SECOND_USE];
    let guard = "v_cmp_lt_i32_e32 vcc, 0, v1\ns_cbranch_vccz .Lskip\n";
    let guarded = [LOAD, WAIT, guard, SECOND_LOAD, WAIT, SECOND_USE, ".Lskip:\n"];
    let acquired = [&LOAD.replace("off", "off sc1"), WAIT, USE, SECOND_LOAD, WAIT, SECOND_USE];
    for body in [&together[..], &dependent, &behind_barrier, &guarded, &acquired] {
        assert!(findings("", body).is_empty(), "{body:?}");
    }
}

#[test]
fn a_wait_in_the_loop_for_a_load_above_it_stalls_on_the_loops_own_store() {
    let finding = only(findings(LOAD, &[WAIT, USE, STORE]), FindingCause::ExposedLoad, "from outside the loop");
    assert!(finding.instructions[0].text.starts_with("global_load"), "{finding:#?}");
    assert!(findings(&[LOAD, WAIT].concat(), &[USE, STORE]).is_empty());
}

#[test]
fn a_small_load_drains_a_prefetch() {
    let (work, use_of_prefetch) = (work(200), "v_add_f32_e32 v14, v4, v14\n");
    let drained = [use_of_prefetch, PREFETCH, LOAD, WAIT, USE, &work];
    only(findings("", &drained), FindingCause::ExposedLoad, "drains a prefetch of 1 load");
    // Both are needed at once here, so the wait is no tighter than it has to be.
    assert!(findings("", &[PREFETCH, LOAD, WAIT, USE, use_of_prefetch, &work]).is_empty());
    assert!(findings("", &[WAIT, use_of_prefetch, USE, PREFETCH, LOAD, &work]).is_empty());
}

#[test]
fn a_wait_for_a_transfer_is_needless_only_where_two_buffers_are_handed_over_at_barriers() {
    let work = work(200);
    let double_buffered = [BARRIER, SWAP, TRANSFER, WAIT, READ, &work];
    only(findings("", &double_buffered), FindingCause::DmaAliasWait, "a `vmcnt(0)` was added");
    let one_buffer = [BARRIER, "s_mov_b32 m0, s5\ns_nop 0\n", TRANSFER, WAIT, READ, &work];
    for body in [&[SWAP, TRANSFER, WAIT, READ, &work][..], &[SWAP, TRANSFER, WAIT, BARRIER, READ, &work], &one_buffer] {
        assert!(findings("", body).is_empty(), "{body:?}");
    }
}

#[test]
fn errors_come_first_and_then_the_costliest() {
    let moves = "v_accvgpr_read_b32 v50, a0\n".repeat(100);
    let found = findings(
        "",
        &[LOAD, WAIT, USE, SECOND_LOAD, WAIT, SECOND_USE, &moves, "ds_read_b32 v12, v13\nv_mov_b32 v15, v12\n"],
    );
    let causes: Vec<FindingCause> = found.iter().map(|finding| finding.cause).collect();
    assert_eq!(causes, [FindingCause::UseBeforeWait, FindingCause::ExposedLoad, FindingCause::AccumulatorMoves]);
    assert!(findings("", &["v_accvgpr_read_b32 v50, a0\n", &work(20)]).is_empty());
}

#[test]
fn a_cause_is_named_as_it_is_serialised() {
    for &cause in FindingCause::ALL {
        assert_eq!(serde_json::json!(cause), cause.name());
    }
}

#[test]
fn a_rule_that_shipped_assembly_often_breaks_is_a_note_and_hides_no_other() {
    let short_of_m0 = ["s_mov_b32 m0, s5\n", TRANSFER];
    assert_eq!(findings("", &short_of_m0)[0].severity, Severity::Note);
    let matrix = "v_mfma_f32_16x16x16_f16 v[4:7], v[16:17], v[24:25], v[4:7]\nv_mov_b32_e32 v8, v4\n";
    let finding =
        only(findings("", &[&short_of_m0.concat(), matrix]), FindingCause::MissingWaitStates, "a result is read");
    assert_eq!(finding.severity, Severity::Error);
}
