//! `schedlab diff`.

use serde_json::Value;

use crate::scratch::Scratch;
use crate::support::{has_llvm, json};

const MFMA: &str = "v_mfma_f32_16x16x16_f16 v[0:3], v[16:17], v[24:25], v[0:3]\n";
const LOAD: &str = "global_load_dword v8, v[10:11], off\n";
const USE: &str = "s_waitcnt vmcnt(0)\nv_add_f32_e32 v9, v8, v9\n";

fn kernel(name: &str, body: &str) -> String {
    format!(".type {name},@function\n{name}:\n.L{name}:\n{body}s_cbranch_scc1 .L{name}\ns_endpgm\n")
}

fn diff(scratch: &Scratch, old: &str, new: &str) -> Value {
    scratch.write("old.s", old);
    scratch.write("new.s", new);
    serde_json::from_str(&scratch.output("schedlab diff old.s new.s -t gfx942 --waves 1 --format json")).unwrap()
}

#[test]
fn the_loops_are_aligned_and_a_slowdown_or_a_new_fault_fails_the_check() {
    let scratch = Scratch::with("samples/kernel.mir");
    let work = MFMA.repeat(20);
    let report = diff(&scratch, &kernel("k", &[LOAD, &work, USE].concat()), &kernel("k", &[&work, LOAD, USE].concat()));
    let function = &report["functions"][0];
    let changes: Vec<_> = function["rows"].as_array().unwrap().iter().map(|row| &row["change"]).collect();
    assert_eq!([changes[0], changes[1], changes[21], changes[22]], ["removed", "same", "added", "same"]);
    assert_eq!(function["before"]["mix"], function["after"]["mix"]);
    assert_eq!(function["is_slower"], true);

    scratch.write("unsafe.s", &kernel("k", &[LOAD, &work, "v_add_f32_e32 v9, v8, v9\n"].concat()));
    let command = |files: &str| format!("schedlab diff {files} -t gfx942 --waves 1 --check >&2");
    scratch.expect(
        1,
        &[(&command("old.s new.s"), "k: slower…stall: wait for vmcnt"), (&command("old.s unsafe.s"), "newly unsafe")],
    );
    scratch.expect(
        0,
        &[
            (&command("new.s old.s"), "cycles to"),
            (&command("old.s old.s"), "no change"),
            (&command("old.s new.s --tolerance 100"), "cycles to"),
        ],
    );
    scratch.expect(
        2,
        &[
            (&command("old.s"), "only one version"),
            (&command("old.s --new-mllvm=-enable-misched=0"), "final code"),
            (&command("old.s --new-cflag=-DX"), "not source"),
            (&command("old.s new.s --tolerance nan"), "tolerance"),
            (&command("old.s new.s --format text -o new.s"), "new.s"),
        ],
    );
}

#[test]
fn an_unrolled_loop_is_compared_for_the_same_work() {
    let scratch = Scratch::with("samples/kernel.mir");
    let work = |old: &str, new: &str| {
        let function = &diff(&scratch, &kernel("k", old), &kernel("k", new))["functions"][0];
        (function["work"].as_f64().unwrap(), function["is_work_in_doubt"] == true)
    };
    let wide = "v_mfma_f32_32x32x8_f16 v[32:47], v[16:17], v[24:25], v[32:47]\n";
    assert_eq!([work(MFMA, &MFMA.repeat(4)), work(&MFMA.repeat(2), wide)], [(4.0, false), (1.0, false)]);
    let copying = [LOAD, USE, "global_store_dword v[12:13], v9, off\n"].concat();
    assert_eq!(
        [work(&copying, &copying.repeat(2)), work(&copying, &[LOAD, &copying].concat())],
        [(2.0, false), (1.0, false)]
    );
    // A second load may be a second element, or a needless step to the first.
    assert_eq!(work(&[LOAD, USE].concat(), &[LOAD, USE].concat().repeat(2)), (1.0, true));
    let command = "schedlab diff old.s new.s -t gfx942 --waves 1 --check >&2";
    for (code, flag, said) in [(2, "", "depends on the work"), (1, "--work 1", "slower"), (0, "--work 2", "2.00 times")]
    {
        scratch.expect(code, &[(&format!("{command} {flag}"), said)]);
    }
}

#[test]
fn functions_pair_by_name_whatever_their_parameters() {
    let scratch = Scratch::with("samples/kernel.mir");
    let module = |names: &[&str]| names.iter().map(|name| kernel(name, MFMA)).collect::<String>();
    let report = diff(&scratch, &module(&["a", "_Z4gemmPf", "gone"]), &module(&["_Z4gemmPfi", "fresh", "a"]));
    let paired: Vec<_> = report["functions"].as_array().unwrap().iter().map(|it| &it["before"]["name"]).collect();
    assert_eq!(paired, ["_Z4gemmPf", "a"]);
    assert_eq!([&report["before"]["unpaired"][0], &report["after"]["unpaired"][0]], ["gone", "fresh"]);
    scratch.write("new.s", &module(&["x", "y"]));
    scratch.expect(2, &[("schedlab diff old.s new.s -t gfx942", "no function in common")]);
}

#[test]
fn each_version_has_the_figures_that_run_gives_under_its_flags() {
    if !has_llvm() {
        return;
    }
    let (input, flag) = ("corpus/reports/vopd_serial.ll", "mllvm=-enable-post-misched=0");
    let function = &json(&format!("diff {input} --new-{flag}"))["functions"][0];
    for (side, flags) in [("before", String::new()), ("after", format!("--{flag}"))] {
        let run = &json(&format!("run {input} {flags}"))["functions"][0];
        assert_eq!(
            [&function[side]["cycles"], &function[side]["registers"]],
            [&run["at_occupancy"]["cycles"], &run["registers"]]
        );
    }
    assert!(function["ratio"].as_f64() < Some(0.6));
}
