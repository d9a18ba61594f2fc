use std::sync::atomic::AtomicBool;

use super::*;
use crate::compile::{self, Opening, Options};
use crate::diagnostic::{ErrorKind, Source};
use crate::iglp::Strategy;
use crate::lab::{OptimalityGap, SearchStop};

fn workload(generator: &str) -> Input {
    let text = format!("version: 1\nfunctions:\n  - name: f\n    random: {{{generator}}}\n");
    Input::of_source(Source::new("small.yaml", &text), &Opening::default()).unwrap()
}

fn comparing(strategies: &[&str]) -> CompareOptions {
    let load = |name: &&str| Strategy::load(name).or_else(|_| Strategy::parse_line(name)).unwrap();
    CompareOptions {
        strategies: Some(strategies.iter().map(load).collect()),
        run: Options { verify: true, ..Options::default() },
        ..CompareOptions::default()
    }
}

fn run(input: &Input, options: &CompareOptions) -> Result<Comparison> {
    compare(input, options, &()).map(|(comparison, _)| comparison)
}

fn swept(axes: &[(&str, &str)]) -> CompareOptions {
    CompareOptions {
        axes: axes.iter().map(|(key, list)| SweepAxis::new(key, list).unwrap()).collect(),
        ..comparing(&["0"])
    }
}

fn cycles(ranking: &Ranking, contender: usize) -> f64 {
    ranking.figures(contender).unwrap().cycles
}

#[test]
fn rows_are_what_a_run_gives_ranked_against_no_directives() {
    let input = workload("size: 40, iglp: 3");
    let comparison = run(&input, &comparing(&["0", "2"])).unwrap();
    let labels: Vec<_> = comparison.contenders.iter().map(|it| (it.label.as_str(), it.is_reference)).collect();
    assert_eq!(
        labels,
        [("no directives", true), ("as written", false), ("iglp_opt(0)", false), ("iglp_opt(2)", false)]
    );
    let ranking = &comparison.rankings[0];
    for (contender, name) in [(0, "none"), (2, "0"), (3, "2")] {
        let options = Options { strategy: Some(Strategy::load(name).unwrap()), ..Options::default() };
        assert_eq!(cycles(ranking, contender), compile::run(&input, &options).unwrap().functions[0].estimate.cycles);
    }
    for row in &ranking.rows {
        let own = cycles(ranking, row.contender);
        assert_eq!(row.against_reference, Some(own / cycles(ranking, 0)));
        assert_eq!(row.rank, Some(1 + (0..4).filter(|&other| cycles(ranking, other) < own).count()));
    }
    assert!(ranking.rows.is_sorted_by_key(|row| row.rank));
    assert_eq!(ranking.figures(3).unwrap().remarks, ["strategy does not apply"]);
}

#[test]
fn a_strategy_file_that_does_not_apply_counts_as_no_directives() {
    let input = Input::open("tiles/128x64", &Opening::default()).unwrap();
    let comparison = run(&input, &comparing(&["dma-gemm"])).unwrap();
    let ranking = &comparison.rankings[0];
    assert_eq!(cycles(ranking, 2), cycles(ranking, 0));
    assert_eq!(ranking.figures(2).unwrap().remarks, ["strategy does not apply"]);
}

#[test]
fn a_group_without_members_is_unmet() {
    let comparison = run(&workload("size: 20, mix: {valu: 1}"), &comparing(&["valu:2 mfma:1"])).unwrap();
    let figures = comparison.rankings[0].figures(2).unwrap();
    assert_eq!((figures.groups, figures.unmet_groups, figures.group_tally.unfilled), (2, 1, 1));
}

#[test]
fn what_ifs_change_their_rows_and_one_that_fails_stays_in_its_row() {
    let what_if = CompareOptions { post_ra: vec![true, false], occupancies: vec![1, 30], ..comparing(&["none"]) };
    let comparison = run(&workload("size: 60"), &what_if).unwrap();
    let position = |label: &str| comparison.contenders.iter().position(|it| it.label == label).unwrap();
    let ranking = &comparison.rankings[0];
    assert_ne!(cycles(ranking, position("no directives, post-RA off")), cycles(ranking, 0));
    let occupancy = |contender| ranking.figures(contender).unwrap().occupancy;
    assert_eq!((occupancy(0), occupancy(position("no directives, occupancy 1"))), (2, 1));
    let last = ranking.rows.last().unwrap();
    assert_eq!((comparison.contenders[last.contender].occupancy, last.rank), (Some(30), None));
    assert!(last.error.as_ref().unwrap().ends_with("allow occupancy 1 to 2"));
}

#[test]
fn each_target_has_its_own_reference() {
    let options = CompareOptions { targets: vec!["gfx942".into(), "z16".into()], ..comparing(&["0"]) };
    let comparison = run(&workload("size: 20"), &options).unwrap();
    assert_eq!(comparison.contenders[3].label, "z16: no directives");
    let ranking = &comparison.rankings[0];
    let row = ranking.rows.iter().find(|row| row.contender == 5).unwrap();
    assert_eq!(row.against_reference, Some(cycles(ranking, 5) / cycles(ranking, 3)));
    let per_thread = |contender| ranking.figures(contender).unwrap().clocks_per_thread;
    assert_eq!((per_thread(0), per_thread(3)), (cycles(ranking, 0) * 4.0 / 64.0, cycles(ranking, 3)));
    assert!(ranking.rows.is_sorted_by_key(|row| row.figures.as_ref().unwrap().clocks_per_thread));
}

#[test]
fn a_grid_is_the_same_on_any_number_of_threads() {
    let (input, options) = (workload("size: 10"), swept(&[("size", "0,12"), ("hardware.taken_branch", "0..900:900")]));
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| run(&input, &options).unwrap())
    };
    let comparison = on(1);
    assert_eq!(serde_json::to_string(&comparison).unwrap(), serde_json::to_string(&on(4)).unwrap());
    let points: Vec<_> = comparison.rankings.iter().map(|ranking| ranking.point.join(" ")).collect();
    assert_eq!(points, ["0 0", "0 900", "12 0", "12 900"]);
    assert!(comparison.rankings[0].rows.iter().all(|row| row.error.as_ref().unwrap().contains("`size` must be")));
    assert!(cycles(&comparison.rankings[2], 0) < 900.0 && cycles(&comparison.rankings[3], 0) > 900.0);
}

#[test]
fn a_row_may_run_out_of_registers() {
    let comparison = run(&workload("size: 14"), &swept(&[("occupancy.vector.per_wave", "8,512")])).unwrap();
    assert!(comparison.rankings[0].rows[0].error.as_ref().unwrap().contains("runs out of `vgpr` registers"));
    assert_eq!(comparison.rankings[1].rows[0].rank, Some(1));
}

#[test]
fn faulty_sweeps_are_refused() {
    for list in ["", "1,,2", "4..1", "1..4:0", "a..b", "0..1000", "0..9223372036854775807"] {
        assert!(SweepAxis::new("size", list).is_err(), "{list}");
    }
    let input = workload("size: 10");
    let refusal = |axes: &[(&str, &str)]| run(&input, &swept(axes)).unwrap_err();
    assert_eq!(refusal(&[("size", "1..40"), ("seed", "1..40")]).to_string(), "a sweep has at most 1000 points");
    assert_eq!(refusal(&[("size", "1"), ("size", "2")]).to_string(), "`size` is swept twice");
    assert_eq!(refusal(&[("sise", "1")]).advice(), Some("the nearest key is `size`"));
    assert_eq!(refusal(&[("hardwre.taken_branch", "1")]).advice(), Some("the nearest key is `hardware`"));
    assert!(refusal(&[("size", "0")]).to_string().contains("`size` must be"));
}

#[test]
fn no_heuristic_beats_the_optimum() {
    let mut beaten = 0;
    for seed in 0..6 {
        let input = workload(&format!("size: 12, seed: {seed}"));
        let comparison = run(&input, &CompareOptions { optimal: Some(200_000), ..comparing(&["0", "3"]) }).unwrap();
        let ranking = &comparison.rankings[0];
        assert_eq!(ranking.optima[0].stop, SearchStop::Proven);
        for OptimalityGap { length, best } in
            (0..4).map(|contender| ranking.figures(contender).unwrap().distance.unwrap())
        {
            assert!(length >= best);
            beaten += usize::from(length > best);
        }
    }
    assert!(beaten > 0);
}

#[test]
fn a_search_says_why_it_stopped() {
    let stop = |generator| {
        run(&workload(generator), &CompareOptions { optimal: Some(3), ..comparing(&[]) }).unwrap().rankings[0].optima[0]
            .stop
    };
    assert_eq!((stop("size: 40"), stop("size: 200")), (SearchStop::Budget, SearchStop::TooLarge));
}

#[test]
fn a_cancelled_comparison_is_an_error_and_no_failed_row() {
    let error = compare(&workload("size: 10"), &comparing(&["0"]), &AtomicBool::new(true)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
}
