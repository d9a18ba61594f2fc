//! Advice for kernels whose correctness rests on what the compiler cannot see.

use serde_json::Value;

use crate::scratch::Scratch;
use crate::support::{has_llvm, has_program};

const HIP: &str = "--cflag=-nogpuinc --cflag=-nogpulib --target";

fn scratch() -> Option<Scratch> {
    (has_llvm() && has_program("clang-22")).then(|| Scratch::with("tests/fixtures/hand-written/*"))
}

fn json(scratch: &Scratch, command: &str) -> Value {
    serde_json::from_str(&scratch.output(&format!("schedlab {command} {HIP} gfx942 --format json"))).unwrap()
}

#[test]
fn alike_stores_keep_their_order_under_a_counted_wait() {
    let Some(scratch) = scratch() else { return };
    let report = json(&scratch, "tune counted-stores.hip --budget 3 --waves 1 -o tuned.ll");
    assert!(report["functions"][0]["unsafe_finalists"].to_string().contains("changed their order"), "{report}");
    let listing = &json(&scratch, "run tuned.ll --listing --verify")["functions"][0]["listing"];
    let stores = listing.as_array().unwrap().iter().filter(|row| row["text"].as_str().unwrap().starts_with("ds_write"));
    assert_eq!(Vec::from_iter(stores.map(|row| row["source"]["line"].clone())), [9, 13]);
}

#[test]
fn lines_for_the_source_say_where_they_differ_from_the_ir_that_was_tried() {
    let Some(scratch) = scratch() else { return };
    let unrolled = scratch.output(&format!("schedlab tune unrolled.hip {HIP} gfx942 --budget 3 --waves 1"));
    assert!(unrolled.contains("unrolled the loop 4 times"), "{unrolled}");
    let shared =
        scratch.output(&format!("schedlab tune shared-barrier.hip {HIP} gfx942 --budget 3 --waves 1 --emit hip"));
    assert!(!shared.contains("shared-barrier.hip:6") && shared.contains("keep"), "{shared}");
}

#[test]
fn compare_gives_no_rank_to_a_row_that_drops_a_needed_barrier() {
    let Some(scratch) = scratch() else { return };
    for name in ["rounding-mode", "counted-stores"] {
        let table = json(&scratch, &format!("compare {name}.hip --strategy 0"));
        let [first, rest @ ..] = &table["rankings"][0]["rows"].as_array().unwrap()[..] else { panic!("{table}") };
        assert_eq!(table["contenders"][first["contender"].as_u64().unwrap() as usize]["label"], "as written");
        assert!(rest.iter().all(|row| row["rank"].is_null() && row["figures"]["why_unsafe"].is_string()), "{name}");
    }
}

#[test]
fn the_safety_check_accepts_correct_idioms_and_nothing_that_it_cannot_read() {
    let Some(scratch) = scratch() else { return };
    let load = |wait: &str| format!("schedlab run predicated-load.hip {HIP} gfx942 '--cflag=-DWAIT=\"{wait}\"'");
    scratch.expect(
        0,
        &[
            (&format!("schedlab run halves.hip {HIP} gfx1100 --verify --listing"), "d16_hi…accepts"),
            (&(load("s_waitcnt vmcnt(0)") + " --verify"), "accepts"),
            (&load("s_waitcnt vmcnt(1)"), "is unsafe…before a wait on vmcnt"),
            (&load("s_waitcnt vmcnt(0)\\n v_mov_b32 v1, v2, v3"), "<inline asm>…invalid operand"),
        ],
    );
    scratch.expect(2, &[(&(load("s_waitcnt vmcount(0)") + " --verify"), "cannot be checked")]);
}

#[test]
fn a_loop_of_two_trips_is_counted() {
    let Some(scratch) = scratch() else { return };
    let report = json(&scratch, "run two-trips.hip");
    let loops = &report["functions"][0]["loops"];
    assert!(loops[0]["trips"].to_string().contains('2') && loops[1]["chosen"] == "frequency", "{loops}");
}

#[test]
fn a_saved_run_of_source_resumes_from_another_path() {
    let Some(scratch) = scratch() else { return };
    let run = format!("schedlab run {HIP} gfx942");
    scratch.output(&format!("{run} halves.hip --stop-after pre-ra --save s.json; mkdir d; cp halves.hip common.h d"));
    scratch.expect_same(&[&format!("{run} d/halves.hip"), &format!("{run} d/halves.hip --resume s.json")]);
}
