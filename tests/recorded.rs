//! Orders that llc 22 gave to kernels with directives, in one whole compile, and those of other releases and
//! other schedulers. These tests need no LLVM.
//!
//! `cases.txt` and `variants.txt` in `tests/recorded` list them, and `scripts/record_orders.py` records them again.

use std::fs;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recorded");
const LIKE_LLC: [&str; 2] = ["--reuse", "static"];

/// The input of one scheduler, and llc's output.
struct Recording {
    name: &'static str,
    phase: &'static str,
    mir: String,
    order: Vec<String>,
}

impl Recording {
    fn open(name: &'static str, phase: &'static str) -> Self {
        Self::of_file(&format!("{name}.{phase}"), name, phase)
    }

    fn of_file(stem: &str, name: &'static str, phase: &'static str) -> Self {
        let mir = fs::read_to_string(format!("{FOLDER}/{stem}.mir")).unwrap();
        let given = instructions(&mir);
        let order = header(&mir, "order").split(' ').map(|at| given[at.parse::<usize>().unwrap()].clone()).collect();
        Self { name, phase, mir, order }
    }

    /// Our order for `mir`, with the state that the pre-RA scheduler leaves in a whole compile.
    fn predict(&self, mir: &str, flags: &[&str]) -> Vec<String> {
        let earlier = format!("{FOLDER}/{}.pre-ra.mir", self.name);
        let carry: &[&str] = if self.phase == "post-ra" { &["--carry-from", &earlier] } else { &[] };
        self.predict_alone(mir, &[flags, carry].concat())
    }

    fn predict_alone(&self, mir: &str, flags: &[&str]) -> Vec<String> {
        let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_schedlab"));
        command.args(["schedule", "-", "--target", header(&self.mir, "target"), "--phase", self.phase]).args(flags);
        let ran = command.write_stdin(mir).assert().success();
        instructions(std::str::from_utf8(&ran.get_output().stdout).unwrap())
    }

    fn assert_predicted(&self) {
        let Self { name, phase, mir, order } = self;
        let predicted = self.predict(mir, &LIKE_LLC);
        for (position, (ours, llc)) in predicted.iter().zip(order).enumerate() {
            assert_eq!(ours, llc, "{name}, {phase}: instruction {position} is not llc's (on the right)");
        }
        assert_eq!(predicted.len(), order.len(), "{name}, {phase}");
    }

    /// A scheduler that moved nothing, or that ignored the directives, must not pass.
    fn assert_directives_matter(&self) {
        let Self { name, phase, mir, order } = self;
        assert!(instructions(mir) != *order, "{name}, {phase}: llc moves nothing");
        let is_code = |line: &&str| !line.contains("SCHED_") && !line.contains("IGLP_OPT");
        let plain: Vec<&str> = mir.lines().filter(is_code).collect();
        let predicted = self.predict_alone(&plain.join("\n"), &LIKE_LLC);
        let recorded: Vec<&str> = order.iter().map(String::as_str).filter(is_code).collect();
        assert!(predicted != recorded, "{name}, {phase}: the directives change nothing");
    }
}

fn header<'a>(mir: &'a str, key: &str) -> &'a str {
    mir.lines().find_map(|line| line.strip_prefix(&format!("# {key}: "))).unwrap()
}

/// The lines of all bodies, without the flags that a scheduler rewrites.
fn instructions(mir: &str) -> Vec<String> {
    let bodies = mir.split("\nbody:").skip(1).map(|function| function.split("\n...").next().unwrap());
    let lines = bodies.flat_map(str::lines).filter_map(|line| line.strip_prefix("    "));
    let code = lines.filter(|line| !line.starts_with("liveins:") && !line.starts_with("successors:"));
    code.map(|line| line.trim().replace("undef ", "").replace("dead ", "").replace("killed ", "")).collect()
}

fn assert_both_phases(names: &[&'static str]) {
    for name in names {
        for phase in ["pre-ra", "post-ra"] {
            let recording = Recording::open(name, phase);
            recording.assert_predicted();
            recording.assert_directives_matter();
        }
    }
}

#[test]
fn iglp_opt_0() {
    assert_both_phases(&["iglp0_gfx90a", "iglp0_gfx950"]);
}

#[test]
fn iglp_opt_1() {
    assert_both_phases(&["iglp1_gfx908", "iglp1_gfx942"]);
}

#[test]
fn iglp_opt_2() {
    assert_both_phases(&["iglp2_gfx942"]);
}

#[test]
fn iglp_opt_3() {
    assert_both_phases(&["iglp3_gfx90a"]);
}

#[test]
fn written_groups() {
    assert_both_phases(&["groups_gfx942"]);
}

#[test]
fn sched_barrier_masks() {
    assert_both_phases(&["masks_gfx942"]);
}

#[test]
fn sync_ids_group_masks_and_sizes() {
    assert_both_phases(&["sync_gfx950", "sync_gfx1100", "sync_gfx1201"]);
}

#[test]
fn post_ra_orders_need_the_counts_from_before_allocation() {
    for name in ["iglp1_gfx908", "iglp1_gfx942", "iglp2_gfx942"] {
        let recording = Recording::open(name, "post-ra");
        assert!(recording.predict_alone(&recording.mir, &LIKE_LLC) != recording.order, "{name}");
    }
}

#[test]
fn state_leaks_between_functions_and_regions() {
    assert_both_phases(&["leak_iglp1", "leak_iglp2", "two_loops"]);
    let leaks = [
        ("leak_iglp1", "pre-ra"),
        ("leak_iglp1", "post-ra"),
        ("leak_iglp2", "post-ra"),
        ("two_loops", "pre-ra"),
        ("two_loops", "post-ra"),
    ];
    for (name, phase) in leaks {
        let recording = Recording::open(name, phase);
        let without_leak = recording.predict(&recording.mir, &["--reuse", "cached"]);
        assert!(without_leak != recording.order, "{name}, {phase}: nothing leaks");
    }
}

/// Holds the rows of one release to their orders, and makes sure that each shows a difference.
fn assert_variants(wanted: &str) {
    let rows = include_str!("recorded/variants.txt").lines().filter(|line| !line.starts_with('#'));
    let rows: Vec<Vec<&str>> = rows.map(|row| row.split_whitespace().collect()).collect();
    let rows: Vec<_> = rows.iter().filter(|row| row[3] == wanted).collect();
    assert!(rows.len() >= 2, "LLVM {wanted} has too few cases");
    for row in rows {
        let [name, _, phase, release, unlike, ref flags @ ..] = row[..] else { panic!("{row:?} lacks a column") };
        let recording = Recording::of_file(&format!("variants/{name}"), name, phase);
        let predict = |release: &str, flags: &[&str]| {
            let mut arguments = [LIKE_LLC, ["--llvm", release]].concat();
            arguments.extend(flags.iter().flat_map(|flag| ["--mllvm", flag]));
            recording.predict_alone(&recording.mir, &arguments)
        };
        assert_eq!(predict(release, flags), recording.order, "{name}");
        assert!(predict(unlike, &[]) != recording.order, "{name}: LLVM {unlike} gives the same order");
    }
}

#[test]
fn older_releases() {
    assert_variants("20");
    assert_variants("21");
}

#[test]
fn newer_releases() {
    assert_variants("23");
    assert_variants("24");
}

#[test]
fn other_schedulers() {
    assert_variants("22");
}
