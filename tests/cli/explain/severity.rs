//! What fails `--check`, what is only a note, and which findings are one.

use super::kernel::kernel;
use super::{explain, findings};
use crate::scratch::Scratch;
use crate::support::{has_llvm, has_program, schedlab_with};

fn check(flags: &[&str], words: &str) -> (i32, String) {
    explain(&[&["-", "--target", "gfx942", "--check", "--no-trial"], flags].concat(), &kernel("k", words))
}

#[test]
fn spare_slots_are_a_note_only_where_the_order_is_otherwise_met() {
    if !has_llvm() {
        return;
    }
    let rounded_up = "R R R M M g8,1,0 g256,2,0 g8,1,0 g256,2,0";
    let (code, text) = check(&[], rounded_up);
    assert_eq!(code, 0, "{text}");
    let lines =
        ["4 groups: honoured", "4 of 4 met (1 with spare slots)", "note[too-few", "1 note; 1 of 1 region honoured"];
    assert!(lines.iter().all(|line| text.contains(line)), "{text}");
    let run = schedlab_with(&["run", "-", "--target", "gfx942"], &kernel("k", rounded_up)).success();
    assert!(run.contains("4 of 4 met (1 with spare slots)") && !run.contains("unmet"), "{run}");

    let failures = [
        ("R R R M2 M g8,1,0 g256,2,0 g8,1,0 g256,2,0", "a dependence is in the way too"),
        ("R R M M g8,100,0 g256,1,0 g8,1,0 g256,1,0", "one group starves another"),
        ("r r M M g256,1,0 g8,1,0 g256,1,0 g8,1,0", "a merge leaves a group empty"),
    ];
    for (words, why) in failures {
        let (code, text) = check(&[], words);
        assert!(code == 1 && text.contains("0 of 1 region honoured"), "{why}: {text}");
    }
}

#[test]
fn a_last_group_for_strays_misses_nothing_that_was_merged_or_moved() {
    if !has_llvm() {
        return;
    }
    for (code, groups) in [("r r M", "g256,1,0 g8,1,0 g264,1,0"), ("R T M", "g256,1,0 g8,1,0 g1288,1,0 sink1")] {
        let (status, text) = check(&[], &format!("{code} {groups}"));
        assert!(status == 0 && text.contains("note[too-few"), "{text}");
    }
    // A group of that class alone does miss it.
    assert_eq!(check(&[], "R T M g256,1,0 g8,1,0 g1024,1,0 sink1").0, 1);
}

#[test]
fn a_shortage_that_moves_fill_after_allocation_is_a_note() {
    if has_llvm() {
        // One multiply stays and one is sunk. The copies of the accumulator become four moves.
        let (status, text) = check(&[], "v M0 v g2,2,0 g8,1,0 sink2");
        assert!(status == 0 && text.contains("note[moved-before") && text.contains("full after allocation"), "{text}");
        assert_eq!(check(&[], "T M0 T0 g1024,2,0 g8,1,0 sink2").0, 1);
    }
}

#[test]
fn spare_slots_do_not_hide_a_dependence() {
    if has_llvm() {
        let (code, text) = check(&["--allow", "too-few-instructions"], "R R R M2 g8,1,0 g256,2,0 g256,2,0");
        assert!(code == 1 && text.contains("warning[data-dependence]") && text.contains("note[too-few"), "{text}");
    }
}

#[test]
fn slots_are_not_spare_if_their_instructions_lie_below_the_groups() {
    if has_llvm() {
        let (code, text) = check(&[], "v M0 M g2,2,0 g8,2,0 v2");
        assert!(code == 1 && text.contains("warning[too-few") && text.contains("move the groups below"), "{text}");
        // Here the instruction below comes out in the turn of the short group.
        let (code, text) = check(&[], "M v0 g8,1,0 g2,3,0 v1");
        assert!(code == 0 && text.contains("1 of 1 region honoured"), "{text}");
    }
}

#[test]
fn spare_slots_do_not_hide_what_the_post_ra_scheduler_undid() {
    if !has_llvm() {
        return;
    }
    let last_group = "(i32 2, i32 1, i32 0)";
    let input = super::sample("post-ra-undo");
    assert!(input.contains(last_group));
    let spare = format!("{last_group}\n  call void @llvm.amdgcn.sched.group.barrier(i32 8, i32 1, i32 0)");
    let found = findings(&["--no-trial"], &input.replace(last_group, &spare));
    let kinds: Vec<_> = found.iter().map(|it| [&it["cause"], &it["severity"]]).collect();
    assert_eq!(kinds, [["undone-post-ra", "warning"], ["too-few-instructions", "note"]]);
}

#[test]
fn an_allowed_cause_passes_the_check() {
    if !has_llvm() {
        return;
    }
    let two_causes = "R M0 g8,1,0 g256,1,0 b0 v g4098,1,0";
    assert_eq!(check(&["--allow", "data-dependence"], two_causes).0, 1);
    assert_eq!(check(&["--allow", "data-dependence,stray-mask-bits"], two_causes).0, 0);
    let (code, text) = check(&["--allow", "data-dependence", "--allow", "stray-mask-bits"], two_causes);
    assert!(code == 0 && text.contains("note[data-dependence]") && text.contains("2 notes; 0 of 2 regions"), "{text}");
    schedlab_with(&["explain", "km_kn_mn", "--allow", "slow"], "").refusal("greedy-miss, data-dependence");
}

const UNROLLED: &str = "
typedef float f4 __attribute__((ext_vector_type(4)));
#define STEP(mask) \\
  sum = __builtin_amdgcn_mfma_f32_16x16x4f32(x, x, sum, 0, 0, 0); \\
  __builtin_amdgcn_sched_group_barrier(mask, 1, 0); \\
  __builtin_amdgcn_sched_barrier(0);
extern \"C\" __attribute__((global)) void k(f4 *out, float x) {
  f4 sum = *out;
#pragma unroll
  for (int i = 0; i < 4; i++) { STEP(0x1008) }
  STEP(0x1008)
  *out = sum;
}
";

#[test]
fn copies_of_one_line_are_one_finding_and_one_trial() {
    if !has_program("clang-22") {
        return;
    }
    let scratch = Scratch::with("samples");
    scratch.write("k.hip", UNROLLED);
    let text = scratch.output("schedlab explain k.hip -t gfx942 --cflag=-nogpuinc --cflag=-nogpulib");
    // The line after the loop is another one, though it has the same fault.
    assert!(text.contains("2 findings; 0 of 5 regions") && text.contains("and in bb.0 (3 times)"), "{text}");
    assert_eq!(text.matches("= tried: with the mask 0x8").count(), 2, "{text}");

    let two_in_one_macro =
        UNROLLED.replace("(mask, 1, 0);", "(mask, 1, 0); __builtin_amdgcn_sched_group_barrier(0x2002, 0, 0);");
    scratch.write("k.hip", &two_in_one_macro);
    let text = scratch.output("schedlab explain k.hip -t gfx942 --cflag=-nogpuinc --cflag=-nogpulib --no-trial");
    assert!(text.contains("4 findings"), "{text}");
}

#[test]
fn without_lines_findings_that_read_alike_are_one() {
    if has_llvm() {
        let found = findings(&["--no-trial"], &kernel("k", "M g8,2,0 b0 M g8,2,1 b0 M g8,3,0"));
        let copies: Vec<usize> = found.iter().map(|it| it["copies"].as_array().unwrap().len()).collect();
        assert_eq!(copies, [1, 0]);
    }
}
