//! `run` and `schedule`: the report, and how they fail.

use std::fs;

use serde_json::{Value, json};

use crate::support::{has_llvm, json, schedlab, schedlab_with};

fn phases(report: &Value) -> Vec<&str> {
    report["functions"][0]["phases"].as_array().unwrap().iter().map(|phase| phase["phase"].as_str().unwrap()).collect()
}

fn liveness(report: &Value, count: &str) -> u64 {
    let rows = report["reuse"].as_array().unwrap().iter().filter(|row| row["analysis"] == "liveness");
    rows.map(|row| row[count].as_u64().unwrap()).sum()
}

#[test]
fn the_main_report_fits_one_screen() {
    let text = schedlab("run km_kn_mn --target gfx942").success();
    assert!(text.lines().count() <= 32 && text.lines().all(|line| line.chars().count() <= 120), "{text}");
    for label in ["pre-RA", "post-RA", " met", "occupancy", "(estimate)", "lower bound", "stalls", "reused"] {
        assert!(text.contains(label), "{label} is missing from\n{text}");
    }
}

#[test]
fn mir_goes_through_the_phases_that_it_has_not_had() {
    let early = json("run samples/gemm-loop.mir --verify");
    assert_eq!(phases(&early), ["pre-ra", "allocation", "post-ra", "waits"]);
    assert_eq!(early["functions"][0]["allocator"], "schedlab");
    let late = json("run samples/gemm-loop.allocated.mir --verify");
    assert_eq!(phases(&late), ["post-ra", "waits"]);
    assert_eq!(late["functions"][0]["allocator"], "input");
}

#[test]
fn ir_takes_llcs_allocation_unless_the_model_is_asked_for() {
    if has_llvm() {
        let (whole, late) = (json("run samples/gemm-loop.ll"), json("run samples/gemm-loop.allocated.mir"));
        assert_eq!(whole["functions"][0]["allocator"], "llc");
        assert_eq!(whole["functions"][0]["cycles"], late["functions"][0]["cycles"]);
        assert!(whole["llc"].as_str().unwrap().starts_with("22."));
        for (flags, allocator) in [("--strategy none", "llc"), ("--strategy none --reuse cached", "schedlab")] {
            assert_eq!(json(&format!("run samples/gemm-loop.ll {flags}"))["functions"][0]["allocator"], allocator);
        }
    }
}

#[test]
fn a_pipeline_replaces_the_inputs_own() {
    let groups = |flags: &[&str]| {
        let report =
            schedlab_with(&[&["run", "samples/gemm-loop.mir", "--format", "json"], flags].concat(), "").success();
        serde_json::from_str::<Value>(&report).unwrap()["functions"][0]["phases"][0]["groups"].clone()
    };
    assert_eq!(groups(&["--strategy", "none"]), Value::Null);
    assert_eq!(groups(&["--pipeline", "3*(mfma:1)"]), json!({"asked": 3, "filled": 3, "conflicts": 0}));
}

#[test]
fn only_the_policy_none_computes_liveness_again() {
    let [cached, none] = ["cached", "none"].map(|policy| json(&format!("run samples/gemm-loop.mir --reuse {policy}")));
    assert_eq!((liveness(&cached, "computed"), liveness(&none, "reused")), (1, 0));
    assert_eq!(liveness(&none, "computed"), 1 + liveness(&cached, "reused"));
}

#[test]
fn an_unknown_opcode_warns_or_under_strict_is_refused() {
    let mir = "name: f\nbody: |\n  bb.0:\n    %0:vgpr_32 = FROBNICATE 1\n    S_ENDPGM 0, implicit %0\n";
    let lenient = schedlab_with(&["run", "-", "--target", "gfx942"], mir);
    assert!(lenient.code == 0 && lenient.errors.contains("match: FROBNICATE"), "{lenient:?}");
    schedlab_with(&["run", "-", "--target", "gfx942", "--strict"], mir).refusal("FROBNICATE");
    schedlab_with(&["run", "-"], mir).refusal("--target");
}

#[test]
fn bad_usage_names_its_cause() {
    schedlab("run km_kn_nm").refusal("the nearest workload is `km_kn_mn`");
    schedlab("run km_kn_mn --target gfx924").refusal("the nearest target is `gfx942`");
    schedlab("run missing.mir").refusal("cannot read `missing.mir`");
    schedlab("run km_kn_mn --waves 0").refusal("--waves");
    schedlab("schedule samples/gemm-loop.s --phase pre-ra").refusal("is not MIR");
    schedlab("schedule samples/gemm-loop.mir --phase post-ra").refusal("has virtual registers");
    schedlab("run km_kn_mn -o no/such/folder/report.txt").refusal("cannot write");
}

#[test]
fn a_failed_run_leaves_the_old_file_and_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.mir");
    fs::write(&path, "precious").unwrap();
    let schedule = |phase| {
        schedlab_with(&["schedule", "samples/gemm-loop.mir", "--phase", phase, "-o", path.to_str().unwrap()], "")
    };
    schedule("post-ra").refusal("has virtual registers");
    assert_eq!(fs::read_to_string(&path).unwrap(), "precious");
    schedule("pre-ra").success();
    assert!(fs::read_to_string(&path).unwrap().contains("name:            gemm_loop"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
