use std::sync::atomic::{AtomicU64, Ordering};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::admission::Requirements;
use super::listing::{DirectiveEdits, TunableIr};
use super::plan::{PlanModel, Planner};
use super::slots::SlottedFunction;
use super::*;
use crate::compile::{Compiled, Opening};
use crate::iglp::{GroupSpec, PipelineSpec, SchedGroupMask};
use crate::ir::IrRole;
use crate::lab::hand_written::names_register;
use crate::program::Directive;
use crate::reuse::Phase;

const GEMM: &str = "gemm: {layout: mk_nk_mn, tile: 128x64, k_step: 32}";

/// Cancels after so many steps.
struct StepLimit(AtomicU64);

impl Progress for StepLimit {
    fn advance(&self, steps: u64) {
        let _ = self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| Some(left.saturating_sub(steps)));
    }

    fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed) == 0
    }
}

fn open(name: &str, text: &str, target: &str) -> Input {
    Input::from_text(name, text, &Opening { target: Some(target.to_owned()), ..Opening::default() }).unwrap()
}

fn input(target: &str, generator: &str) -> Input {
    open("test.yaml", &format!("version: 1\nfunctions: [{{name: kernel, {generator}}}]"), target)
}

fn compiled(input: &Input) -> Compiled {
    compile::run(input, &Options::default()).unwrap().functions.remove(0)
}

fn tuned(input: &Input, budget: u32, progress: &dyn Progress) -> Tuning {
    tune(input, &TuneOptions { budget, waves: 1, ..TuneOptions::default() }, progress).unwrap()
}

#[test]
fn a_mutated_pipeline_reads_back_as_itself() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..100 {
        let masks = [SchedGroupMask::MFMA, SchedGroupMask::DS_READ, SchedGroupMask::VALU];
        let body = masks.map(|mask| GroupSpec { mask, size: random.random_range(1..4), sync: 0 });
        let mut pipelines = [PipelineSpec::of(body.repeat(random.random_range(1..9)))];
        (0..random.random_range(0..8)).for_each(|_| mutate::mutate(&mut pipelines, &mut random));
        let [pipeline] = pipelines;
        if !pipeline.is_empty() {
            assert_eq!(pipeline.to_string().parse(), Ok(pipeline));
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
    let ir = TunableIr::new(&source);
    assert_eq!(ir.blocks("a (b").unwrap(), [0..3, 3..4]);
    assert!(ir.blocks("a").is_none());
    assert_eq!(ir.line(2), 5);
    let roles = [0, 1, 2].map(|position| ir.role(position));
    assert_eq!(roles, [IrRole::RegionBoundary, IrRole::MaskedBarrier, IrRole::Terminator]);
    assert_eq!(ir.edited(&DirectiveEdits::default()).text, source.text);
    let added = vec![Directive::Strategy { id: 2 }, Directive::Barrier { mask: 0 }];
    let edited = ir.edited(&DirectiveEdits { removed: [0, 1].into(), added: [(2, added)].into() });
    let new = ["  call void @llvm.amdgcn.iglp.opt(i32 2)", "  call void @llvm.amdgcn.sched.barrier(i32 0)"];
    let declared = ["", "declare void @llvm.amdgcn.iglp.opt(i32 immarg)", ""];
    assert_eq!(*edited.text, [&[lines[0], lines[3]], &new, &lines[4..], &declared].concat().join("\r\n"));
}

#[test]
fn the_solver_gives_every_plan_the_order_that_its_groups_ask_for() {
    let input = input("gfx942", GEMM);
    let target = &input.target;
    let layout = SlottedFunction::as_installed(target, compiled(&input).input, SlotAnchor::BlockEnd).unwrap();
    let compile = |pipelines: &[PipelineSpec]| {
        compile::function(target, layout.filled(pipelines).into(), &Options::default(), &mut Store::default()).unwrap()
    };
    let model = PlanModel::new(target, &layout, &compile(&[]));
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let mut planner = Planner::new(&model, &mut random);
    let mut plan = planner.begin(i32::MAX, 5);
    for temperature in [0.0, 1.0, 100.0, 100.0] {
        planner.anneal(&mut plan, 100, [temperature; 2]);
        let pipelines = model.pipelines_for(&plan, SchedGroupMask::all());
        let result = compile(&pipelines);
        let placement = result.attempts.iter().find_map(|attempt| attempt.placement.as_ref()).unwrap();
        assert!(placement.pipelines[0].conflicts.is_empty() && placement.pipelines[0].left_out.is_empty());
        if temperature == 0.0 {
            assert_eq!(model.pipelines_like(target, result.after(Phase::PreRa), SchedGroupMask::all()), pipelines);
            assert!((plan.cycles as f64 / result.estimate.cycles - 1.0).abs() < 0.1, "{}", plan.cycles);
        }
    }
}

#[test]
fn a_forecast_has_the_figures_of_a_whole_run() {
    for target in ["gfx90a", "gfx1201", "sm_80", "z16"] {
        let input = input(target, GEMM);
        let whole = compiled(&input);
        let forecast =
            compile::forecast(&input.target, whole.input, whole.launch, &Options::default(), &mut Store::default());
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
        pool.install(|| tuned(&input, 1, &())).functions.remove(0)
    });
    let best = one.best.unwrap();
    assert_eq!(best.slots, three.best.unwrap().slots);
    assert_eq!(one.stop, TuneStop::Budget);
    assert!(best.evaluation.occupancy >= one.before.occupancy && best.evaluation.spills.bytes == 0);
    assert!(best.evaluation.estimate.cycles < one.before.estimate.cycles);
    for (pipeline, trial) in &one.stock {
        if let Trial::Admitted(stock) = trial {
            assert!(best.evaluation.estimate.cycles < stock.estimate.cycles, "{pipeline}");
        }
    }
}

#[test]
fn an_interrupted_search_gives_the_best_so_far() {
    let tuning = tuned(&input("gfx942", GEMM), 3, &StepLimit(12.into()));
    let FunctionTuning { best, before, predictions, stop, .. } = &tuning.functions[0];
    assert!(tuning.was_interrupted && *stop == TuneStop::Interrupted && *predictions < 40, "{predictions}");
    assert!(best.as_ref().unwrap().evaluation.estimate.cycles < before.estimate.cycles);
}

#[test]
fn a_lost_wave_or_a_new_spill_needs_leave() {
    let input = input("gfx942", GEMM);
    let before = Evaluation::predicted(&input.target, &compiled(&input));
    let fewer = Evaluation { occupancy: before.occupancy - 1, ..before.clone() };
    let mut spilling = before.clone();
    spilling.spills.bytes += 4;
    let objections = |min_occupancy, allow_spills| {
        let options = TuneOptions { min_occupancy, allow_spills, ..TuneOptions::default() };
        [&before, &fewer, &spilling].map(|candidate| Requirements::new(&before, &options).objection(candidate))
    };
    assert_eq!(objections(None, false), [None, Some(Objection::LostOccupancy), Some(Objection::NewSpills)]);
    assert_eq!(objections(Some(fewer.occupancy), false), [None, None, Some(Objection::NewSpills)]);
    assert_eq!(objections(Some(32), true), [None, Some(Objection::LostOccupancy), None]);
}

#[test]
fn a_template_that_names_a_register_is_told_from_one_that_has_operands() {
    for template in ["v_mov_b32 v1, $0", "ds_read_b128 v[$0:$1], $2", "v_accvgpr_write_b32 A$0, 0", "s_mov_b32 m0,$0"] {
        assert!(names_register(template), "{template}");
    }
    for template in ["s_waitcnt vmcnt(0) expcnt(1)", "buffer_load_dword $0, $1, $2, 0 offen sc0 offset:$3", ""] {
        assert!(!names_register(template), "{template}");
    }
}

#[test]
fn a_candidate_is_as_long_as_its_rolled_source() {
    let pipeline: PipelineSpec = "vmem_read:4 mfma:1 ds_read:2 4*(mfma:1 ds_read:2) mfma:1".parse().unwrap();
    assert_eq!(pipeline.to_string(), "vmem_read:4 mfma:1 5*(ds_read:2 mfma:1)");
    assert_eq!(candidate::TuneCandidate { layout: 0, pipelines: vec![pipeline] }.lines(), 5);
}
