//! `analyze`, and what each analysis does to a schedule.

use serde_json::{Value, json};

use crate::support::{json as report, schedlab, schedlab_with};

/// One function of an example, with an analysis and without it.
fn with_and_without(example: &str, analysis: &str, function: &str) -> [Value; 2] {
    [String::new(), format!(" --without {analysis}")].map(|flag| {
        let report = report(&format!("run analyses/{example} --verify{flag}"));
        report["functions"].as_array().unwrap().iter().find(|found| found["name"] == function).unwrap().clone()
    })
}

/// The final order, as class letters.
fn order(function: &Value) -> &str {
    function["phases"].as_array().unwrap().last().unwrap()["order"].as_str().unwrap()
}

fn figure(function: &Value, name: &str) -> f64 {
    function["estimate"][name].as_f64().unwrap()
}

#[test]
fn analyze_counts_eight_differences() {
    let report = report("analyze analyses/strength-reduction");
    assert_eq!((&report["target"], &report["variants"]["strength-reduction"]), (&json!("sm_80"), &json!("scan")));
    assert_eq!(report["counters"]["candidate-basis-differences"], 8);
    assert!(schedlab("analyze analyses/strength-reduction").success().contains("candidate2 = candidate1 + delta2"));
}

#[test]
fn inlining_joins_the_regions_around_a_call() {
    let [with, without] = with_and_without("inlining", "inlining", "hot");
    // A call and a return are both `j`.
    assert_eq!([&with, &without].map(|function| order(function).matches('j').count()), [1, 2]);
    assert_eq!([&with, &without].map(|function| function["phases"][0]["attempts"].as_u64().unwrap()), [1, 2]);
    let [with, without] = with_and_without("inlining", "inlining", "cold");
    assert_eq!(with, without);
}

#[test]
fn interference_folds_one_load_and_lets_another_pass_a_store() {
    let [with, without] = with_and_without("interference", "interference", "first");
    assert_eq!([&with, &without].map(|function| order(function).matches('R').count()), [1, 2]);
    let passes = |function| order(function).find('R') < order(function).rfind('W');
    assert_eq!((passes(&with), passes(&without)), (true, false));
    assert!(figure(&with, "cycles") < figure(&without, "cycles"));
}

#[test]
fn dependence_lets_a_store_pass_one_that_waits() {
    let stores_early = |function: Value| order(&function).find('S') < order(&function).find('w');
    assert_eq!(with_and_without("delinearization", "dependence", "columns").map(stores_early), [true, false]);
}

#[test]
fn a_carried_distance_raises_the_recurrence_bound() {
    for target in ["gfx942", "z16", "sm_80"] {
        let [with, without] = with_and_without(&format!("recurrence --target {target}"), "dependence", "rows");
        assert!(figure(&with, "recurrence_bound") > figure(&without, "recurrence_bound"), "{target}");
        assert!(figure(&with, "recurrence_bound") <= figure(&with, "cycles"), "{target}");
    }
}

#[test]
fn strength_reduction_shortens_the_schedule() {
    let [with, without] = with_and_without("strength-reduction", "strength-reduction", "chain");
    assert!(figure(&with, "instructions") < figure(&without, "instructions"));
}

#[test]
fn a_stale_reuse_is_reported() {
    let stale = "analyses/delinearization-stale --variant instruction-cache";
    let analyzed = report(&format!("analyze {stale}"));
    assert_eq!(analyzed["stale"][0]["used"], json!({"kind": "independent"}));
    assert_eq!(analyzed["reuse"][0]["stale"], 2);
    assert_eq!(schedlab(&format!("analyze {stale} --check")).code, 1);
    assert_eq!(schedlab("analyze analyses/delinearization-stale --variant sized-cache --check").code, 0);
    assert!(report(&format!("run {stale}"))["warnings"][0].as_str().unwrap().contains("stale reuse"));
}

#[test]
fn bad_choices_are_named() {
    for (flags, message) in [
        ("--variant indexd", "`indexed`"),
        ("--without inline", "`inlining`"),
        ("--variant scan,indexed", "another variant"),
        ("--variant scan --without strength-reduction", "switched off"),
    ] {
        schedlab(&format!("analyze analyses/inlining {flags}")).refusal(message);
    }
}

#[test]
fn a_generated_module_can_be_piped_in() {
    let module = schedlab("gen large strength-reduction --size 50").success();
    let differences = ["scan", "filtered", "indexed"].map(|variant| {
        let ran = schedlab_with(&["analyze", "-", "--format", "json", "--variant", variant], &module);
        let report: Value = serde_json::from_str(&ran.success()).unwrap();
        report["counters"]["candidate-basis-differences"].as_u64().unwrap()
    });
    assert_eq!(differences, [2498, 746, 286]);
}
