//! From a workload or a strategy to llc: exports, `apply`, suites, graphs as input, and the search.

use serde_json::Value;

use crate::scratch::Scratch;
use crate::support::{has_llvm, has_program, json, schedlab};

const SMALL: &str = "tiles/128x64";

fn report(scratch: &Scratch, command: &str) -> Value {
    serde_json::from_str(&scratch.output(&format!("schedlab {command} --format json"))).unwrap()
}

#[test]
fn a_workload_is_scheduled_as_its_mir_is_and_as_run_has_it() {
    let scratch = Scratch::with("samples/kernel.mir");
    scratch.output(&format!("schedlab gen from {SMALL} -o k.mir"));
    scratch.expect_same(&[&format!("schedlab schedule {SMALL}"), "schedlab schedule k.mir --phase pre-ra"]);
    let [workload, mir] =
        [SMALL, "k.mir"].map(|input| report(&scratch, &format!("run {input}"))["functions"][0].take());
    assert_eq!((&workload["cycles"], &workload["phases"]), (&mir["cycles"], &mir["phases"]));
}

/// Directives switch the mutations off, so only a loop without them shows what those make of its fences.
#[test]
fn a_workload_without_directives_is_scheduled_as_its_mir_is() {
    let scratch = Scratch::with("samples/kernel.mir");
    scratch.output("schedlab gen gemm --layout km_kn_mn -o k.yaml; schedlab gen from k.yaml -o k.mir");
    let [workload, mir, without] = ["k.yaml", "k.mir", "km_kn_mn --strategy none"]
        .map(|input| report(&scratch, &format!("run {input}"))["functions"][0].take());
    assert_eq!((&workload["cycles"], &workload["phases"]), (&mir["cycles"], &mir["phases"]));
    assert_eq!(without["cycles"], mir["cycles"]);
}

#[test]
fn the_occupancy_of_mir_is_llcs_whether_or_not_it_is_stated() {
    if has_llvm() {
        let scratch = Scratch::with("samples/kernel.mir");
        // Its order for two waves is not that for eight.
        let mix = "{matrix: 5, valu: 5, trans: 6, salu: 6, ds_read: 0, ds_write: 0, vmem_read: 4, vmem_write: 3}";
        let random = format!("{{seed: 10248, size: 77, width: 5, mix: {mix}, density: 1.0, iglp: 1}}");
        let function = format!("{{name: f, attributes: {{amdgpu-waves-per-eu: '1,2'}}, random: {random}}}");
        scratch.write("k.yaml", &format!("{{version: 1, functions: [{function}]}}"));
        scratch.output("schedlab gen from k.yaml -o k.mir");
        scratch.output("grep -q '^  occupancy: 2$' k.mir; grep -v occupancy: k.mir > unstated.mir");
        scratch.output("schedlab check-llc k.mir --check; schedlab check-llc unstated.mir --check");
    }
}

#[test]
fn both_of_llcs_schedulers_are_checked_on_a_workload() {
    for target in ["gfx942", "z16"].into_iter().filter(|_| has_llvm()) {
        let checked = json(&format!("check-llc {SMALL} --target {target}"));
        let phases: Vec<&Value> = checked["blocks"].as_array().unwrap().iter().map(|block| &block["phase"]).collect();
        assert!(
            checked["holds"] == true && phases[0] == "pre-ra" && *phases[phases.len() - 1] == "post-ra",
            "{checked}"
        );
    }
}

#[test]
fn exported_ir_stays_like_its_workload() {
    let scratch = Scratch::with("samples/kernel.mir");
    for layout in ["km_kn_mn", "km_nk_mn", "mk_kn_mn", "mk_nk_mn"].into_iter().filter(|_| has_llvm()) {
        scratch.output(&format!("schedlab gen from {layout} -o k.ll; llc-22 -O3 -mcpu=gfx942 k.ll"));
        let [ours, llcs] =
            [layout, "k.s"].map(|input| report(&scratch, &format!("run {input}"))["functions"][0].take());
        let size = |function: &Value| function["estimate"]["instructions"].as_f64().unwrap();
        assert!((size(&ours) / size(&llcs) - 1.0).abs() <= 0.15, "{layout}");
        assert_eq!(ours["occupancy"], llcs["occupancy"], "{layout}");
    }
}

#[test]
fn the_models_allocator_gives_llcs_registers() {
    if !has_llvm() {
        return;
    }
    // Only the IR has gaps from the coalescer.
    let scratch = Scratch::with("samples/kernel.mir");
    scratch.output("schedlab gen from km_kn_mn -o k.ll");
    for input in ["km_kn_mn", "k.ll"] {
        let checked = report(&scratch, &format!("check-llc {input} --allocation --check"));
        let found = &checked["functions"][0];
        assert!(found["results"].as_u64() > Some(100) && found["llc"] == found["predicted"], "{checked}");
        assert_eq!(found["shared_false_dependences"], found["llc"]["false_dependences"]);
    }
}

#[test]
fn the_further_built_ins_cure_what_the_first_ones_show() {
    assert!(schedlab("run attention_fma").success().contains("109 of 109 met"));
    assert!(schedlab(&format!("run {SMALL} --target z16")).success().contains("no spills"));
}

#[test]
fn a_strategy_on_ir_has_the_figures_of_the_ir_that_apply_writes() {
    if !has_llvm() {
        return;
    }
    let scratch = Scratch::with("samples/kernel.mir");
    scratch.output(&format!("schedlab gen from {SMALL} -o k.ll; schedlab apply k.ll --strategy ck-gemm -o applied.ll"));
    scratch.output("grep -q '^  call void @llvm.amdgcn.sched.group.barrier' applied.ll; test $(grep -c 'call.*iglp' applied.ll) = 0");
    let cycles = |input: &str| report(&scratch, &format!("run {input}"))["functions"][0]["cycles"].take();
    let applied = cycles("applied.ll");
    assert!(applied == cycles("k.ll --strategy ck-gemm") && applied != cycles("k.ll"));
    assert_eq!(report(&scratch, "check-llc k.ll --strategy ck-gemm"), report(&scratch, "check-llc applied.ll"));
    scratch.expect_same(&["cat applied.ll", "schedlab gen from k.ll --strategy ck-gemm --format llvm-ir"]);
    scratch.expect(
        2,
        &[("schedlab apply k.ll --strategy 0 -o k.ll", "would replace"), ("schedlab apply k.ll", "--strategy")],
    );
}

#[test]
fn apply_says_which_rules_directives_cannot_state() {
    let scratch = Scratch::with("samples/kernel.mir");
    let code = "%0:vgpr_32 = V_MUL_F32_e32 1, undef %9:vgpr_32, implicit $mode, implicit $exec\n    \
        %1:vgpr_32 = V_ADD_U32_e32 1, undef %9, implicit $exec\n    S_ENDPGM 0, implicit %0, implicit %1";
    scratch.write("k.mir", &format!("# RUN: llc -mcpu=gfx942\n---\nname: f\nbody: |\n  bb.0:\n    {code}\n"));
    for (name, first, second) in [("add", "V_ADD*", "V_MUL*"), ("mul", "V_MUL*", "V_ADD*")] {
        let groups = format!("[{{mask: valu, rules: [opcode: {first}]}}, {{mask: alu, rules: [opcode: {second}]}}]");
        scratch.write(&format!("{name}.yaml"), &format!("{{version: 1, name: {name}, groups: {groups}}}"));
    }
    scratch.expect(
        0,
        &[
            (
                "schedlab apply k.mir --strategy add.yaml",
                "SCHED_GROUP_BARRIER 2, 1, 0…cannot state `opcode`…1 of their 1 places",
            ),
            ("schedlab apply k.mir --strategy mul.yaml", "cannot state `opcode`…go to the same instructions"),
            ("schedlab apply k.mir --strategy softmax", "makes no groups: it needs `mfma >= 2`"),
            ("schedlab apply k.mir --pipeline '4*(valu salu)' --format hip", " < 4; …barrier(0x004, 1, 0)"),
        ],
    );
    scratch.expect(2, &[("schedlab apply km_kn_mn -t z16 --strategy 0", "for AMDGPU alone")]);
}

#[test]
fn apply_warns_where_a_fence_that_it_removes_is_needed() {
    if has_program("clang-22") {
        let apply = "schedlab apply asm_fence.hip -t gfx942 --cflag=-nogpuinc --cflag=-nogpulib --strategy none";
        Scratch::with("corpus/reports/asm_fence.hip")
            .expect(0, &[(apply, "is unsafe under `none`…remove the hot loop's")]);
    }
}

#[test]
fn a_suite_ends_with_means_regressions_and_failures() {
    let scratch = Scratch::with("samples/kernel.mir");
    scratch.output(
        "mkdir set; schedlab gen gemm --tile 64x64 -o set/a.yaml; schedlab gen gemm --tile 128x64 -o set/b.yaml",
    );
    scratch.output("echo 'version: 1' > set/broken.yaml; echo notes > set/README.md");
    scratch.write("set/strategy.yaml", "{version: 1, name: mine, groups: [{mask: mfma}]}");
    let compare = "compare set --pipeline '8*(ds_read mfma:4)' --memory-latency 500";
    let table = report(&scratch, compare);
    let ratio = |ranking: &Value| {
        let row = ranking["rows"].as_array().unwrap().iter().find(|row| row["contender"] == 2).unwrap();
        row["against_reference"].as_f64().unwrap()
    };
    let ratios: Vec<f64> = table["rankings"].as_array().unwrap().iter().map(ratio).collect();
    let summary = &table["summary"][2];
    assert!((summary["geometric_mean"].as_f64().unwrap() - (ratios[0] * ratios[1]).sqrt()).abs() < 1e-12);
    assert_eq!(summary["worst_regressions"][0]["against_reference"], ratios[0].max(ratios[1]));
    assert_eq!(summary["failures"][0]["name"], "set/broken.yaml");
    assert_eq!(table["inputs"].as_array().unwrap().len(), 3);
    assert_eq!(table["rankings"][1]["short_name"], "set/b.yaml: mk_nk_mn");
    let in_format = |format| format!("schedlab {compare} --format {format}");
    scratch.expect(
        0,
        &[
            (&in_format("text"), "geometric mean…every contender fails on set/broken.yaml"),
            (&in_format("csv"), "\ngeometric mean,…set/broken.yaml: "),
            (&in_format("html"), "3 inputs…\"worst_regressions\""),
        ],
    );
    scratch.expect(
        2,
        &[
            ("schedlab compare set/a.yaml set/broken.yaml", "broken.yaml"),
            ("schedlab compare set -o set/b.yaml --format json", "would replace"),
            ("mkdir empty; schedlab compare empty", "without an input"),
        ],
    );
}

#[test]
fn a_graph_is_scheduled_under_a_strategy_and_written_back() {
    let scratch = Scratch::with("samples/kernel.mir");
    let nodes = "[{class: matrix}, {class: matrix}, {class: ds_read}, {class: ds_read}]";
    scratch.write("g.yaml", &format!("{{version: 1, graphs: [{{nodes: {nodes}, edges: [{{from: 2, to: 1}}]}}]}}"));
    let scheduled = report(&scratch, "schedule g.yaml --pipeline 'mfma ds_read:2 mfma' -t gfx950");
    let ids: Vec<&Value> = scheduled["graphs"][0]["nodes"].as_array().unwrap().iter().map(|node| &node["id"]).collect();
    assert!(ids.len() == 4 && ids[0] == 0 && ids[3] == 1, "{ids:?}");
    scratch.output("schedlab schedule g.yaml -o out.yaml; grep -q '^graphs:' out.yaml; schedlab run out.yaml");
    scratch.expect(0, &[("schedlab schedule g.yaml | schedlab compare - --strategy 0 -t gfx1201", "graph on gfx1201")]);
    scratch.expect(
        2,
        &[("schedlab check-llc g.yaml", "cannot read a graph"), ("schedlab apply g.yaml --strategy 0", "a graph")],
    );
}

/// Writes `llc`, which runs the shell command `fault` first where its input has an exponential.
fn write_faulty_llc(scratch: &Scratch, fault: &str) {
    let when = "[ \"$1\" = --version ] && exec llc-22 --version\nmir=$(cat)\ngrep -q V_EXP <<<\"$mir\" &&";
    scratch.write("llc", &format!("#!/bin/bash\n{when} {fault}\nexec llc-22 \"$@\" <<<\"$mir\"\n"));
    scratch.output("chmod +x llc");
}

#[test]
fn the_search_shrinks_a_disagreement_a_crash_and_a_hang() {
    if !has_llvm() {
        return;
    }
    let scratch = Scratch::with("samples/kernel.mir");
    let search = "check-llc --search --seed 1103 --seeds 1 --target gfx908";
    // This seed fills the vector file, of which llc keeps one register back.
    assert!(report(&scratch, search)["holds"] == true);

    let faults = [
        ("disagreement", "set -- \"$@\" -misched-prera-direction=topdown"),
        ("crash", "kill -SEGV $$"),
        ("hang", "sleep 9"),
    ];
    for (kind, fault) in faults {
        write_faulty_llc(&scratch, fault);
        let limits = if kind == "hang" { "--budget 0 --compiler-timeout 1" } else { "--budget 12" };
        let found = report(&scratch, &format!("{search} --llc ./llc {limits} --reproducer bug.mir"));
        assert_eq!(found["findings"][0]["kind"], kind);
        let [before, after] =
            ["before", "after"].map(|key| found["reproducer"][format!("instructions_{key}")].as_u64());
        assert!(kind == "hang" || after.unwrap() * 2 < before.unwrap(), "{kind}: {before:?} to {after:?}");
        // The real llc runs its RUN line.
        scratch.output(
            "grep -q V_EXP bug.mir; sed -n 's/^# RUN: llc \\(.*\\)%s/llc-22 \\1 bug.mir/p' bug.mir | bash | grep V_EXP",
        );
    }
}

#[test]
fn a_search_that_ends_early_keeps_its_finding() {
    if !has_llvm() {
        return;
    }
    let scratch = Scratch::with("samples/kernel.mir");
    let search = "schedlab check-llc --search --seed 1103 --target gfx908 --llc ./llc --format json";
    let run = |fault: &str, flags: &str| {
        write_faulty_llc(&scratch, fault);
        let finished = scratch.run(&format!("echo $$ > pid; RAYON_NUM_THREADS=1 exec {search} {flags}"));
        let found: Value = serde_json::from_str(&finished.output).expect(&finished.errors);
        assert!(found["findings"][0]["seed"] == 1103 && found["reproducer"]["text"].is_string(), "{found}");
        (finished.code, found)
    };
    let (code, found) = run("kill -INT $(cat pid) && sleep 0.5 && kill -SEGV $$", "--seeds 1000");
    assert!(code == Some(0) && found["was_interrupted"] == true && found["seeds"].as_u64() < Some(1000));
    assert_eq!(found["reproducer"]["stop"], "interrupted");

    let (code, found) = run("rm llc && kill -SEGV $$", "--seeds 1");
    assert!(code == Some(2) && found["errors"][0]["seed"] == 1103, "{found}");

    // It needs every exponential, so the cuts that succeed are small and many.
    let has_all = "grep -c V_EXP <<<\"$mir\" >> counts && [ $(head -1 counts) = $(tail -1 counts) ]";
    let (_, found) = run(&format!("{has_all} && echo >> hangs && sleep 9"), "--seeds 1 --compiler-timeout 1");
    assert_eq!(found["reproducer"]["stop"], "budget");
    scratch.output("test $(wc -l < hangs) -le 10");
}
