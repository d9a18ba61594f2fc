use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::excerpt::loop_excerpt;
use super::mutate::{ANY_MUTATION, mutate, roll};
use super::obedience::{fills_in_turn, looks_obeyed, unmet_request};
use super::spare::without_spare_places;
use super::{PipelineSearch, SearchPoint, SearchStart};
use crate::compile::{self, Compiled, Input, Opening, Options};
use crate::compiler::testing::has_program;
use crate::iglp::{GroupSpec, PipelineSpec, SchedGroupMask};
use crate::lab::tune::admission::Requirements;
use crate::lab::tune::choice::NEARLY_AS_FAST;
use crate::lab::tune::predict::Predictor;
use crate::lab::tune::slots::{SlotAnchor, SlottedFunction};
use crate::lab::tune::tests::{GEMM, compiled, input};
use crate::lab::tune::{Evaluation, Objection, Proposal, Trial, TuneOptions, Verdict};
use crate::mir::testing::function;
use crate::reuse::{Phase, Store};
use crate::sim;

fn with_search(input: &Input, budget: u32, check: impl FnOnce(&PipelineSearch)) {
    let (target, whole) = (&input.target, compiled(input));
    let options = TuneOptions { budget, waves: 1, ..TuneOptions::default() };
    let (phases, store) = (options.for_phases(input).unwrap(), Store::default());
    let predictor = Predictor { target, options: &phases, store: &store, launch: whole.launch };
    let before = Evaluation::predicted(target, &whole);
    let requirements = Requirements::new(&before, &options);
    let start = SearchStart { predictor, function: &whole.input, evaluation: &before, requirements };
    let layouts = [SlottedFunction::as_installed(target, whole.input.clone(), SlotAnchor::BlockEnd).unwrap()];
    check(&PipelineSearch::new(&start, &layouts, &options, &(), &mut Vec::new()));
}

fn pipeline(line: &str) -> PipelineSpec {
    line.parse().unwrap()
}

#[test]
fn a_mutated_pipeline_reads_back_as_itself() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..100 {
        let masks = [SchedGroupMask::MFMA, SchedGroupMask::DS_READ, SchedGroupMask::VALU];
        let body = masks.map(|mask| GroupSpec { mask, size: random.random_range(1..4), sync: 0 });
        let mut pipelines = [PipelineSpec::of(body.repeat(random.random_range(1..9)))];
        (0..random.random_range(0..8)).for_each(|_| mutate(&mut pipelines, ANY_MUTATION, &mut random));
        let [pipeline] = pipelines;
        if !pipeline.is_empty() {
            assert_eq!(pipeline.to_string().parse(), Ok(pipeline));
        }
    }
}

#[test]
fn a_loop_alone_takes_about_the_cycles_that_it_takes_in_its_function() {
    for target in ["gfx90a", "gfx942", "gfx1201", "sm_80", "z16"] {
        let input = input(target, GEMM);
        let (target, whole) = (&input.target, compiled(&input));
        let forecast = |function| {
            compile::forecast(target, function, whole.launch, &Options::default(), &mut Store::default()).unwrap()
        };
        let same = forecast(whole.input.clone());
        assert_eq!(sim::cycles(target, &same.code, 1), whole.estimate.cycles, "{}", target.name);
        assert_eq!((same.occupancy, same.spills), (whole.occupancy, whole.spills), "{}", target.name);

        let excerpt = loop_excerpt(target, &whole.input, &whole);
        assert!(excerpt.instructions.len() < whole.input.instructions.len(), "{}", target.name);
        let share = sim::cycles(target, &forecast(excerpt).code, 1) / whole.estimate.cycles;
        assert!((share - 1.0).abs() < 0.05, "{}: {share}", target.name);
    }
}

#[test]
fn the_quick_test_of_obedience_agrees_with_the_whole_one() {
    let input = input("gfx942", GEMM);
    let target = &input.target;
    let layout = SlottedFunction::as_installed(target, compiled(&input).input, SlotAnchor::BlockEnd).unwrap();
    // No LDS read can come after all the matrix instructions that need it.
    for (pipeline, is_met) in [("ds_read:2 mfma:1", true), ("ds_read:99 mfma:99", true), ("mfma:99 ds_read:99", false)]
    {
        let given = layout.filled(&[pipeline.parse().unwrap()]);
        let result =
            compile::function(target, given.clone().into(), &Options::default(), &mut Store::default()).unwrap();
        assert_eq!(looks_obeyed(target, &given, result.after(Phase::Waits)), is_met, "{pipeline}");
        assert_eq!(unmet_request(target, &result).is_none(), is_met, "{pipeline}");
    }
}

#[test]
fn what_is_written_below_the_groups_may_go_anywhere() {
    let code = "%0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec\n%1:sreg_32 = S_MOV_B32 1\n\
        SCHED_GROUP_BARRIER 2, 1, 0\nSCHED_GROUP_BARRIER 4, 3, 0\n%2:sreg_32 = S_MOV_B32 2";
    let (target, given) = function("gfx942", code);
    let is_obeyed_with_first = |position: usize| {
        let mut scheduled = given.clone();
        scheduled.blocks[given.hot_blocks()[0]].order[..=position].rotate_right(1);
        looks_obeyed(&target, &given, &scheduled)
    };
    assert!(is_obeyed_with_first(4) && !is_obeyed_with_first(1));
}

#[test]
fn more_finalists_are_compiled_only_while_they_promise_to_beat_what_the_compiler_gave() {
    let input = input("gfx942", GEMM);
    with_search(&input, 1, check_rounds);
}

fn check_rounds(search: &PipelineSearch) {
    let SearchStart { predictor, evaluation: before, .. } = *search.start;
    let target = predictor.target;
    let rounds = |room: Option<usize>, verdict: fn(Evaluation) -> Verdict| {
        let trial = |proposal: Proposal| {
            let compiled = predictor.compile(proposal.function.clone().unwrap()).unwrap();
            Trial { proposal, verdict: verdict(Evaluation::predicted(target, &compiled)) }
        };
        let mut finalists = search.finalists(room);
        let mut round = finalists.first_round();
        let mut sizes = Vec::new();
        while !round.is_empty() {
            sizes.push(round.len());
            let trials: Vec<Trial> = round.into_iter().map(trial).collect();
            let fewest = trials.iter().filter_map(Trial::admitted_cycles).fold(before.estimate.cycles, f64::min);
            round = finalists.next_round(&trials, |_| fewest / NEARLY_AS_FAST);
        }
        sizes
    };
    let spilling = |evaluation| Verdict::RuledOut(evaluation, Objection::NewSpills);
    assert_eq!(rounds(None, Verdict::Admitted).len(), 1);
    assert!(rounds(None, spilling).len() > 2);
    assert_eq!(rounds(Some(2), spilling).iter().sum::<usize>(), 2);
}

#[test]
fn a_class_with_too_few_slots_need_not_have_its_first_instructions_in_them() {
    let [read, mfma] = [SchedGroupMask::DS_READ, SchedGroupMask::MFMA];
    let slots = [read, mfma, read, mfma, mfma];
    assert!(fills_in_turn(&[read, read, mfma, read, mfma], &slots));
    assert!(!fills_in_turn(&[read, read, read, read, mfma, mfma, mfma], &slots));
    assert!(!fills_in_turn(&[mfma, read, read, mfma, mfma], &slots));
}

#[test]
fn a_stretch_rolls_into_a_loop_with_the_same_places() {
    let rolled = |line: &str, per_trip: u32| {
        let groups = pipeline(line).groups().to_vec();
        PipelineSpec::of(roll(&groups, groups[1], per_trip)).to_string()
    };
    let uneven = "salu:2 ds_write:1 mfma:3 ds_write:2 mfma:1 ds_write:1 mfma:5";
    assert_eq!(rolled(uneven, 1), "salu:2 ds_write:1 3*(mfma:2 ds_write:1) mfma:3");
    assert_eq!(rolled("mfma:1 valu:3 mfma:3 valu:1 valu:1@1", 2), "2*(mfma:2 valu:2) valu:1@1");
}

#[test]
fn the_shorter_form_has_fewer_lines_and_nearly_the_same_cycles() {
    with_search(&input("gfx942", GEMM), 1, |search| {
        let best = search.audited(search.starting_points());
        let shorter = search.shorter_form(&best[..1], 10_000.0, &mut search.random(9, 0)).unwrap();
        let lines = [&shorter, &best[0]].map(|audited| audited.point.candidate.lines());
        assert!(4 * lines[0] < 3 * lines[1] && shorter.cost < 1.01 * best[0].cost, "{lines:?}");
    });
}

#[test]
fn places_that_no_scheduler_fills_go_and_the_order_stays() {
    let input = input("gfx942", GEMM);
    let target = &input.target;
    let layout = SlottedFunction::as_installed(target, compiled(&input).input, SlotAnchor::BlockEnd).unwrap();
    let predict = |pipelines: &[PipelineSpec]| {
        compile::function(target, layout.filled(pipelines).into(), &Options::default(), &mut Store::default()).unwrap()
    };
    let given = [pipeline("salu:99 ds_read:99 mfma:2 ds_write:1 mfma:99 salu|mfma|ds_read:16")];
    let result = predict(&given);
    let trimmed = without_spare_places(&layout, &given, &result, SchedGroupMask::empty());
    assert_eq!(trimmed, [pipeline("salu:5 ds_read:6 mfma:2 ds_write:1 mfma:6 salu|mfma|ds_read:16")]);
    let order = |result: &Compiled| result.after(Phase::PostRa).blocks[result.input.hot_blocks()[0]].order.clone();
    assert_eq!(order(&predict(&trimmed)), order(&result));
    // Joined, the three would be free to change places.
    let apart = [pipeline("mfma:2 trans:1 mfma:2 trans:1 mfma:4")];
    let trimmed = without_spare_places(&layout, &apart, &predict(&apart), SchedGroupMask::empty());
    assert_eq!(trimmed, [pipeline("mfma:2 mfma:2 mfma:4")]);
    assert_eq!(predict(&trimmed).estimate.cycles, predict(&apart).estimate.cycles);

    let with_room_for_moves = without_spare_places(&layout, &given, &result, SchedGroupMask::SALU);
    assert_eq!(with_room_for_moves[0].groups()[..2], *pipeline("salu:99 ds_read:6").groups());
}

#[test]
fn where_the_pre_ra_scheduler_reverts_the_groups_they_are_planned_for_the_post_ra_one() {
    with_search(&input("gfx942", GEMM), 1, |search| assert!(search.layouts.iter().all(|it| !it.is_after_revert)));
    if !has_program("clang-22") {
        return;
    }
    let clang_flags = vec!["-nogpuinc".to_owned(), "-nogpulib".to_owned()];
    let opening = Opening { target: Some("gfx942".to_owned()), clang_flags, ..Opening::default() };
    let input = Input::open("corpus/reports/fragments_ahead.hip", &opening).unwrap();
    with_search(&input, 1, |search| {
        let if_reverted = |point: SearchPoint| {
            let layout = Some(search.layout(&point.candidate)).filter(|layout| layout.is_after_revert)?;
            let result = search.start.predictor.compile(layout.whole.filled(&point.candidate.pipelines)).unwrap();
            result.hot_groups(&input.target).regions[0].is_reverted().then_some((point, result))
        };
        let (best, result) = search.starting_points().into_iter().find_map(if_reverted).unwrap();
        assert_eq!(unmet_request(&input.target, &result), None);
        let planned = best.plan.as_ref().unwrap().cycles as f64;
        assert!((planned / result.estimate.cycles - 1.0).abs() < 0.05, "{planned} {}", result.estimate.cycles);
        assert!(result.estimate.cycles < 0.75 * search.start.evaluation.estimate.cycles);

        // A compiler that leaves other moves in the loop than we do has another allocation.
        let mut other = search.start.evaluation.clone();
        let hot = other.code.hot_blocks()[0];
        let (_, with_move) = function("gfx942", "$agpr0 = V_ACCVGPR_WRITE_B32_e64 $vgpr0, implicit $exec");
        let added = other.code.instructions.push(with_move.instructions.values().next().unwrap().clone());
        other.code.blocks[hot].order.insert(0, added);
        let start = SearchStart { evaluation: &other, ..*search.start };
        let layouts = std::slice::from_ref(search.layouts[0].whole);
        let wary = PipelineSearch::new(&start, layouts, search.options, &(), &mut Vec::new());
        assert!(wary.has_regions() && wary.layouts.iter().all(|layout| !layout.is_after_revert));
    });
}

#[test]
fn a_caller_that_bounds_the_trials_gets_the_fastest_as_it_is() {
    with_search(&input("gfx942", GEMM), 1, |search| {
        let options = TuneOptions { most_trials: Some(1), ..search.options.clone() };
        let layouts = std::slice::from_ref(search.layouts[0].whole);
        let bounded = PipelineSearch::new(search.start, layouts, &options, &(), &mut Vec::new());
        let (points, shorter) = bounded.search();
        assert!(shorter.is_none() && search.search().1.is_some());
        assert_eq!(bounded.finalists(Some(1)).first_round()[0].pipelines, points[0].point.candidate.pipelines);
    });
}
