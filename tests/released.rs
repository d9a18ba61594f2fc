//! What earlier releases wrote, and what they offered, still works.
//!
//! Each folder of `fixtures/released` holds one release's files, and its flags and JSON fields in
//! `interface.json`. `fixtures/version-1-runs` holds more runs that the first release saved.

#[path = "../src/compiler/testing.rs"]
mod llvm;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

struct Finished {
    succeeded: bool,
    output: String,
    /// Standard error, without its line breaks and frames.
    errors: String,
}

/// The arguments are separated by blanks, except between single quotes.
fn schedlab(folder: &Path, arguments: &str) -> Finished {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_schedlab"));
    for (position, part) in arguments.split('\'').enumerate() {
        if position % 2 == 1 {
            command.arg(part);
        } else {
            command.args(part.split_whitespace());
        }
    }
    let finished = command.current_dir(folder).env("NO_COLOR", "1").output().unwrap();
    let [output, errors] = [finished.stdout, finished.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let errors = errors.split_whitespace().filter(|word| *word != "│").collect::<Vec<_>>().join(" ");
    Finished { succeeded: finished.status.success(), output, errors }
}

#[track_caller]
fn json(folder: &Path, arguments: &str) -> Value {
    let finished = schedlab(folder, &format!("{arguments} --format json"));
    assert!(finished.succeeded, "{arguments}: {}", finished.errors);
    serde_json::from_str(&finished.output).unwrap()
}

#[track_caller]
fn assert_refused(folder: &Path, arguments: &str, reason: &str) {
    let finished = schedlab(folder, arguments);
    assert!(!finished.succeeded && finished.errors.contains(reason), "{arguments}: {}", finished.errors);
}

fn releases() -> Vec<(PathBuf, Value)> {
    let folders = fs::read_dir(Path::new(FIXTURES).join("released")).unwrap().map(|entry| entry.unwrap().path());
    let interface = |folder: &Path| serde_json::from_slice(&fs::read(folder.join("interface.json")).unwrap()).unwrap();
    let releases: Vec<_> = folders.map(|folder| (folder.clone(), interface(&folder))).collect();
    assert!(!releases.is_empty());
    releases
}

fn first_release() -> PathBuf {
    Path::new(FIXTURES).join("released/fc9327b")
}

fn collect_fields(value: &Value, path: &str, fields: &mut BTreeSet<String>) {
    match value {
        Value::Object(map) => {
            for (key, inner) in map {
                let path = format!("{path}.{key}");
                collect_fields(inner, &path, fields);
                fields.insert(path);
            }
        }
        Value::Array(items) => items.iter().for_each(|item| collect_fields(item, path, fields)),
        _ => {}
    }
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().unwrap().iter().map(|item| item.as_str().unwrap())
}

#[test]
fn every_released_flag_is_accepted() {
    for (folder, interface) in releases() {
        assert_refused(&folder, "run --no-such-flag --help", "unexpected argument '--no-such-flag'");
        for (command, flags) in interface["flags"].as_object().unwrap() {
            assert!(schedlab(&folder, &format!("{command} --help")).succeeded, "{command}");
            for flag in strings(flags) {
                let errors = schedlab(&folder, &format!("{command} {flag} --help")).errors;
                assert!(!errors.contains(&format!("unexpected argument '{flag}'")), "{command} {flag}");
            }
        }
    }
}

#[test]
fn every_stored_file_opens_and_every_released_field_is_reported() {
    fn parent(field: &str) -> &str {
        field.rsplit_once('.').unwrap().0
    }
    for (folder, interface) in releases() {
        let commands = interface["fields"].as_object().unwrap();
        for entry in fs::read_dir(&folder).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            assert!(name == "interface.json" || commands.keys().any(|command| command.contains(&name)), "{name}");
        }
        for (command, released) in commands {
            if command.contains(".ll") && !llvm::has_llvm() {
                continue;
            }
            let mut fields = BTreeSet::new();
            collect_fields(&json(&folder, command), "", &mut fields);
            // A list that is empty now shows no fields.
            let parents: BTreeSet<&str> = fields.iter().map(|field| parent(field)).collect();
            let is_lost = |field: &&str| !fields.contains(*field) && parents.contains(parent(field));
            let lost: Vec<&str> = strings(released).filter(is_lost).collect();
            assert!(lost.is_empty(), "{command}: {lost:?}");
        }
    }
}

/// The flags of each run in `fixtures/version-1-runs`, other flags, and why those are refused.
const SAVED: [(&str, &str, &str, &str); 6] = [
    ("set", "--set hardware.units.vmem.delay=200", "--set hardware.units.vmem.delay=201", "`gfx942` has changed"),
    ("whole-target", "-t whole-target.yaml", "-t gfx942", "the target"),
    ("small-target", "-t small-target.yaml", "-t small-target.yaml --set description=other", "has changed"),
    ("numbered", "--strategy 1", "--strategy 0", "`iglp_opt(1)`, not `iglp_opt(0)`"),
    ("pipeline", "--pipeline '2*(ds_read:1 mfma:2@1)'", "--pipeline '2*(ds_read:1 mfma:2)'", "the strategy"),
    ("formulas", "--strategy ck-gemm", "--strategy strategy.yaml", "`ck-gemm`, not `spread-all`"),
];

#[test]
fn a_run_of_version_1_resumes_only_with_its_own_flags() {
    let folder = first_release();
    for (name, flags, other, reason) in SAVED {
        let resume = format!("run gemm-loop.mir --resume ../../version-1-runs/{name}.json");
        let straight = json(&folder, &format!("run gemm-loop.mir {flags}"));
        let resumed = schedlab(&folder, &format!("{resume} {flags} --format json"));
        assert!(resumed.succeeded, "{name}: {}", resumed.errors);
        let report: Value = serde_json::from_str(&resumed.output).unwrap();
        assert_eq!(report["functions"], straight["functions"], "{name}");
        assert_eq!(resumed.errors.contains("cannot tell whether"), name == "formulas", "{name}");
        assert_refused(&folder, &format!("{resume} {other}"), reason);
    }
}

/// Its fingerprint is of llc's MIR, so it also holds llc's arguments to what they were.
#[test]
fn a_run_of_version_1_on_ir_resumes() {
    if llvm::has_llvm() {
        let resumed = json(&first_release(), "run gemm-loop.ll --resume ../../version-1-runs/ir.json");
        assert_eq!(resumed["functions"], json(&first_release(), "run gemm-loop.ll")["functions"]);
    }
}

#[test]
fn a_run_that_is_saved_now_resumes_only_with_its_own_flags() {
    let folder = first_release();
    let scratch = tempfile::tempdir().unwrap();
    let state = scratch.path().join("state.json").display().to_string();
    let edited = scratch.path().join("edited.yaml");
    fs::write(&edited, fs::read_to_string(folder.join("strategy.yaml")).unwrap().replace("size: 2", "size: 3"))
        .unwrap();
    let edited = format!("--strategy '{}'", edited.display());
    let file = ("file", "--strategy strategy.yaml", edited.as_str(), "`spread-all` has changed");
    for (name, flags, other, reason) in SAVED.into_iter().chain([file]) {
        let run = format!("run gemm-loop.mir {flags}");
        assert!(schedlab(&folder, &format!("{run} --stop-after pre-ra --save '{state}'")).succeeded, "{name}");
        assert_eq!(json(&folder, &format!("{run} --resume '{state}'")), json(&folder, &run), "{name}");
        assert_refused(&folder, &format!("run gemm-loop.mir {other} --resume '{state}'"), reason);
    }
}
