//! `reentry`, its reproducers, and saved runs.

use serde_json::{Value, json};

use crate::scratch::Scratch;
use crate::support::has_llvm;

/// Runs a file's RUN lines as lit would, all but the last, which must then find a difference.
const LIT: &str = r#"lit() {
  sed -n 's/^[;#] RUN: //p' "$1" | sed "s/%s/$1/g; s/%t/out/g; s/llc /llc-22 /g" > lines
  test "$(wc -l < lines)" = 3; bash -e -o pipefail <(sed '$d' lines); test -s out.right; test -s out.stale
  bash <(tail -1 lines) > /dev/null || test $? = 1 && ! cmp -s out.right out.stale
}"#;

fn scratch() -> Scratch {
    Scratch::with("tests/fixtures/version-1/saved.mir tests/fixtures/version-1/saved.json")
}

fn report(scratch: &Scratch, arguments: &str) -> Value {
    serde_json::from_str(&scratch.output(&format!("schedlab {arguments} --format json"))).unwrap()
}

#[test]
fn a_kernel_affects_its_own_copy_and_check_says_so() {
    let (scratch, twice) = (scratch(), "reentry reentry/lost-on-resume reentry/lost-on-resume");
    let found = report(&scratch, &format!("{twice} --orders"));
    assert_eq!(found["affected"], json!(["resumed_2"]));
    assert_eq!(found["orders"]["tried"][1]["affected"], json!(["resumed"]));
    for (flags, code) in
        [(twice, 1), (&format!("{twice} --reuse cached --orders"), 0), ("reentry reentry/lost-on-resume", 0)]
    {
        assert_eq!(scratch.run(&format!("schedlab {flags} --check")).code, Some(code), "{flags}");
    }
}

#[test]
fn a_search_ends_on_a_workload_that_fails_again() {
    let scratch = scratch();
    let found = report(&scratch, "reentry --search --kind two-regions --reproducer found.yaml");
    assert_eq!(found["search"]["found"].as_u64().unwrap() + 1, found["search"]["tried"]);
    assert_eq!(report(&scratch, "reentry found.yaml --kind two-regions")["findings"], found["findings"]);
    scratch.expect(0, &[("schedlab reentry --search --reuse cached --budget 2 --check", "None of 2 workloads")]);
}

#[test]
fn the_run_lines_of_each_kind_fail_on_llc() {
    for kind in ["leaked-counts", "stale-after-allocation", "two-regions", "reentry", "lost-on-resume"] {
        if has_llvm() {
            scratch().output(&format!(
                "{LIT}; schedlab reentry reentry/{kind} --kind {kind} --reproducer bug.ll; lit bug.ll"
            ));
        }
    }
}

#[test]
fn shrunk_ir_and_mir_still_fail_on_llc() {
    if !has_llvm() {
        return;
    }
    let scratch = scratch();
    scratch.output("schedlab gen from reentry/two-regions --format llvm-ir -o big.ll");
    scratch.output("llc-22 -O3 -stop-before=machine-scheduler big.ll -o big.mir");
    for form in ["ll", "mir"] {
        let found = report(&scratch, &format!("reentry big.{form} --llc --shrink --budget 40 --reproducer bug.{form}"));
        let size = |when: &str| found["reproducer"][when]["instructions"].as_u64().unwrap();
        assert!(size("after") < size("before"), "{form}");
        scratch.output(&format!("{LIT}; lit bug.{form}"));
    }
}

#[test]
fn misuse_is_named() {
    scratch().expect(
        2,
        &[
            ("schedlab reentry attention -o bug.ll", "--reproducer bug.ll"),
            ("schedlab reentry attention --llc llc-22", "--llc=llc-22"),
            ("schedlab reentry attention --llc --strategy 1", "as it is written"),
            ("schedlab reentry reentry/two-regions --reproducer bug.mir", "ending `.yaml`"),
            ("schedlab reentry saved.mir reentry/two-regions -t gfx942 --shrink", "one module"),
            ("schedlab run attention --stop-after pre-ra", "--save"),
        ],
    );
}

#[test]
fn a_resumed_run_prints_the_same_bytes() {
    for format in ["text", "json"] {
        let run = "schedlab run reentry/leaked-counts --reuse static";
        let [early, late] = ["pre-ra", "post-ra"].map(|phase| {
            format!("{run} --stop-after {phase} --save state.json; {run} --resume state.json --format {format}")
        });
        scratch().expect_same(&[&format!("{run} --format {format}"), &early, &late]);
    }
}

#[test]
fn a_file_of_version_1_still_gives_its_counts() {
    let found = report(&scratch(), "run saved.mir -t gfx942 --resume saved.json --verify");
    let is_late = |tally: &&Value| tally["analysis"] == "iglp-single-wave-gemm" && tally["phase"] == "post-ra";
    assert_eq!(found["reuse"].as_array().unwrap().iter().find(is_late).unwrap()["reused"], 1);
}

#[test]
fn a_file_from_another_run_is_refused() {
    let resume = |rest: &str| format!("schedlab run {rest} --resume saved.json");
    scratch().expect(
        2,
        &[
            (&resume("saved.mir -t gfx90a"), "`gfx942`, not `gfx90a`"),
            (&resume("saved.mir -t gfx942 --set description=other"), "target `gfx942` has changed"),
            (&resume("attention"), "`saved.mir`, not `attention`"),
            (&resume("saved.mir -t gfx942 --reuse none"), "--reuse cached"),
            (&resume("saved.mir -t gfx942 --strategy 0"), "`as written`, not"),
            (&resume("saved.mir -t gfx942 --trace"), "no graphs"),
            ("schedlab run attention --resume saved.mir", "was not written by"),
            (&format!("sed s/512/256/ saved.mir | {}", resume("- -t gfx942")), "not `<stdin>`"),
        ],
    );
}
