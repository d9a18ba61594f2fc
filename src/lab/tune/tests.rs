use std::sync::atomic::{AtomicU64, Ordering};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::listing::Kind;
use super::plan::{PlanModel, Planner};
use super::*;
use crate::compile::Opening;
use crate::iglp::{Mask, Strategy};
use crate::program::Directive;

const GEMM: &str = "gemm: {layout: mk_nk_mn, tile: 128x64, k_step: 32}";

/// Interrupts after so many steps.
struct Patience(AtomicU64);

impl Watcher for Patience {
    fn begin(&self, _: &str, _: u64) {}

    fn advance(&self) {
        let _ = self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1));
    }

    fn is_interrupted(&self) -> bool {
        self.0.load(Ordering::Relaxed) == 0
    }
}

fn input(target: &str, generator: &str) -> Input {
    let text = format!("version: 1\nfunctions: [{{name: kernel, {generator}}}]");
    let opening = Opening { target: Some(target.to_owned()), ..Opening::default() };
    Input::of_source(Source::new("test.yaml", &text), &opening).unwrap()
}

fn compiled(input: &Input) -> Compiled {
    compile::run(input, &Options::default()).unwrap().functions.remove(0)
}

fn tuned(input: &Input, budget: u32, patience: u64) -> Tuning {
    let request =
        Request { budget, seed: 0, min_occupancy: None, allow_spills: false, function: None, is_for_one: false };
    tune(input, &Options::default(), &request, &Patience(patience.into())).unwrap()
}

fn group(mask: Mask, size: u32) -> Group {
    Group { mask, size, sync: 0 }
}

#[test]
fn groups_roll_into_the_fewest_lines() {
    let pair = [group(Mask::MFMA, 1), group(Mask::DS_READ, 2)];
    let groups = [&[group(Mask::VMEM_READ, 3), group(Mask::VMEM_READ, 1)][..], &pair.repeat(5), &pair[..1]].concat();
    assert_eq!(Pipeline::of(groups).to_string(), "vmem_read:4 mfma:1 5*(ds_read:2 mfma:1)");
}

#[test]
fn an_edited_pipeline_reads_back_as_the_same_directives() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..100 {
        let masks = [Mask::MFMA, Mask::DS_READ, Mask::VALU];
        let body: Vec<Group> = masks.iter().map(|&mask| group(mask, random.random_range(1..4))).collect();
        let mut pipelines = [Pipeline::of(body.repeat(random.random_range(1..9)))];
        (0..random.random_range(0..8)).for_each(|_| edit::change(&mut pipelines, &mut random));
        let [pipeline] = pipelines;
        if !pipeline.is_empty() {
            let read = Strategy::parse_line(&pipeline.to_string()).unwrap();
            assert_eq!(read.directives().unwrap(), pipeline.directives());
        }
    }
}

#[test]
fn only_directive_lines_change_and_each_callee_is_declared_once() {
    let lines = [
        "define void @\"a (b\"() {",
        "  tail call void @llvm.amdgcn.sched.barrier(i32 0) #1, !dbg !2",
        "  call void @llvm.amdgcn.sched.barrier(i32 10)",
        "  ; call void @llvm.amdgcn.iglp.opt(i32 1)",
        "  br label %end",
        "end:",
        "  ret void",
        "}",
        "declare void @llvm.amdgcn.sched.barrier(i32)",
    ];
    let source = Source::new("test.ll", &(lines.join("\r\n") + "\r\n"));
    let listing = Listing::new(&source);
    assert_eq!(listing.blocks("a (b"), [0..3, 3..4]);
    assert_eq!(listing.blocks("a"), []);
    assert_eq!(listing.line(2), 4);
    assert_eq!([0, 1, 2].map(|position| listing.kind(position)), [Kind::Border, Kind::Fence, Kind::Terminator]);
    assert_eq!(listing.edited(&Edits::default()).text, source.text);
    let added = vec![Directive::Strategy { id: 2 }, Directive::Barrier { mask: 0 }];
    let edited = listing.edited(&Edits { removed: [0, 1].into(), added: [(2, added)].into() });
    let new = ["  call void @llvm.amdgcn.iglp.opt(i32 2)", "  call void @llvm.amdgcn.sched.barrier(i32 0)"];
    let declared = ["", "declare void @llvm.amdgcn.iglp.opt(i32 immarg)", ""];
    assert_eq!(*edited.text, [&[lines[0], lines[3]], &new, &lines[4..], &declared].concat().join("\r\n"));
}

#[test]
fn the_solver_gives_every_plan_the_order_that_it_spells() {
    let input = input("gfx942", GEMM);
    let (target, options) = (&input.target, Options::default());
    let frame = Frame::installed(target, compiled(&input).input, Anchor::BlockEnd).unwrap();
    let compile = |pipelines: &[Pipeline]| {
        compile::function(target, frame.filled(pipelines).into(), &options, &mut Store::default()).unwrap()
    };
    let model = PlanModel::new(target, &frame, &compile(&[]));
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let mut planner = Planner::new(&model, &mut random);
    let mut plan = planner.begin(i32::MAX, 5);
    for heat in [0.0, 1.0, 100.0, 100.0] {
        planner.anneal(&mut plan, 100, [heat; 2]);
        let pipelines = model.pipelines_for(&plan, Mask::all());
        let result = compile(&pipelines);
        let placement = result.attempts.iter().find_map(|attempt| attempt.placement.as_ref()).unwrap();
        assert!(placement.pipelines[0].conflicts.is_empty() && placement.pipelines[0].left_out.is_empty());
        if heat == 0.0 {
            assert_eq!(model.pipelines_like(target, result.after(Phase::PreRa), Mask::all()), pipelines);
            assert!((plan.cycles as f64 / result.estimate.cycles - 1.0).abs() < 0.1, "{}", plan.cycles);
        }
    }
}

#[test]
fn a_forecast_has_the_figures_of_a_whole_run() {
    for target in ["gfx90a", "gfx1201", "sm_80", "z16"] {
        let input = input(target, GEMM);
        let whole = compiled(&input);
        let forecast = compile::forecast(&input.target, whole.input, &Options::default(), &mut Store::default());
        let expected =
            compile::Forecast { cycles: whole.estimate.cycles, occupancy: whole.occupancy, spills: whole.spills };
        assert_eq!(forecast.unwrap(), expected, "{target}");
    }
}

#[test]
fn the_search_beats_every_stock_choice_whatever_the_threads() {
    let input = input("gfx942", "gemm: {layout: km_kn_mn, tile: 128x64}");
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| tuned(&input, 1, u64::MAX)).functions.remove(0)
    });
    let winner = one.winner.unwrap();
    assert_eq!(winner.slots, three.winner.unwrap().slots);
    assert!(winner.compiled.occupancy >= one.before.occupancy && winner.compiled.spills.bytes == 0);
    let stock = one.stock.iter().filter(|entry| entry.is_admitted).flat_map(|entry| &entry.compiled);
    assert!(stock.chain([&one.before]).all(|other| winner.compiled.estimate.cycles < other.estimate.cycles));
}

#[test]
fn an_interrupted_search_gives_the_best_so_far() {
    let tuning = tuned(&input("gfx942", GEMM), 3, 12);
    let Tuned { winner, before, predictions, .. } = &tuning.functions[0];
    assert!(tuning.was_interrupted && *predictions < 40, "{predictions}");
    assert!(winner.as_ref().unwrap().compiled.estimate.cycles < before.estimate.cycles);
}

#[test]
fn a_lost_wave_or_a_new_spill_needs_leave() {
    let before = compiled(&input("gfx942", GEMM));
    let (mut fewer, mut spilling) = (before.clone(), before.clone());
    fewer.occupancy -= 1;
    spilling.spills.bytes += 4;
    let admitted = |min_occupancy, allow_spills| {
        let floor = Floor::new(
            &before,
            &Request { budget: 0, seed: 0, min_occupancy, allow_spills, function: None, is_for_one: false },
        );
        [&before, &fewer, &spilling].map(|compiled| floor.admits(compiled))
    };
    assert_eq!(admitted(None, false), [true, false, false]);
    assert_eq!(admitted(Some(fewer.occupancy), false), [true, true, false]);
    assert_eq!(admitted(Some(32), true), [true, false, true]);
}
