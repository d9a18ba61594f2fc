//! `schedlab diagnose`: its findings, and cures that hold when they are made in the source.

use serde_json::Value;

use crate::scratch::Scratch;
use crate::support::{has_llvm, has_program, json, schedlab, schedlab_with};

const HIP: &str = "--cflag=-nogpuinc --cflag=-nogpulib";

fn findings(arguments: &str) -> Vec<Value> {
    json(&format!("diagnose {arguments}"))["findings"].as_array().unwrap().clone()
}

fn has_clang() -> bool {
    has_llvm() && has_program("clang-22")
}

#[test]
fn each_report_gets_its_cause_its_culprit_and_a_cure() {
    if !has_llvm() {
        return;
    }
    // The last figure is the share of one wave's cycles that the cure leaves at most.
    for (name, cause, culprit, title, help, share) in [
        ("lds_dma_drain", "dma-alias-wait", "wait-insertion", "`vmcnt(1)` became `vmcnt(0)`", "alias scopes", 0.6),
        ("guarded_rewait", "exposed-load", "wait-insertion", "2 waits are repeated", "directly after", 0.5),
        ("vopd_serial", "exposed-load", "post-ra-scheduler", "loads are serial", "vopd", 0.4),
        ("agpr_rescale", "accumulator-moves", "instruction-selection", "64 of the loop's 91", "agpr-alloc", 0.4),
        ("spill_cap", "register-cap", "register-limit", "assumed work-group size of 1024", "1,256", 0.1),
    ] {
        let report = json(&format!("diagnose corpus/reports/{name}.ll --waves 1"));
        let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report}") };
        assert_eq!([&finding["cause"], &finding["culprit"], &finding["severity"]], [cause, culprit, "warning"]);
        assert!(finding["title"].as_str().unwrap().contains(title), "{finding}");
        assert!(finding["help"].as_str().unwrap().contains(help), "{finding}");
        let cycles = report["functions"][0]["cycles"].as_f64().unwrap();
        assert!(finding["cure"]["cycles"].as_f64().unwrap() < share * cycles, "{finding}");
    }
}

#[test]
fn a_wave_that_the_scheduler_lost_is_regained() {
    if !has_llvm() {
        return;
    }
    let found = findings("corpus/reports/occupancy_edge.ll");
    let finding = found.iter().find(|finding| finding["cause"] == "scheduler-pressure").unwrap();
    assert_eq!(finding["title"], "the input's order gives 6 waves, and the scheduler's 5");
    assert!(finding["cure"]["occupancy"].as_u64() >= Some(6) && finding["cure"]["is_slower"] == false, "{finding}");
    assert!(
        findings("corpus/reports/occupancy_edge.ll --mllvm=-enable-misched=0 --no-trial")
            .iter()
            .all(|it| it["cause"] != finding["cause"])
    );
}

#[test]
fn good_kernels_get_no_finding() {
    assert!(["km_kn_mn", "attention"].iter().all(|workload| findings(workload).is_empty()));
    if !has_clang() {
        return;
    }
    for input in ["asm_mfma_builtin.ll", "lds_dma_drain_scoped.ll", &format!("asm_fence.hip -t gfx942 {HIP}")] {
        assert_eq!(findings(&format!("corpus/reports/{input}")), [] as [Value; 0], "{input}");
    }
}

#[test]
fn faults_of_inline_assembly_are_errors_whose_cures_pass_the_safety_check() {
    if !has_clang() {
        return;
    }
    let unfenced = format!("corpus/reports/asm_fence.hip -t gfx942 {HIP} --cflag=-DUNFENCED");
    for (input, title, cure) in [
        (unfenced.as_str(), "an MFMA reads an LDS result above its wait", "__builtin_amdgcn_sched_barrier(0)"),
        ("corpus/reports/asm_mfma.ll", "a result is read after 4 wait states, and needs 8", "s_nop 7"),
    ] {
        let [finding] = &findings(input)[..] else { panic!("{input}") };
        assert_eq!([&finding["title"], &finding["severity"]], [title, "error"]);
        assert!(finding["cure"]["change"].as_str().unwrap().contains(cure), "{finding}");
    }
}

#[test]
fn a_cure_that_is_made_in_the_source_gains_what_its_trial_did() {
    if !has_clang() {
        return;
    }
    for (input, cured, count) in [
        (format!("tests/cases/slow_loops.hip -t gfx950 {HIP}"), "-DCURED", 4),
        (format!("samples/tile.hip -t gfx942 {HIP}"), "-DTHREADS=512", 1),
    ] {
        let diagnosis = json(&format!("diagnose {input}"));
        let changes = json(&format!("diff {input} --new-cflag={cured}"));
        let found = diagnosis["findings"].as_array().unwrap();
        assert_eq!(found.len(), count, "{diagnosis}");
        for finding in found {
            let functions = changes["functions"].as_array().unwrap();
            let change = functions.iter().find(|change| change["name"] == finding["function"]).unwrap();
            let promised = finding["cure"]["cycles"].as_f64().unwrap() / change["before"]["cycles"].as_f64().unwrap();
            assert!(promised < 0.7 && (promised - change["ratio"].as_f64().unwrap()).abs() < 0.05, "{finding}");
            assert!(finding["instructions"][0]["source"]["file"].as_str().unwrap().ends_with(".hip"));
        }
        assert!(findings(&format!("{input} --cflag={cured}")).is_empty());
    }
}

#[test]
fn check_fails_on_an_error_or_a_denied_cause_and_run_ends_with_the_top_finding() {
    let scratch = Scratch::with("samples/kernel.mir");
    let kernel = |body: &str| format!("k:\n.Lloop:\n{body}s_cbranch_scc1 .Lloop\ns_endpgm\n");
    scratch.write("wrong.s", &kernel("global_load_dword v1, v[2:3], off\nv_mov_b32 v4, v1\n"));
    scratch.write("unknown.s", &kernel("made_up v1, v2\n"));
    scratch.write("slow.s", &kernel(&"v_accvgpr_read_b32 v1, a0\n".repeat(8)));
    let [wrong, slow] = ["wrong.s", "slow.s"].map(|file| format!("schedlab diagnose {file} -t gfx942"));
    scratch.expect(
        0,
        &[
            (&wrong, "error[use-before-wait]…help (untried)"),
            (&format!("{wrong} --check --allow use-before-wait"), "note[use-before-wait]"),
            (&format!("{slow} --check"), "warning[accumulator-moves]"),
            ("schedlab run slow.s -t gfx942", "warning[accumulator-moves]: 8 of the loop's 9…`schedlab diagnose`"),
        ],
    );
    scratch.expect(
        1,
        &[
            (&format!("{wrong} --check >&2"), "error"),
            (&format!("{slow} --check --deny register-cap,accumulator-moves >&2"), "error[accumulator-moves]"),
        ],
    );
    scratch.expect(
        2,
        &[
            ("schedlab diagnose unknown.s -t gfx942 --check", "the check is not complete"),
            (&format!("{slow} --check --deny slow"), "possible values"),
            (&format!("{slow} --check --deny exposed-load --allow exposed-load"), "both denied and allowed"),
            (&format!("{slow} -o slow.s --format text"), "slow.s"),
            ("schedlab diagnose km_kn_mn -t sm_80", "ptxas"),
        ],
    );
    assert!(!schedlab("run km_kn_mn").success().contains("diagnose"));
}

#[test]
fn without_a_compiler_the_model_tries_the_cure_for_each_kind_of_cap() {
    for (attribute, title, help) in [
        ("amdgpu-flat-work-group-size: '1,1024'", "assumed work-group size of 1024", "1,512"),
        ("amdgpu-flat-work-group-size: '1024,1024'", "stated work-group size of 1024", "1,512"),
        (
            "amdgpu-num-vgpr: '64', amdgpu-waves-per-eu: '3'",
            "`amdgpu-num-vgpr` caps the registers at 128",
            "drop the limit",
        ),
    ] {
        let gemm = "gemm: {layout: mk_nk_mn, tile: 256x128, k_step: 16}";
        let workload = format!("{{version: 1, functions: [{{name: gemm, {gemm}, attributes: {{{attribute}}}}}]}}");
        let report = schedlab_with(&["diagnose", "-", "--format", "json"], &workload).success();
        let finding = &serde_json::from_str::<Value>(&report).unwrap()["findings"][0];
        assert!(finding["title"].as_str().unwrap().contains(title), "{finding}");
        assert!(finding["help"].as_str().unwrap().contains(help), "{finding}");
        assert!(finding["cure"]["spills"] == 0 && finding["cure"]["is_by_compiler"] == false, "{finding}");
    }
}

#[test]
fn a_cap_by_waves_or_by_registers_is_lifted_in_the_compiler_too() {
    if !has_llvm() {
        return;
    }
    let scratch = Scratch::with("corpus/reports/spill_cap.ll");
    let with = |attribute: &str, command: &str| {
        let attributes = format!(r#""amdgpu-flat-work-group-size"="1,256" {attribute}"#);
        format!("sed 's/nounwind/{attributes}/' spill_cap.ll > k.ll; schedlab {command} k.ll")
    };
    let (waves, registers) = (r#""amdgpu-waves-per-eu"="4""#, r#""amdgpu-num-vgpr"="64""#);
    scratch.expect(
        0,
        &[
            (&with(waves, "diagnose"), "the request for 4 waves…nothing spills"),
            (
                &with(&format!("{waves} {registers}"), "diagnose"),
                "alone would cap them…, and drop the limit…nothing spills",
            ),
            (&with(&format!(r#"{waves} "amdgpu-lds-size"="12288""#), "diagnose"), "the request for 4 waves"),
            (&with(registers, "diagnose"), "drop the limit…nothing spills"),
        ],
    );
    let table = scratch.output(&with(registers, "compare --strategy none --occupancy 1 --format json"));
    let fastest = &serde_json::from_str::<Value>(&table).unwrap()["rankings"][0]["rows"][0];
    assert_eq!(fastest["figures"]["spills"]["stores"], 0, "{fastest}");
}

#[test]
fn system_z_has_findings_too() {
    if !has_clang() {
        return;
    }
    let tile = |side: u32| {
        findings(&format!("corpus/src/dgemm.c -t z16 --cflag=-DROWS={side} --cflag=-DCOLS={side} --cflag=-DUNROLL_K=2"))
    };
    assert!(tile(8).iter().any(|finding| finding["cause"] == "loop-spills"));
    assert!(tile(2).is_empty());
}
