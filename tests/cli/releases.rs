//! Releases of LLVM other than 22, profile files, and the other schedulers.

use serde_json::Value;

use crate::scratch::Scratch;
use crate::support::{clang_23, has_llvm, json, triton_python};

const VARIANTS: &str = "tests/recorded/variants";

fn scratch() -> Scratch {
    let cases = "corpus/cases/sink_to_use.ll corpus/cases/gemm_loop.ll";
    let scratch = Scratch::with(&format!("{VARIANTS}/23_greedy.mir {cases}"));
    // It says which release it is, and can do nothing else.
    scratch.write("llc", "#!/bin/sh\necho \"$SAYS\"\n");
    scratch.output("chmod +x llc");
    scratch
}

const SCHEDULE: &str = "schedlab schedule 23_greedy.mir --target gfx942 --phase pre-ra";

#[test]
fn a_flag_a_compiler_or_a_file_picks_the_profile() {
    let scratch = scratch();
    scratch.write("own.yaml", "version: 1\nextends: llvm-22\niglp: {greedy_links_every_choice: false}\n");
    let by = |says: &str| format!("SAYS='{says}' {SCHEDULE} --compiler ./llc");
    let with = |flag: &str| format!("{SCHEDULE} --llvm {flag}");
    scratch.expect_same(&[&with("23"), &with("99"), &with("own.yaml"), &by("LLVM version 23.1.0")]);
    let missing = format!("{SCHEDULE} --compiler ./absent");
    scratch.expect_same(&[SCHEDULE, &with("22"), &format!("{} --llvm 22", by("LLVM version 23.1.0")), &missing]);
    assert_ne!(scratch.output(SCHEDULE), scratch.output(&with("23")));

    assert_eq!(scratch.run(&by("LLVM version 23.1.0")).errors, "");
    let notes = [
        (&*with("99"), "LLVM 99 has no profile…LLVM 24"),
        ("schedlab gen from km_kn_mn --target gfx1250 --llvm 20 --format json", "LLVM 20 does not support gfx1250"),
        (&missing, "there is no `./absent`…model is of LLVM 22"),
        (&by("LLVM version 19.1.7"), "llc 19.1.7…model is of LLVM 20"),
        (&by("AMD clang version 22.0.0git"), "a fork of clang 22.0.0git…model is of LLVM 22"),
    ];
    scratch.expect(0, &notes);
    scratch.expect(
        2,
        &[(&with("newest"), "neither a release…20, 21, 22, 23, 24"), (&with("own.yaml -o own.yaml"), "own.yaml")],
    );
}

#[test]
fn a_profile_changes_built_in_targets_but_not_the_users_own_figures() {
    let scratch = scratch();
    let slow = "{compiler: {timings: {lds: {latency: 500}}}}";
    scratch.write("slow.yaml", &format!("extends: 22\ntargets: {{families/cdna: {slow}}}\n"));
    scratch.write("typo.yaml", &format!("extends: 22\ntargets: {{families/cdn: {slow}}}\n"));
    let graph = |flags: &str| format!("schedlab gen from km_kn_mn --format json {flags}");
    let lds = |latency: u32| format!("--set compiler.timings.lds.latency={latency}");
    scratch.expect_same(&[&graph("--llvm slow.yaml"), &graph(&lds(500))]);
    scratch.expect_same(&[&graph(""), &graph(&format!("--llvm slow.yaml {}", lds(5)))]);
    assert_ne!(scratch.output(&graph("")), scratch.output(&graph("--llvm slow.yaml")));
    scratch.expect(2, &[(&graph("--llvm typo.yaml"), "typo.yaml…families/cdn")]);
    let show = |flags: &str| format!("schedlab targets show gfx942 --opcode DS_READ_B32 {flags}");
    scratch.expect_same(&[&show("--llvm slow.yaml"), &show(&lds(500))]);
}

#[test]
fn a_saved_run_remembers_its_profile() {
    let scratch = scratch();
    let run = "schedlab run 23_greedy.mir --target gfx942";
    scratch.write("own.yaml", "extends: 23\n");
    scratch.output(&format!("{run} --llvm 23 --stop-after pre-ra --save 23.json"));
    scratch.output(&format!("{run} --llvm own.yaml --stop-after pre-ra --save own.json"));
    let resumed = [format!("{run} --llvm 23 --resume 23.json"), format!("{run} --llvm own.yaml --resume own.json")];
    scratch.expect_same(&[&format!("{run} --llvm 23"), &resumed[0], &resumed[1]]);
    scratch.write("own.yaml", "extends: 21\n");
    let refusals =
        [(&*format!("{run} --resume 23.json"), "made with `--llvm 23`"), (&resumed[1], "`own.yaml` has changed")];
    scratch.expect(2, &refusals);
}

/// The cause of each finding in one function.
fn causes(case: &str, function: &str, flags: &str) -> Vec<String> {
    let report = json(&format!("explain {VARIANTS}/{case}.mir --target gfx942 --function {function} {flags}"));
    report["findings"].as_array().unwrap().iter().map(|found| found["cause"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn explain_follows_the_profile_and_the_scheduler() {
    let has = |causes: Vec<String>, cause: &str| causes.iter().any(|found| found == cause);
    for (case, function, cause) in
        [("23_lds_dma", "as_bit_0x800", "stray-mask-bits"), ("23_inline_asm", "add_as_valu", "no-candidates")]
    {
        assert!(has(causes(case, function, "--llvm 22"), cause), "{case}");
        assert!(!has(causes(case, function, "--llvm 23"), cause), "{case}");
    }
    let flag = "--mllvm=-amdgpu-sched-strategy=max-memory-clause";
    assert_eq!(causes("23_lds_dma", "as_vmem_read", flag), ["scheduler-ignores"]);

    let scratch = scratch();
    scratch.write("two.yaml", "extends: 22\niglp: {strategies: [small-gemm, simple-exp]}\n");
    scratch.expect(0, &[("schedlab explain km_kn_mn --llvm two.yaml", "no strategy 1…0 (small-gemm), 3 (simple-exp)")]);
}

#[test]
fn reentry_says_for_each_release_whether_counts_go_stale() {
    let report = json("reentry reentry/leaked-counts --releases");
    let verdicts = report["releases"].as_array().unwrap();
    assert_eq!(Vec::from_iter(verdicts.iter().map(|verdict| &verdict["release"])), [20, 21, 22, 23, 24]);
    assert!(verdicts.iter().all(|verdict| verdict["stale_in"][0] == "second"), "{verdicts:?}");
}

#[test]
fn a_reproducer_names_the_compilers_that_confirm_it() {
    let (true, Some(clang)) = (has_llvm(), clang_23()) else { return };
    let scratch = scratch();
    let reentry = "schedlab reentry reentry/leaked-counts --llc --shrink --budget 3 --reproducer bug.ll --format json";
    let report: Value = serde_json::from_str(&scratch.output(&format!("{reentry} --also-compiler {clang}"))).unwrap();
    assert_eq!(report["releases"][0]["stale_in"][0], "second");
    assert_eq!(report["reproducer"]["confirmed_on"].as_array().unwrap().len(), 2);
    let check = format!("schedlab reentry bug.ll --compiler {clang}");
    scratch.expect(0, &[("cat bug.ll", "fails with llc 22…and clang 23…no other compiler"), (&check, "confirms it")]);
}

#[test]
fn a_compiler_of_another_release_gets_its_profile() {
    let scratch = scratch();
    for compiler in [clang_23(), triton_python()].into_iter().flatten() {
        let flags = format!("sink_to_use.ll --target gfx908 --compiler {compiler}");
        assert_eq!(scratch.run(&format!("schedlab run {flags}")).errors, "");
        scratch.expect(1, &[(&format!("schedlab check-llc {flags} --check --llvm 22"), "as LLVM 22 would")]);
    }
}

#[test]
fn a_profile_keeps_the_rules_of_the_one_that_it_extends() {
    let scratch = scratch();
    let rule =
        |opcodes: &str| format!("targets: {{opcodes/amdgpu: {{opcodes: [{{match: '{opcodes}', timing: trans}}]}}}}");
    scratch.write("parent.yaml", &format!("extends: 22\n{}\n", rule("DS_READ_*")));
    scratch.write("child.yaml", &format!("extends: parent.yaml\n{}\n", rule("V_SIN_*")));
    let graph = |llvm: &str| format!("schedlab gen from km_kn_mn --format json --llvm {llvm}");
    scratch.expect_same(&[&graph("parent.yaml"), &graph("child.yaml")]);
    assert!(scratch.output(&graph("22")) != scratch.output(&graph("child.yaml")));
}

/// The cycles of one contender in a comparison's first ranking.
fn cycles(comparison: &Value, label: &str) -> f64 {
    let contender = comparison["contenders"].as_array().unwrap().iter().position(|it| it["label"] == label).unwrap();
    let row = comparison["rankings"][0]["rows"].as_array().unwrap().iter().find(|row| row["contender"] == contender);
    row.unwrap()["figures"]["cycles"].as_f64().unwrap()
}

#[test]
fn a_row_of_a_comparison_is_what_its_release_and_scheduler_give_alone() {
    let compare = "compare attention --strategy none";
    let all = json(&format!("{compare} --llvm 20,23 --scheduler max-ilp,iterative-ilp"));
    for llvm in ["20", "23"] {
        let usual = json(&format!("{compare} --llvm {llvm}"));
        let ilp = json(&format!("{compare} --llvm {llvm} --mllvm=-amdgpu-sched-strategy=max-ilp"));
        assert_eq!(cycles(&all, &format!("LLVM {llvm}: no directives")), cycles(&usual, "no directives"));
        assert_eq!(cycles(&all, &format!("LLVM {llvm}: no directives, max-ilp")), cycles(&ilp, "no directives"));
        assert_ne!(cycles(&usual, "no directives"), cycles(&ilp, "no directives"));
    }
    assert!(all.to_string().contains("no `iterative-ilp` for gfx942 under LLVM 20"));
    let refusals = [
        ("schedlab compare attention --scheduler max-lip", "no scheduler `max-lip`…max-ilp"),
        ("schedlab compare attention --llvm 22,newest", "neither a release"),
        ("schedlab compare attention --llvm 22,23 --optimal", "one release at a time"),
    ];
    scratch().expect(2, &refusals);
}
