//! Holds the prediction to the real llc, clang 23 and Triton on a part of `corpus/`, in both phases of one whole compile.
//!
//! `scripts/figures.py order --set corpus` does the same for all of it.

#[allow(dead_code, unused_imports, reason = "the tests of the command use the rest")]
#[path = "cli/support.rs"]
mod support;

use std::fs;

use serde_json::Value;
use support::{clang_23, has_llvm, has_program, schedlab_with, triton_python};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Returns the phases in which llc reorders a block.
fn assert_llc_agrees(name: &str, ir: &str, processor: &str) -> Vec<String> {
    assert_agrees(name, ir, processor, &["--compiler", "llc-22"])
}

fn assert_agrees(name: &str, ir: &str, processor: &str, flags: &[&str]) -> Vec<String> {
    let ran = schedlab_with(&[&["check-llc", "-", "--target", processor, "--format", "json"], flags].concat(), ir);
    assert_eq!(ran.code, 0, "{name}: {}", ran.errors);
    let report: Value = serde_json::from_str(&ran.output).unwrap();
    assert_eq!(report["holds"], true, "{name} {flags:?}: {report:#}");
    report["blocks"].as_array().unwrap().iter().map(|block| block["phase"].as_str().unwrap().to_owned()).collect()
}

fn assert_llc_agrees_in_both_phases(name: &str, ir: &str, processor: &str) {
    let phases = assert_llc_agrees(name, ir, processor);
    for phase in ["pre-ra", "post-ra"] {
        assert!(phases.iter().any(|found| found == phase), "{name}: llc reorders nothing in {phase}");
    }
}

fn assert_small_cases(flags: &[&str], left_out: &[&str]) {
    let mut reordered = 0;
    for entry in fs::read_dir(format!("{ROOT}/corpus/cases")).unwrap() {
        let path = entry.unwrap().path();
        // llc crashes on a strategy that it does not have.
        if ["iglp_unknown_id.ll"].iter().chain(left_out).any(|name| path.ends_with(name)) {
            continue;
        }
        let ir = fs::read_to_string(&path).unwrap();
        let (_, processor) = ir.lines().nth(1).unwrap().split_once("-mcpu=").unwrap();
        reordered += assert_agrees(&path.display().to_string(), &ir, processor, flags).len();
    }
    assert!(reordered > 40, "only {reordered} blocks were compared");
}

#[test]
fn small_cases() {
    if has_llvm() {
        assert_small_cases(&["--compiler", "llc-22"], &[]);
    }
}

/// Kernels that Triton made, under a compiler of another release.
fn assert_larger_kernels(compiler: &str) {
    for name in ["fa_fp16_d64_iglp_gfx90a", "fa_fp16_d64_gfx1201", "mm_fp16_mk_nk_sgb_gfx942"] {
        let ir = fs::read_to_string(format!("{ROOT}/corpus/triton/{name}.ll")).unwrap();
        assert!(assert_agrees(name, &ir, name.rsplit('_').next().unwrap(), &["--compiler", compiler]).len() >= 4);
    }
}

#[test]
fn llvm_23() {
    let Some(clang) = clang_23() else { return };
    assert_small_cases(&["--compiler", &clang], &[]);
    assert_larger_kernels(&clang);
}

#[test]
fn the_llvm_of_triton() {
    let Some(python) = triton_python() else { return };
    // Its assertions refuse a mask with stray bits, and stale counts.
    assert_small_cases(&["--compiler", &python], &["barrier_masks.ll", "two_loops_reenter.ll"]);
    assert_larger_kernels(&python);
}

#[test]
fn other_schedulers() {
    if !has_llvm() {
        return;
    }
    for flag in [
        "-amdgpu-sched-strategy=max-ilp",
        "-amdgpu-sched-strategy=max-memory-clause",
        "-amdgpu-sched-strategy=iterative-ilp",
        "-amdgpu-use-amdgpu-trackers",
        "-misched-postra-direction=bottomup",
        "-misched-postra-direction=bidirectional",
        "-enable-misched=0",
        "-enable-post-misched=0",
    ] {
        for (name, processor) in [
            ("cases/gemm_loop", "gfx942"),
            ("cases/two_loops_reenter", "gfx908"),
            ("triton/fa_fp16_d64_gfx1201", "gfx1201"),
        ] {
            let ir = fs::read_to_string(format!("{ROOT}/corpus/{name}.ll")).unwrap();
            assert!(!assert_agrees(name, &ir, processor, &["--compiler", "llc-22", "--mllvm", flag]).is_empty());
        }
    }
}

#[test]
fn kernels_from_triton() {
    if !has_llvm() {
        return;
    }
    for name in
        ["fa_fp16_d64_iglp_gfx90a", "fa_fp16_d64_gfx1201", "mm_bf16_km_kn_async_gfx950", "mm_fp16_mk_nk_sgb_gfx942"]
    {
        let ir = fs::read_to_string(format!("{ROOT}/corpus/triton/{name}.ll")).unwrap();
        assert_llc_agrees_in_both_phases(name, &ir, name.rsplit('_').next().unwrap());
    }
}

#[test]
fn kernels_from_clang() {
    if !(has_llvm() && has_program("clang-22") && has_program("python3")) {
        return;
    }
    for (name, processor) in [
        ("km_kn_mn", "gfx942"),
        ("mk_nk_mn_iglp0_gfx908", "gfx908"),
        ("attention_groups", "gfx942"),
        ("module_stale_attention", "gfx942"),
        ("dgemm_z16", "z16"),
    ] {
        let mut build = assert_cmd::Command::new("python3");
        let built = build.args(["-B", &format!("{ROOT}/scripts/kernels.py"), name]).assert().success();
        assert_llc_agrees_in_both_phases(name, std::str::from_utf8(&built.get_output().stdout).unwrap(), processor);
    }
}
