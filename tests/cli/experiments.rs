//! `compare` and `bench`.

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;

use crate::support::{Ran, schedlab_with};

const SMALL: &str = "version: 1\nfunctions:\n  - {name: small, random: {size: 14, iglp: 0}}\n";

fn on_small(arguments: &str) -> Ran {
    schedlab_with(&arguments.split(' ').collect::<Vec<_>>(), SMALL)
}

#[test]
fn compare_always_has_the_reference_and_the_input_as_written() {
    let text = on_small("compare - --strategy 3 --optimal").success();
    let line = |label: &str| text.lines().find(|line| line.contains(label)).unwrap();
    assert!(line("no directives").contains("reference"));
    assert!(line("as written").contains('%') && line("iglp_opt(3)").contains('%'));
    assert!(line("instructions:").contains("proven"));
}

#[test]
fn a_sweep_gives_the_same_bytes_on_one_thread_and_on_many() {
    let arguments = "compare - --target gfx942,sm_80 --strategy 3 --sweep seed=1..3 --sweep width=2,4 --format csv";
    let [one, many] = ["1", "5"].map(|threads| {
        let mut command = cargo_bin_cmd!("schedlab");
        let ran = command.args(arguments.split(' ')).env("RAYON_NUM_THREADS", threads).write_stdin(SMALL).unwrap();
        String::from_utf8(ran.stdout).unwrap()
    });
    assert_eq!(one, many);
    assert!(one.starts_with("function,seed,width,rank,target,strategy,"));
    assert_eq!(one.lines().count(), 1 + 3 * 2 * 2 * 3);
}

#[test]
fn a_pipeline_stays_text_in_a_spreadsheet() {
    let csv = on_small("compare - --pipeline 2*(valu:1) --format csv").success();
    assert!(csv.contains(",gfx942,'2*(valu:1),greedy,"), "{csv}");
}

#[test]
fn faulty_requests_name_their_cause() {
    for (arguments, cause) in [
        ("compare - --target gfx942,gfx905", "nearest target"),
        ("compare - --strategy ck-gem", "`ck-gemm`"),
        ("compare - --function smell", "`small`"),
        ("compare - --sweep size=1..2000", "at most 1000 points"),
        ("compare - --sweep hardware.taken_brunch=1", "`taken_branch`"),
        ("bench - --variant indexd", "`indexed`"),
        ("bench - --runs 1", "--runs"),
    ] {
        on_small(arguments).refusal(cause);
    }
}

#[test]
fn bench_reports_every_part_of_every_policy() {
    let command = "bench - --runs 3 --warm-up 1 --sample-ms 0 --format";
    let report: Value = serde_json::from_str(&on_small(&format!("{command} json")).success()).unwrap();
    let contenders = report["cases"][0]["contenders"].as_array().unwrap();
    assert_eq!(Vec::from_iter(contenders.iter().map(|it| &it["name"])), ["static", "none", "cached"]);
    for (position, contender) in contenders.iter().enumerate() {
        let total = &contender["timings"][2];
        assert_eq!((total["part"].as_str(), total["samples"].as_array().map(Vec::len)), (Some("total"), Some(3)));
        assert_eq!(total["percent"].is_number(), position > 0);
        assert_eq!(contender["counts"]["post-RA entries"], 1);
    }
    assert_eq!(on_small(&format!("{command} csv")).success().lines().count(), 1 + 3 * 3);
    assert!(on_small(&format!("{command} markdown")).success().contains("`static`.\n\n| workload "));
}

#[test]
fn a_variant_is_counted_against_llvms() {
    let text = on_small("bench analyses/strength-reduction --variant indexed --counts-only").success();
    assert!(text.contains("  scan  indexed\n"), "{text}");
}
