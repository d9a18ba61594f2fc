//! `schedlab tune`, with the least budget that searches at all.

use serde_json::Value;

use crate::support::{has_llvm, json, schedlab, schedlab_with};

const GEMM: &str = "gen gemm --layout km_kn_mn --tile 128x64";

fn cycles(figures: &Value) -> f64 {
    figures["cycles"].as_f64().unwrap()
}

#[test]
fn the_strategy_file_gives_the_reported_cycles_on_every_target() {
    let folder = tempfile::tempdir().unwrap();
    let [workload, strategy] = ["gemm.yaml", "tuned.yaml"].map(|name| folder.path().join(name).display().to_string());
    schedlab(&format!("{GEMM} -o {workload}")).success();
    let mut gains = 0;
    for target in schedlab("targets list").success().lines().filter_map(|line| line.split(' ').next()) {
        let budget = u32::from(["gfx942", "gfx1201", "sm_80", "z16"].contains(&target));
        let report = json(&format!("tune {workload} --target {target} --budget {budget} -o {strategy}"));
        let (before, after) = (&report["functions"][0]["before"], &report["functions"][0]["after"]);
        if report["functions"][0]["winner"] == "input" {
            assert_eq!(before, after);
            continue;
        }
        let again = json(&format!("run {workload} --target {target} --reuse static --strategy {strategy}"));
        assert!(cycles(after) < cycles(before), "{target}");
        assert_eq!(cycles(&again["functions"][0]), cycles(after), "{target}");
        gains += u32::from(report["functions"][0]["winner"] == "search");
    }
    assert!(gains >= 2);
}

#[test]
fn tuned_ir_differs_only_in_directives_and_llc_obeys_them() {
    if !has_llvm() {
        return;
    }
    let ir = schedlab(&format!("{GEMM} --iglp 3 --format llvm-ir")).success();
    let ran = schedlab_with(&["tune", "-", "--budget", "1", "--emit", "ir", "--format", "json"], &ir);
    let report: Value = serde_json::from_str(&ran.errors).unwrap();
    let (function, tuned) = (&report["functions"][0], ran.success());
    let program = |text: &str| -> Vec<String> {
        let is_kept =
            |line: &&str| !line.is_empty() && !line.contains("amdgcn.sched.") && !line.contains("amdgcn.iglp.");
        text.lines().filter(is_kept).map(str::to_owned).collect()
    };
    assert_eq!(program(&tuned), program(&ir));
    assert!(function["winner"] == "search" && cycles(&function["after"]) < cycles(&function["before"]));
    let again = schedlab_with(&["run", "-", "--reuse", "static", "--format", "json"], &tuned).success();
    assert_eq!(cycles(&serde_json::from_str::<Value>(&again).unwrap()["functions"][0]), cycles(&function["after"]));
}

#[test]
fn hip_lines_take_standard_output_from_the_report() {
    let ran = schedlab_with(&["tune", "-", "--budget", "1", "--emit", "hip"], &schedlab(GEMM).success());
    assert!(ran.errors.contains("of the best stock choice") && ran.errors.contains("estimates"), "{}", ran.errors);
    let lines = ran.success();
    let starts = ["//", "#pragma unroll", "for (", "}", "__builtin_amdgcn_sched_group_barrier(0x"];
    assert!(lines.lines().all(|line| starts.iter().any(|start| line.trim_start().starts_with(start))), "{lines}");
    assert!(lines.contains("// mfma"), "{lines}");
}

#[test]
fn it_says_when_it_finds_nothing() {
    let mir = "name: idle\nbody: |\n  bb.0:\n    S_ENDPGM 0\n";
    let report = schedlab_with(&["tune", "-", "--target", "gfx942"], mir).success();
    assert!(report.contains("nothing better was found"), "{report}");
}

#[test]
fn what_cannot_be_written_is_refused_before_the_search() {
    schedlab("tune km_kn_mn --emit ir").refusal("--emit strategy");
    schedlab("tune km_kn_mn --function km_kn").refusal("km_kn_mn");
    schedlab("tune km_kn_mn -o no/such/folder.yaml").refusal("cannot write");
}

#[test]
fn the_barrier_below_a_hand_written_wait_stays() {
    if !has_llvm() {
        return;
    }
    let ir = include_str!("../fixtures/safety/fenced.ll");
    let tuned = schedlab_with(&["tune", "-", "--budget", "5", "--emit", "ir"], ir).success();
    assert!(tuned.contains("call void @llvm.amdgcn.sched.barrier(i32 0)"), "{tuned}");
}
