//! Orders recorded from llc 22. Each file of `tests/cases` names its target and phase, gives llc's
//! order as positions in its body, and names any change to the target that would spoil that order.

use std::fs;

use crate::support::{has_llvm, json, schedlab, schedlab_with};

fn cases() -> Vec<(String, String)> {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap();
    let read = |path: std::path::PathBuf| (path.display().to_string(), fs::read_to_string(path).unwrap());
    let cases: Vec<_> =
        files.map(|entry| read(entry.unwrap().path())).filter(|(path, _)| path.ends_with(".mir")).collect();
    assert!(cases.len() > 20);
    cases
}

fn header<'a>(text: &'a str, key: &str) -> &'a str {
    text.lines().find_map(|line| line.strip_prefix(&format!("# {key}: "))).unwrap()
}

fn instructions(mir: &str) -> Vec<String> {
    let body = mir.split_once("body:").unwrap().1.lines().filter_map(|line| line.strip_prefix("    "));
    let plain = |line: &str| line.replace("undef ", "").replace("dead ", "").replace("killed ", "");
    body.filter(|line| !line.starts_with("liveins:") && !line.starts_with("successors:")).map(plain).collect()
}

#[test]
fn each_rule_gives_the_recorded_order_and_is_needed_for_it() {
    for (path, text) in cases() {
        let given = instructions(&text);
        let recorded: Vec<_> =
            header(&text, "order").split(' ').map(|at| given[at.parse::<usize>().unwrap()].clone()).collect();
        let command =
            ["schedule", &path, "--target", header(&text, "target"), "--phase", header(&text, "phase"), "--verify"];
        assert_eq!(instructions(&schedlab_with(&command, "").success()), recorded, "{path}");
        if text.contains("# differs with: ") {
            let spoiled = [&command[..], &["--set", header(&text, "differs with")]].concat();
            assert_ne!(instructions(&schedlab_with(&spoiled, "").success()), recorded, "{path}");
        }
    }
}

#[test]
fn llc_still_gives_the_recorded_orders() {
    for (path, text) in cases().into_iter().filter(|_| has_llvm()) {
        schedlab_with(&["check-llc", &path, "--target", header(&text, "target"), "--check"], "").success();
    }
}

#[test]
fn a_whole_compile_is_checked_in_both_phases() {
    if has_llvm() {
        let report = json("check-llc samples/gemm-loop.ll --check");
        let phases: Vec<_> = report["blocks"].as_array().unwrap().iter().map(|block| &block["phase"]).collect();
        assert!(report["holds"] == true && phases.contains(&&"pre-ra".into()) && phases.contains(&&"post-ra".into()));
    }
}

#[test]
fn a_wrong_prediction_is_reported_with_both_instructions() {
    if has_llvm() {
        let ran = schedlab("check-llc samples/gemm-loop.mir --check --set scheduling.pre_ra.mutations=[]");
        assert_eq!(ran.code, 1, "{ran:?}");
        assert!(
            ran.output.contains("differs  gemm_loop pre-RA bb.1") && ran.output.contains("\n    predicted  "),
            "{ran:?}"
        );
    }
}

#[test]
fn llc_verifies_what_is_written() {
    for (input, phase) in [("gemm-loop.mir", "pre-ra"), ("gemm-loop.allocated.mir", "post-ra")] {
        let written = schedlab(&format!("schedule samples/{input} --phase {phase}")).success();
        assert_ne!(written, fs::read_to_string(format!("{}/samples/{input}", env!("CARGO_MANIFEST_DIR"))).unwrap());
        if has_llvm() {
            let mut llc = assert_cmd::Command::new("llc-22");
            llc.args(["-x=mir", "-mcpu=gfx942", "-run-pass=none", "-verify-machineinstrs"])
                .write_stdin(written)
                .assert()
                .success();
        }
    }
}

#[test]
fn the_trace_names_each_pick_its_rivals_and_the_rule() {
    let ran = schedlab("schedule tests/cases/cluster.mir --target gfx942 --phase pre-ra --trace");
    assert!(ran.errors.starts_with("cluster bb.0, initial: 10 instructions top cycle 0 #0"), "{ran:?}");
    assert_eq!(ran.errors.matches(" by ").count(), 10);
    assert!(ran.errors.contains("by cluster over #3 #4 #8 #7 bottom cycle 4"), "{ran:?}");
}
