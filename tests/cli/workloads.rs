//! `gen`, and the workloads that it writes on every target.

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;

use crate::support::schedlab_with;

const TARGETS: &str = "gfx908 gfx90a gfx942 gfx950 gfx1100 gfx1201 z15 z16 sm_80 sm_90";

/// The output of a command that must succeed without a warning.
fn output(arguments: &str, input: &str) -> String {
    let ran = schedlab_with(&arguments.split(' ').collect::<Vec<_>>(), input);
    assert_eq!(ran.errors, "");
    ran.success()
}

fn json(arguments: &str, input: &str) -> Value {
    serde_json::from_str(&output(&format!("{arguments} --format json"), input)).unwrap()
}

fn runs_everywhere(layout: &str) {
    for target in TARGETS.split(' ') {
        let report = json(&format!("run {layout} --target {target} --verify"), "");
        let figure = |path: &str| report["functions"][0].pointer(path).and_then(Value::as_f64).unwrap();
        let context = format!("{layout} on {target}: {}", report["functions"][0]);
        assert_eq!(report["verified"], true);
        let slowdown = figure("/cycles") / figure("/estimate/resource_bound");
        assert!((1.0..3.0).contains(&slowdown), "{context}");
        let registers = figure("/registers/vector") + figure("/registers/accumulator");
        let spills = figure("/spills/hot_stores") + figure("/spills/hot_reloads");
        // The sums take 128 words, which on SystemZ are all of its vector registers.
        match target.starts_with('z') {
            true => assert!(registers == 32.0 && spills < 256.0, "{context}"),
            false => assert!((152.0..=256.0).contains(&registers) && spills <= 8.0, "{context}"),
        }
    }
}

#[test]
fn km_kn_mn_runs_on_every_target() {
    runs_everywhere("km_kn_mn");
}

#[test]
fn km_nk_mn_runs_on_every_target() {
    runs_everywhere("km_nk_mn");
}

#[test]
fn mk_kn_mn_runs_on_every_target() {
    runs_everywhere("mk_kn_mn");
}

#[test]
fn mk_nk_mn_runs_on_every_target() {
    runs_everywhere("mk_nk_mn");
}

#[test]
fn strategy_2_applies_to_attention_only_when_it_packs() {
    let groups = |probabilities| {
        let workload = output(&format!("gen attention --iglp 2 --probabilities {probabilities}"), "");
        json("run - --verify", &workload)["functions"][0]["phases"][0]["groups"]["asked"].as_u64().unwrap_or(0)
    };
    assert_eq!([groups("f16"), groups("f32")], [99, 0]);
}

#[test]
fn parameters_and_statements_give_the_same_run() {
    let parameters =
        output("gen gemm --layout KM_NK_MN --tile 64x128 --element bf16 --prefetch 2 --iglp 0 -t gfx90a", "");
    let statements = output("gen from - --format statements", &parameters);
    assert!(parameters.contains("prefetch: 2") && statements.contains("matrix bf16") && !statements.contains("gemm:"));
    let without_lines = |workload: &str| {
        let mut report = json("run -", workload);
        report["functions"][0]["loops"][0]["source"].take();
        report
    };
    assert_eq!(without_lines(&parameters), without_lines(&statements));
    let changed = output("gen from - --param prefetch=0 --param iglp=null", &parameters);
    assert_eq!(changed, parameters.replace("prefetch: 2", "prefetch: 0").replace("iglp: 0", "iglp: null"));
}

#[test]
fn the_manuals_examples_work() {
    let example = |page: &'static str| page.split("```").find_map(|block| block.strip_prefix("yaml")).unwrap();
    let workload = example(include_str!("../../docs/workloads.md"));
    let report = json("run - --verify", workload);
    assert_eq!(report["functions"][1]["phases"][0]["order"].as_str().unwrap().replace(['s', 'W', 'j'], ""), "LRMRM");
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("cheap.yaml"), example(include_str!("../../docs/lowering.md"))).unwrap();
    let squares = "{version: 1, target: cheap.yaml, functions: [{name: f, body: [t = thread, 'x = mul t, t']}]}";
    let path = folder.path().join("squares.yaml");
    std::fs::write(&path, squares).unwrap();
    let graph = cargo_bin_cmd!("schedlab").args(["gen", "from", "--format", "dot"]).arg(path).assert().success();
    assert!(String::from_utf8_lossy(&graph.get_output().stdout).contains("V_MUL_U32_U24_e32"));
}

#[test]
fn a_graph_gives_each_edge_its_reason() {
    let workload = "version: 1
functions:
- name: f
  parameters: {p: global, q: global}
  body:
  - t = thread
  - for i < 8:
    - x = load p[t]
    - y = exp x
    - z = fadd t, 1
    - store q[t], z
    - sched_group_barrier trans, 1
    - sched_group_barrier valu, 1
";
    let graph = &json("gen from -", workload)["graphs"][0];
    let line = |edge: &Value, end: &str| graph["nodes"][edge[end].as_u64().unwrap() as usize]["line"].as_u64().unwrap();
    let edges = graph["edges"].as_array().unwrap();
    let edges: Vec<_> =
        edges.iter().map(|edge| (line(edge, "from"), line(edge, "to"), edge["reason"].as_str().unwrap())).collect();
    for expected in [(8, 9, "data"), (10, 11, "data"), (8, 11, "alias"), (9, 10, "pipeline")] {
        assert!(edges.contains(&expected), "{expected:?} in {edges:?}");
    }
    assert_eq!(output("gen from - --format dot", workload).matches(" -> ").count(), edges.len());
    assert!(output("gen from - --format dot --phase post-ra", workload).contains("data $vgpr"));
}

#[test]
fn names_stay_text_in_a_drawing() {
    let mir = "---\nname: 'a\"];\\&b'\nbody: |\n  bb.0:\n    %0:sreg_32 = S_MOV_B32 1\n    %1:sreg_32 = COPY %0\n    S_ENDPGM 0\n...\n";
    let drawing = output("gen from - --target gfx942 --format dot", mir);
    assert!(drawing.contains(r#"label="a\"];\\&amp;b, bb.0, on gfx942";"#), "{drawing}");
}

#[test]
fn bad_input_exits_2_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for (arguments, expected) in [
        ("gemm --tile 100x100", "a multiple of 64x64"),
        ("gemm --element f61", "`f16`"),
        ("random --mix vlau=1", "`valu`"),
        ("random --size 4000000", "from 1 to 100000"),
        ("from km_kn_mn --param kstep=64", "`k_step`"),
        ("from km_kn_nm", "`km_kn_mn`"),
        ("attention --format llvm-ir --target z16", "only for AMD GPUs"),
        ("random --strategy 0", "only to a graph"),
        ("random --format dot --function rnadom", "`random`"),
    ] {
        let mut command = cargo_bin_cmd!("schedlab");
        let failed =
            command.arg("gen").args(arguments.split(' ')).arg("-o").arg(folder.path().join("out")).assert().code(2);
        let errors = String::from_utf8_lossy(&failed.get_output().stderr).into_owned();
        assert!(errors.contains(expected), "{arguments}: {errors}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
