//! Advice is followed before it is given, and what does not help is withheld.

use serde_json::Value;

use super::kernel::kernel;
use super::{causes, findings, sample};
use crate::scratch::Scratch;
use crate::support::{has_llvm, has_program, json, schedlab};

fn only_finding(flags: &[&str], input: &str) -> Value {
    let found = findings(flags, input);
    assert_eq!(found.len(), 1, "{found:?}");
    found[0].clone()
}

/// The help and the alternatives.
fn advice(finding: &Value) -> String {
    format!("{} {}", finding["help"], finding["alternatives"])
}

#[test]
fn the_first_help_meets_the_request() {
    if !has_llvm() {
        return;
    }
    let input = kernel("k", "R R M0 M1 g8,1,0 g8,1,0 g256,1,0 g256,1,0");
    let finding = only_finding(&[], &input);
    let tried = &finding["tried"];
    assert!(tried["is_by_compiler"] == true && tried["group_tally"]["met"] == tried["group_tally"]["asked"]);
    assert!(finding["pipeline"].is_string() && !advice(&finding).contains("ask for group"), "{finding}");

    let untried = only_finding(&["--no-trial"], &input);
    assert!(untried["is_help_untried"] == true && untried["tried"].is_null());
    assert_eq!(advice(&untried), advice(&finding));
}

#[test]
fn a_pipeline_for_one_region_of_several_is_not_given_as_a_flag() {
    if has_llvm() {
        let input = kernel("k", "R M0 g8,1,0 g256,1,0 b0 L T");
        let (_, text) = super::explain(&["-", "--target", "gfx942", "--no-trial"], &input);
        assert!(
            text.contains("replace this region's groups with 'ds_read:1") && !text.contains("--pipeline"),
            "{text}"
        );
    }
}

#[test]
fn help_that_is_only_a_step_says_so() {
    if has_llvm() {
        let found = findings(&[], &kernel("k", "R M g256,1,0 g8,1,0 g32,1,0 g512,1,0"));
        assert!(found[0]["notes"].to_string().contains("leaves 1 group unmet"), "{found:?}");
    }
}

#[test]
fn each_kind_of_edit_is_tried_by_the_compiler_and_by_the_model() {
    if !has_llvm() {
        return;
    }
    let kernels = [
        "R M g4352,1,0 g8,1,0",
        "g256,1,0 g8,1,0 R M2",
        "R M0 P g256,1,0 g8,1,0",
        "i3 i0 R R M M",
        "R R M M g8,100,0 g256,2,0 g8,1,0",
        // The second pipeline rules out a suggestion for the whole region, so two groups trade places.
        "R M0 T g8,1,0 g256,1,0 g1024,1,1",
    ];
    let scratch = Scratch::with("samples");
    let module: String = kernels.iter().enumerate().map(|(at, words)| kernel(&format!("k{at}"), words)).collect();
    scratch.write("k.ll", &module);
    scratch.output("llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -O3 -stop-before=machine-scheduler k.ll -o k.mir");
    for (input, is_by_compiler) in [("k.ll", true), ("k.mir", false)] {
        let report = scratch.output(&format!("schedlab explain {input} -t gfx942 --format json"));
        let report: Value = serde_json::from_str(&report).unwrap();
        let found = report["findings"].as_array().unwrap();
        assert_eq!(found.len(), kernels.len());
        for finding in found {
            let trial = if finding["tried"].is_null() { &finding["rejected"][0] } else { &finding["tried"] };
            let is_met = trial["group_tally"]["met"] == trial["group_tally"]["asked"];
            assert!(trial["is_by_compiler"] == is_by_compiler && is_met, "{input}: {finding}");
            assert!(trial["objection"].as_str().is_none_or(|why| why.contains("slower")), "{input}: {finding}");
        }
    }
}

#[test]
fn a_change_that_leaves_the_request_unmet_is_not_advised() {
    if has_llvm() {
        // Both reads are asked for after the MFMAs that need them, so no one move will do.
        let finding = only_finding(&[], &kernel("k", "R R M0 M1 T g8,1,0 g8,1,0 g256,1,0 g256,1,0 g1024,1,1"));
        assert!(finding["rejected"][0]["objection"].as_str().unwrap().contains("still not met"), "{finding}");
        assert!(finding["is_help_untried"] == true && !advice(&finding).contains("ask for group"), "{finding}");
    }
}

#[test]
fn no_way_to_a_slower_order_is_advised() {
    if has_llvm() {
        let finding = only_finding(&[], &sample("greedy-miss"));
        assert!(finding["rejected"][0]["objection"].as_str().unwrap().contains("slower"), "{finding}");
        assert!(advice(&finding).contains("--allow greedy-miss") && !advice(&finding).contains("write"), "{finding}");
    }
}

#[test]
fn a_flag_that_slows_another_function_is_not_advised() {
    if has_llvm() {
        // Alone, this kernel is told to use the exact solver, which makes the sample slower.
        let own = kernel("k", "R W M g128,1,0 g8,1,0 g256,1,0");
        assert!(advice(&only_finding(&[], &own)).contains("exact-solver"));
        let found = findings(&[], &(sample("greedy-miss") + &own));
        let finding = found.iter().find(|finding| finding["function"] == "k").unwrap();
        assert!(
            finding["rejected"][0]["objection"].as_str().unwrap().contains("`greedy_misses` is slower"),
            "{finding}"
        );
        assert!(advice(finding).contains("write the instructions") && !advice(finding).contains("exact"), "{finding}");
    }
}

#[test]
fn a_workloads_advice_is_tried_by_the_model() {
    assert_eq!(json("explain mk_nk_mn")["findings"][0]["tried"]["is_by_compiler"], false);
    assert!(schedlab("explain mk_nk_mn").success().contains("-enable-post-misched=0 in the model"));
}

/// A kernel that asks for all its wide LDS reads before the additions that use them up.
fn reads_first(reads: usize, attributes: &str) -> String {
    let mut body =
        "%t = call i32 @llvm.amdgcn.workitem.id.x()\n%base = getelementptr <4 x i32>, ptr addrspace(3) %lds, i32 %t\n"
            .to_owned();
    body += "%s0 = insertelement <4 x i32> zeroinitializer, i32 %t, i32 0\n";
    for at in 0..reads {
        body += &format!("%p{at} = getelementptr inbounds i8, ptr addrspace(3) %base, i32 {}\n", at * 256);
        body += &format!("%v{at} = load <4 x i32>, ptr addrspace(3) %p{at}, align 16\n");
        body += &format!("%s{} = call <4 x i32> @llvm.uadd.sat(<4 x i32> %s{at}, <4 x i32> %v{at})\n", at + 1);
    }
    for (mask, size) in [(256, reads), (2, 4 * reads - 4)] {
        body += &format!("call void @llvm.amdgcn.sched.group.barrier(i32 {mask}, i32 {size}, i32 0)\n");
    }
    let store = format!("store <4 x i32> %s{reads}, ptr addrspace(3) %base");
    format!("define amdgpu_kernel void @k(ptr addrspace(3) %lds) {attributes} {{\n{body}{store}\nret void\n}}\n")
}

#[test]
fn fewer_waves_are_advised_only_where_they_would_give_the_registers() {
    if !has_llvm() {
        return;
    }
    let size = |threads: u32| format!("\"amdgpu-flat-work-group-size\"=\"{threads},{threads}\"");
    let reverted = |reads, attributes: &str| {
        let finding = only_finding(&["--no-trial"], &reads_first(reads, attributes));
        assert_eq!(finding["cause"], "reverted");
        (advice(&finding), finding["notes"].to_string())
    };
    let (advice, notes) = reverted(70, &format!("{} \"amdgpu-waves-per-eu\"=\"1,1\"", size(256)));
    assert!(!advice.contains("waves") && notes.contains("even at occupancy 1"), "{advice} {notes}");
    let (advice, notes) = reverted(40, &size(1024));
    assert!(!advice.contains("waves") && notes.contains("workgroup of up to"), "{advice} {notes}");

    // LLVM would drop a request for one wave here, and the size must come with it where none is stated.
    for attributes in [size(512), String::new()] {
        let finding = only_finding(&["--no-trial"], &reads_first(40, &attributes));
        let words = finding["help"].as_str().unwrap().split(' ');
        let advised: Vec<&str> = words.filter(|word| word.contains("\"=\"")).collect();
        let mended = reads_first(40, &format!("{attributes} {}", advised.join(" ")));
        assert!(!causes(&["--no-trial"], &mended).contains(&"reverted".to_owned()), "{finding}");
    }
}

/// The groups go in the place of `BEFORE` or of `AFTER`.
const SUNK: &str = "
typedef float f4 __attribute__((ext_vector_type(4)));
#define PAIR __builtin_amdgcn_sched_group_barrier(8, 1, 0); __builtin_amdgcn_sched_group_barrier(2, 1, 0);
extern \"C\" __attribute__((global)) void k(f4 *out, float *values, int n) {
  int t = __builtin_amdgcn_workitem_id_x();
  f4 sum = out[t];
  float a = values[t + 64], x = values[t];
#pragma nounroll
  for (int i = 0; i < n; i++) {
    BEFORE
    for (int j = 0; j < 4; j++) sum = __builtin_amdgcn_mfma_f32_16x16x4f32(a, a, sum, 0, 0, 0);
    for (int j = 0; j < 4; j++) x = x * x + 1.0f;
    AFTER
  }
  out[t] = sum;
  values[t] = x;
}
";

#[test]
fn hoisted_constants_do_not_make_spare_slots_a_fault() {
    if !has_program("llc-22") {
        return;
    }
    let scratch = Scratch::with("tests/cases/hoisted_zeros.ll");
    scratch.expect(0, &[("schedlab explain hoisted_zeros.ll -t gfx942 --check", "note[too-few-instructions]")]);
}

#[test]
fn groups_that_are_written_last_are_not_told_to_move() {
    if !has_program("clang-22") {
        return;
    }
    let scratch = Scratch::with("samples");
    let explain = |before: &str, after: &str| {
        scratch.write("k.hip", &SUNK.replace("BEFORE", before).replace("AFTER", after));
        scratch.output("schedlab explain k.hip -t gfx942 --cflag=-nogpuinc --cflag=-nogpulib --no-trial")
    };
    let in_a_loop = "for (int j = 0; j < 4; j++) { PAIR }";
    let text = explain("", in_a_loop);
    assert!(text.contains("warning[moved-before-scheduler]") && !text.contains("move the groups"), "{text}");
    assert!(text.contains("write the groups out") && !text.contains("asm volatile"), "{text}");
    let text = explain("", "PAIR PAIR PAIR PAIR");
    assert!(text.contains("1 of 1 region honoured"), "{text}");
    for end in ["", "__builtin_amdgcn_sched_barrier(0);"] {
        let unrolled = "_Pragma(\"unroll\") for (int trip = 0; trip < 2; trip++) {";
        let text = explain(unrolled, &format!("{in_a_loop} {end} }}"));
        assert!(text.contains("warning[moved-before-scheduler]") && !text.contains("no-candidates"), "{text}");
        // The next trip's work lies below rounded-up groups, and has not moved.
        let text = explain(unrolled, &format!("PAIR PAIR PAIR PAIR PAIR {end} }}"));
        assert!(!text.contains("moved-before-scheduler"), "{text}");
    }
    let text = explain(in_a_loop, "");
    assert!(text.contains("warning[no-candidates]") && text.contains("move the groups below"), "{text}");
}
