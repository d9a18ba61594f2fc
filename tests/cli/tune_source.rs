//! `schedlab tune` on source: places, patches, several loops and attributes.

use serde_json::Value;

use crate::scratch::Scratch;
use crate::support::{has_llvm, has_program};

const HIP: &str = "--cflag=-nogpuinc --cflag=-nogpulib --target gfx942";

fn scratch() -> Option<Scratch> {
    (has_llvm() && has_program("clang-22"))
        .then(|| Scratch::with("tests/fixtures/tune/* corpus/reports/agpr_rescale.ll"))
}

/// The first function of a report.
fn function(scratch: &Scratch, command: &str) -> Value {
    let report: Value = serde_json::from_str(&scratch.output(&format!("schedlab {command} --format json"))).unwrap();
    report["functions"][0].clone()
}

fn cycles(figures: &Value) -> f64 {
    figures["cycles"].as_f64().unwrap()
}

#[test]
fn lines_name_the_place_to_paste_at_and_the_old_lines() {
    let Some(scratch) = scratch() else { return };
    let lines = scratch.output(&format!("schedlab tune serial.hip {HIP} --budget 2 --waves 1 --emit hip"));
    assert!(lines.contains("// Delete the old directives at ./step.h:14 and serial.hip:9-10."), "{lines}");
    assert!(lines.contains("// The source was compiled with all these edits."), "{lines}");
    assert!(lines.contains("at the end of the loop's body, which closes at serial.hip:11."), "{lines}");
}

#[test]
fn a_patch_gives_the_cycles_that_it_is_confirmed_with() {
    let Some(scratch) = scratch() else { return };
    // As Windows saves it, in a folder with a blank.
    scratch.output("mkdir 'a b'; sed 's/$/\\r/' serial.hip > 'a b/k.hip'; mv step.h 'a b'");
    let tuned = function(&scratch, &format!("tune 'a b/k.hip' {HIP} --budget 2 --waves 1 -o k.patch"));
    let patched = tuned["patched_cycles"].as_f64().unwrap();
    assert!(patched < cycles(&tuned["before"]), "{tuned}");
    scratch.output("git apply k.patch");
    assert_eq!(cycles(&function(&scratch, &format!("run 'a b/k.hip' {HIP} --verify"))), patched);
    assert_eq!(scratch.output("grep -vc $'\\r$' 'a b/k.hip' || true"), "0\n");
}

#[test]
fn a_directive_in_a_macro_gets_no_patch() {
    let Some(scratch) = scratch() else { return };
    let command =
        format!("echo old > k.patch; schedlab tune serial.hip {HIP} --cflag=-DMACRO --budget 2 --waves 1 -o k.patch");
    scratch.expect(2, &[(&command, "no patch is written…step.h:12…macro")]);
    assert_eq!(scratch.output("cat k.patch"), "old\n");
}

#[test]
fn a_barrier_that_hand_written_code_shares_is_kept() {
    let Some(scratch) = scratch() else { return };
    let command = format!("schedlab tune shared.hip {HIP} --function plain --budget 1 --waves 1 --emit hip");
    let alone = scratch.output(&command);
    assert!(alone.contains("Delete the old directives at shared.hip:3"), "{alone}");
    let shared = scratch.output(&format!("{command} --cflag=-DROUNDING"));
    assert!(!shared.contains("shared.hip:3"), "{shared}");
}

#[test]
fn an_edit_that_slows_another_instance_of_a_template_is_refused() {
    let Some(scratch) = scratch() else { return };
    let command = format!("schedlab tune instances.hip {HIP} --function 'k<3>' --budget 1");
    scratch.expect(2, &[(&format!("{command} -o k.patch"), "no patch is written…k<8>")]);
    let lines = scratch.output(&format!("{command} --emit hip"));
    assert!(lines.contains("No lines are given") && !lines.contains("__builtin"), "{lines}");
}

#[test]
fn an_edit_that_changes_the_unrolling_is_refused() {
    let Some(scratch) = scratch() else { return };
    let command = format!("schedlab tune unrolled-by-itself.hip {HIP} --budget 2 --waves 1 -o k.patch");
    scratch.expect(2, &[(&command, "no patch is written…#pragma unroll N")]);
}

#[test]
fn a_patch_reaches_a_do_loop_and_a_header_in_another_folder() {
    let Some(scratch) = scratch() else { return };
    scratch.output("mkdir app; sed 's|step.h|../step.h|' do-loop.hip > app/k.hip");
    let command = format!("cd app; schedlab tune k.hip {HIP} --budget 1 --waves 1 -o ../k.patch");
    scratch.expect(0, &[(&command, "outside the working folder")]);
    let before = cycles(&function(&scratch, &format!("run app/k.hip {HIP}")));
    scratch.output("git apply k.patch");
    assert!(cycles(&function(&scratch, &format!("run app/k.hip {HIP}"))) < before);
}

#[test]
fn the_result_never_replaces_a_header() {
    let Some(scratch) = scratch() else { return };
    scratch.expect(2, &[(&format!("schedlab tune serial.hip {HIP} --budget 0 -o step.h"), "would replace…step.h")]);
}

#[test]
fn the_copies_of_an_unrolled_body_have_one_place() {
    let Some(scratch) = scratch() else { return };
    let flags = format!("{HIP} --cflag=-DUNROLL=3 --budget 2 --waves 1");
    let tuned = function(&scratch, &format!("tune serial.hip {flags} -o k.patch"));
    let [place] = &tuned["directives"].as_array().unwrap()[..] else { panic!("{tuned}") };
    assert_eq!(place["source"]["line"], 11);
    assert!(tuned["patched_cycles"].as_f64().unwrap() < cycles(&tuned["before"]), "{tuned}");
}

#[test]
fn every_loop_that_matters_is_tuned() {
    let Some(scratch) = scratch() else { return };
    let tuned = function(&scratch, &format!("tune two-loops.hip {HIP} --budget 1 --waves 1 -o tuned.ll"));
    let [other] = &tuned["other_loops"].as_array().unwrap()[..] else { panic!("{tuned}") };
    for tuning in [&tuned, other] {
        let name = tuning["loop_name"].as_str().unwrap();
        assert!(cycles(&tuning["after"]) < cycles(&tuning["before"]), "{tuning}");
        assert_eq!(cycles(&function(&scratch, &format!("run tuned.ll --loop {name}"))), cycles(&tuning["after"]));
    }
    let one = function(&scratch, &format!("tune two-loops.hip {HIP} --budget 0 --loop 1"));
    assert_eq!(one["other_loops"], Value::Array(Vec::new()));
}

#[test]
fn attributes_are_searched_only_when_asked_for() {
    let Some(scratch) = scratch() else { return };
    assert_eq!(function(&scratch, "tune agpr_rescale.ll --budget 0")["attributes"], Value::Array(Vec::new()));
    let tuned = function(&scratch, "tune agpr_rescale.ll --budget 0 --also attributes -o tuned.ll");
    assert_eq!(tuned["attributes"][0]["key"], "amdgpu-agpr-alloc");
    assert!(cycles(&tuned["after"]) < 0.7 * cycles(&tuned["before"]), "{tuned}");
    assert_eq!(cycles(&function(&scratch, "run tuned.ll")["at_occupancy"]), cycles(&tuned["after"]));
}
