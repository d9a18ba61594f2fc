//! `schedlab tune`, with the least budget that searches at all.

use serde_json::Value;

use crate::scratch::Scratch;
use crate::support::{has_llvm, json, schedlab, schedlab_with};

const GEMM: &str = "gen gemm --layout mk_nk_mn --tile 128x128";

fn cycles(figures: &Value) -> f64 {
    figures["cycles"].as_f64().unwrap()
}

#[test]
fn the_strategy_file_gives_the_reported_cycles_on_every_design() {
    let folder = tempfile::tempdir().unwrap();
    let [workload, strategy] = ["gemm.yaml", "tuned.yaml"].map(|name| folder.path().join(name).display().to_string());
    schedlab(&format!("{GEMM} -o {workload}")).success();
    let mut gains = 0;
    for target in ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "sm_80", "sm_90", "z15", "z16"] {
        let budget = u32::from(["gfx942", "gfx1201", "sm_80", "z16"].contains(&target));
        let report = json(&format!("tune {workload} --target {target} --waves 1 --budget {budget} -o {strategy}"));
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
    let ran = schedlab_with(&["tune", "-", "--waves", "1", "--budget", "1", "--emit", "ir", "--format", "json"], &ir);
    let report: Value = serde_json::from_str(&ran.errors).unwrap();
    let (function, tuned) = (&report["functions"][0], ran.success());
    let program = |text: &str| -> Vec<String> {
        let is_kept =
            |line: &&str| !line.is_empty() && !line.contains("amdgcn.sched.") && !line.contains("amdgcn.iglp.");
        text.lines().filter(is_kept).map(str::to_owned).collect()
    };
    assert_eq!(program(&tuned), program(&ir));
    assert!(function["winner"] == "search" && cycles(&function["after"]) < cycles(&function["before"]));
    let asked = slots(&tuned);
    assert!(
        asked.len() > 1 && is_in_order(&asked, &loop_mnemonics(&tuned)) && !is_in_order(&asked, &loop_mnemonics(&ir))
    );
    schedlab_with(&["explain", "-", "--check"], &tuned).success();
    let again = schedlab_with(&["run", "-", "--reuse", "static", "--format", "json"], &tuned).success();
    assert_eq!(cycles(&serde_json::from_str::<Value>(&again).unwrap()["functions"][0]), cycles(&function["after"]));
}

/// The masks of matrix instructions, loads, LDS reads and LDS writes, each with how their mnemonics start.
const CLASSES: [(u32, &str); 4] = [(0x8, "v_mfma"), (0x20, "global_load"), (0x100, "ds_read"), (0x200, "ds_write")];

/// A mask for each place that the groups of sync id 0 have for one of [`CLASSES`].
fn slots(ir: &str) -> Vec<u32> {
    let calls = ir.lines().filter_map(|line| line.strip_prefix("  call void @llvm.amdgcn.sched.group.barrier("));
    let numbers = |call: &str| Vec::from_iter(call.split([' ', ',', ')']).filter_map(|word| word.parse::<u32>().ok()));
    let groups =
        calls.map(numbers).filter(|group| group[2] == 0 && CLASSES.iter().any(|class| group[0] & class.0 != 0));
    groups.flat_map(|group| vec![group[0]; group[1] as usize]).collect()
}

/// Whether the instructions fill every slot in turn, or each has a slot in turn.
fn is_in_order(slots: &[u32], mnemonics: &[String]) -> bool {
    let class = |mnemonic: &String| Some(CLASSES.iter().find(|class| mnemonic.starts_with(class.1))?.0);
    let named = mnemonics.iter().filter_map(class).filter(|class| slots.iter().any(|slot| slot & class != 0));
    let order: Vec<u32> = named.collect();
    let is_within = |part: &[u32], whole: &[u32]| {
        let mut rest = whole.iter();
        part.iter().all(|mask| rest.any(|other| other & mask != 0))
    };
    is_within(slots, &order) || is_within(&order, slots)
}

#[test]
fn hip_lines_take_standard_output_from_the_report() {
    let ran =
        schedlab_with(&["tune", "-", "--waves", "1", "--budget", "1", "--emit", "hip"], &schedlab(GEMM).success());
    assert!(ran.errors.contains("of the best stock choice") && ran.errors.contains("estimates"), "{}", ran.errors);
    let lines = ran.success();
    let starts = ["//", "#pragma unroll", "for (", "}", "__builtin_amdgcn_sched_group_barrier(0x"];
    assert!(lines.lines().all(|line| starts.iter().any(|start| line.trim_start().starts_with(start))), "{lines}");
    assert!(lines.contains("// mfma"), "{lines}");
}

#[test]
fn flydsl_lines_ask_for_the_same_groups() {
    let workload = schedlab(GEMM).success();
    let lines =
        |form| schedlab_with(&["tune", "-", "--waves", "1", "--budget", "1", "--emit", form], &workload).success();
    let groups = |text: String, call: &str| text.lines().filter(|line| line.trim_start().starts_with(call)).count();
    let python = lines("flydsl");
    let starts = ["# ", "for _ in range_constexpr(", "rocdl.sched_"];
    assert!(python.lines().all(|line| starts.iter().any(|start| line.trim_start().starts_with(start))), "{python}");
    assert!(python.contains("rocdl.sched_mfma("), "{python}");
    assert_eq!(groups(python, "rocdl."), groups(lines("hip"), "__builtin"));
}

#[test]
fn a_winner_holds_over_the_range_of_latency_unless_the_run_has_its_own() {
    let tuned = &json("tune mk_nk_mn --waves 1 --budget 1")["functions"][0];
    assert_ne!(tuned["winner"], "input");
    let range = tuned["latency_range"].as_array().unwrap();
    assert_eq!((&range[0]["memory_latency"], &range[3]["memory_latency"]), (&292.into(), &2340.into()));
    assert!(range.iter().all(|point| point["after"].as_f64().unwrap() <= 1.02 * point["before"].as_f64().unwrap()));

    let workload = schedlab("gen gemm --layout mk_kn_mn --tile 128x64").success();
    let report =
        |flags: &[&str]| schedlab_with(&[&["tune", "-", "--waves", "1", "--budget", "0"], flags].concat(), &workload);
    let (open, known) = (report(&[]).success(), report(&["--memory-latency", "608"]).success());
    assert!(open.contains("ruled out, slower at a latency of") && open.contains("give --memory-latency"), "{open}");
    assert!(!known.contains("slower at a latency"), "{known}");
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
    schedlab("tune km_kn_mn --emit patch").refusal("nothing to patch");
    schedlab("tune km_kn_mn --also attributes").refusal("attributes cannot be tried");
    schedlab("tune km_kn_mn --function other").refusal("km_kn_mn");
    schedlab("tune km_kn_mn -o no/such/folder.yaml").refusal("cannot write");
}

#[test]
fn the_input_is_never_replaced_by_another_form() {
    let scratch = Scratch::with("tests/fixtures/safety/fenced.ll");
    scratch.expect(2, &[(&format!("schedlab {GEMM} -o k.yaml; schedlab tune k.yaml -o ./k.yaml"), "would replace")]);
    scratch.expect_same(&["cat k.yaml", &format!("schedlab {GEMM}")]);
}

const FENCED: &str = include_str!("../fixtures/safety/fenced.ll");
const COUNTED: &str = include_str!("../fixtures/safety/counted.ll");
const BARRIER: &str = "  call void @llvm.amdgcn.sched.barrier(i32 0)\n";

/// The report on the only function, and the tuned IR.
fn tuned(ir: &str, budget: &str) -> (Value, String) {
    let ran = schedlab_with(&["tune", "-", "--waves", "1", "--budget", budget, "--emit", "ir", "--format", "json"], ir);
    let report: Value = serde_json::from_str(&ran.errors).unwrap_or_else(|_| panic!("{ran:?}"));
    (report["functions"][0].clone(), ran.success())
}

fn cycles_of(ir: &str) -> f64 {
    let report = schedlab_with(&["run", "-", "--format", "json"], ir).success();
    cycles(&serde_json::from_str::<Value>(&report).unwrap()["functions"][0])
}

/// The hot loop's instructions in llc's assembly, one mnemonic each.
fn loop_mnemonics(ir: &str) -> Vec<String> {
    let mut llc = assert_cmd::Command::new("llc-22");
    let assembly = String::from_utf8(llc.arg("-O3").write_stdin(ir).output().unwrap().stdout).unwrap();
    let lines = assembly.lines().skip_while(|line| !line.contains("Loop Header"));
    let lines = lines.take_while(|line| !line.contains("s_cbranch"));
    lines.filter_map(|line| line.split_whitespace().next()).map(str::to_owned).collect()
}

fn comes_first(ir: &str, first: &str, second: &str) -> bool {
    let mnemonics = loop_mnemonics(ir);
    let position = |prefix| mnemonics.iter().position(|mnemonic| mnemonic.starts_with(prefix)).unwrap();
    position(first) < position(second)
}

#[test]
fn an_mfma_stays_below_the_hand_written_wait_for_its_operand() {
    if !has_llvm() {
        return;
    }
    let unfenced = FENCED.replace(BARRIER, "");
    assert!(comes_first(&unfenced, "v_mfma", "s_waitcnt"));
    let (_, ir) = tuned(FENCED, "5");
    assert!(comes_first(&ir, "s_waitcnt", "v_mfma"), "{ir}");
    let warned = schedlab_with(&["tune", "-", "--budget", "0"], &unfenced);
    assert!(warned.code == 0 && warned.errors.contains("unsafe as written"), "{warned:?}");
}

#[test]
fn a_transfer_stays_among_the_accesses_that_a_hand_written_wait_covers() {
    if !has_llvm() {
        return;
    }
    let unfenced = COUNTED.replace(BARRIER, "");
    assert!(comes_first(&unfenced, "buffer_load", "global_load_lds") && cycles_of(&unfenced) < cycles_of(COUNTED));
    let (_, ir) = tuned(COUNTED, "2");
    assert!(comes_first(&ir, "global_load_lds", "buffer_load"), "{ir}");
    let report = schedlab_with(&["tune", "-", "--waves", "1", "--budget", "2"], COUNTED).success();
    assert!(report.contains("have changed their order"), "a finalist should have been refused: {report}");
}

#[test]
fn a_needless_barrier_goes_only_where_the_checks_cover_the_loop() {
    if !has_llvm() {
        return;
    }
    let barriers_left = |statement: &str| {
        let ir = include_str!("../fixtures/safety/serial.ll").replace("s_nop 0", statement);
        tuned(&ir, "1").1.matches(BARRIER).count()
    };
    assert_eq!(["s_nop 0", "s_setprio 1", "v_mov_b32 v20, 0"].map(barriers_left), [0, 1, 1]);
}

/// A folder with an `./llc` that first runs a command on its `$ir`.
#[cfg(unix)]
fn with_llc_that(command: &str) -> Scratch {
    let scratch = Scratch::with("tests/fixtures/safety/fenced.ll");
    let version = r#"[ "$1" = --version ] && exec llc-22 --version"#;
    scratch.write("llc", &["#!/bin/bash", version, "ir=$(cat)", command, r#"exec llc-22 "$@" <<<"$ir""#].join("\n"));
    scratch.output("chmod +x llc");
    scratch
}

#[cfg(unix)]
#[test]
fn a_compiler_that_fails_on_finalists_is_heard() {
    if !has_llvm() {
        return;
    }
    let scratch = with_llc_that(r#"grep -qPz "$REFUSED" <<<"$ir" && { echo "error: no groups here" >&2; exit 1; }"#);
    scratch.expect(0, &[(&format!("schedlab {GEMM} --format llvm-ir -o k.ll"), "")]);
    let tune = |refused: &str| format!("REFUSED='{refused}' schedlab tune k.ll --budget 1 --compiler ./llc");
    let groups = r"group.barrier\(i32 [1-9]";
    scratch.expect(0, &[(&tune(groups), "did not compile…no groups here…the best of the rest")]);
    // A finalist may also be an `iglp_opt` at the end of the block.
    scratch.expect(2, &[(&tune(&format!(r"{groups}|iglp.opt.*\n *br ")), "no finalist for…no groups here")]);
}

#[test]
fn a_large_loop_has_only_its_promising_strategies_compiled() {
    if !has_llvm() {
        return;
    }
    let (report, ir) = tuned(&schedlab(&format!("{GEMM} --unroll 10 --format llvm-ir")).success(), "0");
    let (skipped, compiled): (Vec<&Value>, Vec<&Value>) =
        report["stock"].as_array().unwrap().iter().partition(|choice| choice["was_skipped"] == true);
    let [skipped] = skipped[..] else { panic!("{report}") };
    assert_eq!((&skipped["name"], &skipped["admitted"]), (&"iglp_opt(1)".into(), &false.into()));
    assert_eq!(report["compiles"], compiled.len());
    assert_eq!(cycles_of(&ir), cycles(&report["after"]));
    // The compiler agrees that nothing was lost.
    assert!(cycles_of(&ir.replace("iglp.opt(i32 0)", "iglp.opt(i32 1)")) > 1.1 * cycles(&report["after"]));
}

#[cfg(unix)]
#[test]
fn only_the_winner_is_compiled_with_the_other_kernels() {
    if !has_llvm() {
        return;
    }
    let kernel = |name: &str, shape: &str| format!("{{name: {name}, gemm: {{layout: mk_nk_mn, tile: {shape}}}}}");
    let shapes = [("first", "256x128"), ("chosen", "128x64"), ("carrier", "128x64, iglp: 1"), ("last", "256x128")];
    let kernels = shapes.map(|(name, shape)| kernel(name, shape)).join(", ");
    let scratch = with_llc_that(
        r#"[ "$(grep -c "call.*iglp" <<<"$ir")" = 2 ] && sed -n 's/.*@\(\w*\)(.*{ ret void }/\1/p' <<<"$ir" | xargs >>emptied"#,
    );
    scratch.write("k.yaml", &format!("version: 1\nfunctions: [{kernels}]"));
    scratch.output("schedlab gen from k.yaml --format llvm-ir -o k.ll");
    let function = |command: &str| {
        let report = scratch.output(&format!("schedlab {command} --function chosen --waves 1 --format json"));
        serde_json::from_str::<Value>(&report).unwrap()["functions"][0].clone()
    };
    let tuned = function("tune k.ll --budget 0 --compiler ./llc -o tuned.ll");
    assert_eq!(cycles(&function("run tuned.ll")), cycles(&tuned["after"]));
    assert_eq!(scratch.output("sort emptied"), "\n".to_owned() + &"first last\n".repeat(6));
    assert_eq!(scratch.output("diff k.ll tuned.ll | grep -c '^<' || true"), "0\n");

    // The compiler drops a function that no kernel calls any more.
    let callee = "define internal void @callee() noinline {\n  fence seq_cst\n  ret void\n}\n";
    let caller = "define amdgpu_kernel void @caller() {\n  call void @callee()\n  ret void\n}\n";
    scratch.write("calls.ll", &(scratch.output("cat k.ll") + callee + caller));
    scratch.expect(0, &[("schedlab tune calls.ll --budget 0 --function callee", "stays as written")]);
}

#[test]
fn an_attribute_that_gains_nothing_is_not_advised() {
    if !has_llvm() {
        return;
    }
    let ir = schedlab("gen gemm --layout km_kn_mn --tile 128x64 --format llvm-ir").success();
    let arguments = Vec::from_iter("tune - --budget 2 --also attributes --lds-bytes 20000 --format json".split(' '));
    let report: Value = serde_json::from_str(&schedlab_with(&arguments, &ir).success()).unwrap();
    let tuned = &report["functions"][0];
    let waves = &tuned["attribute_choices"][0];
    assert!(waves["name"].as_str().unwrap().contains("waves-per-eu"), "{waves}");
    assert_eq!(cycles(&waves["figures"]), cycles(&tuned["before"]));
    assert_eq!((&tuned["winner"], &tuned["attributes"]), (&"search".into(), &Value::Array(Vec::new())));
}

#[test]
fn each_version_is_judged_at_the_occupancy_that_its_launch_leaves_it() {
    let waves = |flags: &str| json(&format!("tune km_kn_mn --budget 0 {flags}"))["functions"][0]["waves"].clone();
    assert_eq!(["", "--lds-bytes 16384", "--waves 3"].map(waves), [2, 1, 3]);
}

#[test]
fn a_kernel_with_nothing_to_order_takes_no_compile() {
    if has_llvm() {
        let empty = "define amdgpu_kernel void @empty() {\n  ret void\n}\n";
        let ran = schedlab_with(&["tune", "-", "--target", "gfx942", "--format", "json"], empty).success();
        let function = &serde_json::from_str::<Value>(&ran).unwrap()["functions"][0];
        assert!(function["compiles"] == 0 && function["winner"] == "input", "{function}");
    }
}
