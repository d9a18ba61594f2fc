use serde_json::{Value, json};

use super::*;
use crate::compile::{Opening, run};
use crate::diagnostic::Source;
use crate::mir;
use crate::reuse::Policy;

fn save(input: &Input, options: &Options, last: Scheduler) -> String {
    let origin = Origin::new(input, &Opening::default(), options).unwrap();
    Checkpoint::take(input, origin, options, last).unwrap().text().unwrap()
}

fn resume(text: &str, input: &Input, options: &Options) -> Result<Outcome> {
    let origin = Origin::new(input, &Opening::default(), options)?;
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
            lines.extend(code.map(|id| format!("{phase:?} {}", mir::display(&input.target, function, id))));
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
    let forgetful = resume(&file::seal(file["state"].take()), &input, &options).unwrap();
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
    assert!(reason(&text.replacen("\"version\":1", "\"version\":2", 1)).contains("it is version 2"));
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
        assert!(reason(&file::seal(state)).contains(expected), "{pointer}");
    }
    let reformatted = format!("\u{feff}{}", serde_json::to_string_pretty(&file).unwrap().replace('\n', "\r\n"));
    assert!(resume(&reformatted, &input, &options).is_ok());
}
