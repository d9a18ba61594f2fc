use serde_json::{Value, json};

use crate::support::{Ran, clang_23, has_llvm, schedlab_with, triton_python};

/// The exit code, the output and the complaints of `schedlab targets`.
fn targets(arguments: &[&str], input: &str) -> (i32, String, String) {
    let Ran { code, output, errors } = schedlab_with(&[&["targets"], arguments].concat(), input);
    (code, output, errors)
}

#[test]
fn every_listed_target_shows_its_sources() {
    let (_, list, _) = targets(&["list"], "");
    assert_eq!(list.lines().count(), 18);
    for name in list.lines().filter_map(|line| line.split(' ').next()) {
        let (code, shown, _) = targets(&["show", name], "");
        assert!(code == 0 && shown.starts_with(name) && shown.matches("  source ").count() == 2, "{shown}");
    }
}

#[test]
fn a_target_shown_as_yaml_is_a_whole_target_file() {
    for name in ["gfx950", "gfx1201", "z16", "sm_90"] {
        let (_, file, _) = targets(&["show", name, "--format", "yaml"], "");
        assert_eq!(targets(&["show", "-", "--format", "yaml"], &file), (0, file, String::new()));
    }
}

#[test]
fn an_override_reaches_the_opcode() {
    let set = "compiler.timings.lds.latency=16";
    let (_, shown, _) = targets(&["show", "gfx942", "--set", set, "--format", "json", "--opcode", "DS_READ_B32"], "");
    let shown: Value = serde_json::from_str(&shown).unwrap();
    assert_eq!(shown["DS_READ_B32"]["compiler"]["latencies"], json!([16]));
}

#[test]
fn a_fault_exits_2_with_its_line_and_the_nearest_name() {
    let (code, out, error) = targets(&["check", "-"], "\u{feff}extends: gfx942\r\ncompiler:\r\n  bufer: 2\r\n");
    assert!(code == 2 && out.is_empty() && error.contains("<stdin>:3:") && error.contains("`buffer`"), "{error}");
}

#[test]
fn relatives_agree_with_llc() {
    if has_llvm() {
        let (code, shown, _) = targets(&["check", "gfx1150", "gfx1250", "z17", "--compiler", "llc-22"], "");
        assert!(code == 0 && shown.contains("holds    occupancy") && shown.contains("z17 agrees with llc"), "{shown}");
    }
}

#[test]
fn gfx1250_agrees_with_later_releases() {
    for compiler in [clang_23(), triton_python()].into_iter().flatten() {
        let (code, shown, _) = targets(&["check", "gfx1250", "--compiler", &compiler], "");
        assert!(code == 0 && shown.contains("gfx1250 agrees with"), "{shown}");
    }
}

#[test]
fn a_renamed_target_does_not_agree_with_llc() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("renamed.yaml").display().to_string();
    for (file, expected) in [
        ("{extends: gfx1100, name: gfx1150}", "differs  occupancy, with 65 vector registers"),
        ("{extends: z16, name: z17}", "fails    arithmetic: --strict refuses"),
        ("{extends: z17, name: z16}", "differs  arithmetic"),
    ] {
        std::fs::write(&path, file).unwrap();
        if has_llvm() {
            let (code, shown, _) = targets(&["check", &path, "--compiler", "llc-22"], "");
            assert!(code == 1 && shown.contains(expected) && shown.contains("does not agree"), "{shown}");
        }
    }
}

#[test]
fn a_check_that_cannot_be_made_exits_2() {
    for (arguments, expected) in [
        (&["gfx942", "--compiler", "no-such-llc"][..], "no-such-llc"),
        (&["sm_80", "--compiler", "llc-22"], "PTX"),
        (&["-", "--compiler", "llc-22"], "put it in a file"),
        (&["--compiler", "llc-22"], "TARGETS"),
    ] {
        let (code, _, error) = targets(&[&["check"], arguments].concat(), "");
        assert!(code == 2 && error.contains(expected), "{error}");
    }
}

#[test]
fn the_example_in_the_manual_is_a_valid_target() {
    let example = include_str!("../../docs/targets.md").split("```").find_map(|block| block.strip_prefix("yaml"));
    let (code, shown, _) = targets(&["show", "-", "--opcode", "V_FROB_F32_e64"], example.unwrap());
    assert!(code == 0 && shown.contains("class: trans"), "{shown}");
}

#[test]
fn the_schema_knows_every_key_and_requires_none() {
    let schema: Value = serde_json::from_str(&crate::support::schedlab("schema target").success()).unwrap();
    let file: Value = serde_json::from_str(&targets(&["show", "gfx950", "--format", "json"], "").1).unwrap();
    for key in file.as_object().unwrap().keys().map(String::as_str).chain(["extends"]) {
        assert!(schema["properties"].get(key).is_some(), "{key}");
    }
    assert!(schema.get("required").is_none());
}
