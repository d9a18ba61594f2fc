use serde_json::{Value, json};

use super::*;
use crate::compile::{Opening, run};
use crate::reuse::Policy;
use crate::target::Target;

fn save(input: &Input, options: &Options, last: Scheduler) -> String {
    let origin = RunOrigin::new(input, &Opening::default(), options).unwrap();
    Checkpoint::take(input, origin, options, last).unwrap().text().unwrap()
}

fn resume(text: &str, input: &Input, options: &Options) -> Result<Outcome> {
    let origin = RunOrigin::new(input, &Opening::default(), options)?;
    Checkpoint::read(&Source::new("saved.json", text))?.resume(input, &origin, options)
}

fn open(name: &str) -> Input {
    Input::open(name, &Opening::default()).unwrap()
}

/// Every instruction after every phase, every attempt and every event.
fn everything(input: &Input, outcome: &Outcome) -> Vec<String> {
    let mut lines = vec![format!("{:?}", outcome.store.events)];
    for compiled in &outcome.functions {
        lines.push(format!("{:?} {:?} {}", compiled.attempts, compiled.estimate, compiled.occupancy));
        for (phase, function) in &compiled.phases {
            let code = function.blocks.keys().flat_map(|block| function.members(block));
            lines.extend(code.map(|id| format!("{phase:?} {}", crate::program::display(&input.target, function, id))));
        }
    }
    lines
}

#[test]
fn a_resumed_run_is_the_straight_run() {
    for (name, reuse) in [
        ("reentry/leaked-counts", Policy::Static),
        ("reentry/stale-after-allocation", Policy::Static),
        ("reentry/reentry", Policy::Static),
        ("reentry/reentry", Policy::Cached),
        ("reentry/reentry", Policy::None),
    ] {
        let (input, options) = (open(name), Options { reuse, verify: true, ..Options::default() });
        let straight = everything(&input, &run(&input, &options).unwrap());
        for last in [Scheduler::PreRa, Scheduler::PostRa] {
            let resumed = resume(&save(&input, &options, last), &input, &options).unwrap();
            assert!(everything(&input, &resumed) == straight, "{name} under {reuse:?}, after {last:?}");
        }
    }
}

#[test]
fn the_saved_counts_are_the_ones_that_are_used() {
    let (input, options) = (open("reentry/lost-on-resume"), Options::default());
    let mut file: Value = serde_json::from_str(&save(&input, &options, Scheduler::PreRa)).unwrap();
    file["state"]["functions"][0]["store"]["carried"]["own"] = json!({});
    let forgetful = resume(&file::seal(file::VERSION, file["state"].take()), &input, &options).unwrap();
    let order =
        |outcome: &Outcome| outcome.functions[0].attempts.iter().map(|found| found.after.clone()).collect::<Vec<_>>();
    assert_ne!(order(&forgetful), order(&run(&input, &options).unwrap()));
}

#[test]
fn a_damaged_file_is_refused_with_the_reason() {
    let (input, options) = (open("reentry/two-regions"), Options::default());
    let text = save(&input, &options, Scheduler::PostRa);
    let reason = |text: &str| resume(text, &input, &options).map(drop).unwrap_err().to_string();
    for cut in (0..text.len() - 2).step_by(text.len() / 40) {
        assert!(reason(&text[..cut]).starts_with("cannot resume"));
        assert!(reason(&format!("{}7{}", &text[..cut], &text[cut..])).starts_with("cannot resume"));
    }
    assert!(reason("[]").contains("was not written by"));
    assert!(reason(&text.replacen("\"version\":2", "\"version\":3", 1)).contains("it is version 3"));
    assert!(reason(&text.replacen("\"ds_writes\":", "\"ds_writes\":1", 1)).contains("checksum"));

    let file: Value = serde_json::from_str(&text).unwrap();
    for (pointer, value, expected) in [
        ("/functions", json!([]), "number of functions"),
        ("/functions/0/pre_ra", json!(null), "do not belong together"),
        ("/functions/0/pre_ra/sunk", json!([99999]), "does not exist"),
        ("/functions/0/pre_ra/scheduled/orders/1/0", json!(99999), "loses or repeats"),
        ("/functions/0/pre_ra/scheduled/flags", json!([[0, 99, [true, true, true]]]), "operand"),
        ("/functions/0/post_ra/attempts/0/block", json!(99), "does not exist"),
        ("/functions/0/post_ra/scheduled/given", json!(""), "another release"),
        ("/functions/0/store", json!(3), "damaged"),
    ] {
        let mut state = file["state"].clone();
        *state.pointer_mut(pointer).unwrap() = value;
        assert!(reason(&file::seal(file::VERSION, state)).contains(expected), "{pointer}");
    }
    let reformatted = format!("\u{feff}{}", serde_json::to_string_pretty(&file).unwrap().replace('\n', "\r\n"));
    assert!(resume(&reformatted, &input, &options).is_ok());
}

#[test]
fn a_run_resumes_only_with_the_flags_that_it_was_saved_with() {
    let options = Options::default();
    let flagged = |flags: &[&str]| Opening {
        llvm_flags: flags.iter().map(|&flag| flag.to_owned()).collect(),
        ..Opening::default()
    };
    let outcome = |saved: &Opening, present: &Opening| {
        let [saved, present] = [saved, present].map(|opening| {
            let input = Input::open("reentry/two-regions", opening).unwrap();
            (RunOrigin::new(&input, opening, &options).unwrap(), input)
        });
        let text = Checkpoint::take(&saved.1, saved.0, &options, Scheduler::PreRa).unwrap().text().unwrap();
        let resumed =
            Checkpoint::read(&Source::new("saved.json", &text)).unwrap().resume(&present.1, &present.0, &options);
        resumed.map(drop).map_err(|error| error.to_string())
    };
    let both = flagged(&["-misched-cluster=0", "-enable-post-misched=0"]);
    assert_eq!(outcome(&both, &flagged(&["--enable-post-misched=0", "-misched-cluster=0"])), Ok(()));
    let dropped = outcome(&both, &flagged(&[])).unwrap_err();
    assert!(dropped.ends_with("made with `--mllvm=-enable-post-misched=0 --mllvm=-misched-cluster=0`"), "{dropped}");
    let added = outcome(&flagged(&[]), &Opening { lds_bytes: Some(4096), ..Opening::default() }).unwrap_err();
    assert!(added.ends_with("made without `--lds-bytes=4096`"), "{added}");
}

/// These are in users' files. A change that fails this test needs a new version of the format.
#[test]
fn fingerprints_hold_only_what_the_user_wrote() {
    let set = |pairs: &[(&str, &str)]| {
        let overrides: Vec<_> = pairs.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
        Target::identity("GFX942:xnack-", &overrides).unwrap().to_string()
    };
    assert_eq!(set(&[]), r#"[["gfx942"],[]]"#);
    assert_eq!(set(&[("b.c", "1"), ("b", "{d: 0x2}"), ("a", "x")]), r#"[["gfx942"],[[["a"],"x"],[["b"],{"d":2}]]]"#);
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/released/fc9327b/small-target.yaml");
    let identity = Target::identity(file, &[]).unwrap();
    assert_eq!(identity[0][0], "gfx942");
    assert_eq!(identity[0][1]["hardware"]["rules"], json!({"vmem_4": {"interval": 16}}));
    assert_eq!(identity[0].as_array().unwrap().len(), 2);

    let identity = |text: &str| crate::Strategy::parse_yaml(text).unwrap().identity();
    assert_eq!(identity("{version: 1, name: a, iglp_opt: 1}"), "iglp_opt(1)");
    assert_eq!(identity("{version: 1, name: a, pipeline: ['mfma:2@1']}"), "sched_group_barrier(8,2,1)");
    assert_eq!(
        identity("version: 1 # a comment\nname: a\ngroups: [{size: mfma / 2, mask: mfma}]"),
        r#"{"groups":[{"mask":"mfma","size":"mfma / 2"}],"name":"a","version":1}"#
    );
}

/// The first release saved these for `--set description=x`.
#[test]
fn every_target_of_version_1_is_recognised() {
    let set = |value: &str| [("description".to_owned(), value.to_owned())];
    for (name, saved) in [
        ("gfx1100", "c0bbbfa105d0e919"),
        ("gfx1201", "d14c06f84a95bc7c"),
        ("gfx908", "2a3b77558a75558c"),
        ("gfx90a", "b218424289bfcdff"),
        ("gfx942", "53070d9a905291bf"),
        ("gfx950", "e6f74aab4a5435cf"),
        ("sm_80", "b07cfa44050dbef0"),
        ("sm_90", "b399b30f1e97aeeb"),
        ("z15", "3c4d81ebb513fc30"),
        ("z16", "371db69f9aac97fc"),
    ] {
        assert!(version_1::is_same_target(saved, name, &set("x")), "{name}");
        assert!(!version_1::is_same_target(saved, name, &set("y")), "{name}");
    }
}
