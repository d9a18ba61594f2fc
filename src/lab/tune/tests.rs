use std::sync::atomic::{AtomicU64, Ordering};

use super::admission::Requirements;
use super::listing::{DirectiveEdits, TunableIr};
use super::*;
use crate::compile::{Compiled, Opening};
use crate::iglp::PipelineSpec;
use crate::ir::IrRole;
use crate::lab::hand_written::names_register;
use crate::program::Directive;

pub const GEMM: &str = "gemm: {layout: mk_nk_mn, tile: 128x64, k_step: 32}";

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

pub fn input(target: &str, generator: &str) -> Input {
    open("test.yaml", &format!("version: 1\nfunctions: [{{name: kernel, {generator}}}]"), target)
}

pub fn compiled(input: &Input) -> Compiled {
    compile::run(input, &Options::default()).unwrap().functions.remove(0)
}

fn tuned(input: &Input, budget: u32, progress: &dyn Progress) -> Tuning {
    tune(input, &TuneOptions { budget, waves: 1, ..TuneOptions::default() }, progress).unwrap()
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
    let edited =
        ir.edited(&DirectiveEdits { removed: [0, 1].into(), added: [(2, added)].into(), ..DirectiveEdits::default() });
    let new = ["  call void @llvm.amdgcn.iglp.opt(i32 2)", "  call void @llvm.amdgcn.sched.barrier(i32 0)"];
    let declared = ["", "declare void @llvm.amdgcn.iglp.opt(i32 immarg)", ""];
    assert_eq!(*edited.text, [&[lines[0], lines[3]], &new, &lines[4..], &declared].concat().join("\r\n"));
}

#[test]
fn the_search_beats_every_stock_choice_whatever_the_threads() {
    let input = input("gfx942", "gemm: {layout: mk_nk_mn, tile: 128x128}");
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| tuned(&input, 2, &())).functions.remove(0).loops.remove(0)
    });
    let best = one.best.unwrap();
    assert_eq!(best.proposal.pipelines, three.best.unwrap().proposal.pipelines);
    assert_eq!(one.stop, TuneStop::Budget);
    assert!(best.evaluation.occupancy >= one.before.occupancy && best.evaluation.spills.bytes == 0);
    assert!(best.evaluation.estimate.cycles < one.before.estimate.cycles);
    let stock = one.trials.iter().filter(|trial| trial.proposal.kind == ProposalKind::Stock);
    let stock: Vec<f64> = stock.filter_map(Trial::admitted_cycles).collect();
    assert!(!stock.is_empty() && stock.iter().all(|&cycles| best.evaluation.estimate.cycles < cycles), "{stock:?}");
}

#[test]
fn an_interrupted_search_gives_the_best_so_far() {
    let tuning = tuned(&input("gfx942", GEMM), 5, &StepLimit(12.into()));
    let LoopTuning { best, before, counts, stop, .. } = &tuning.functions[0].loops[0];
    assert!(tuning.was_interrupted && *stop == TuneStop::Interrupted && counts.predictions < 40, "{counts:?}");
    assert!(best.as_ref().unwrap().evaluation.estimate.cycles < before.estimate.cycles);
}

#[test]
fn a_gain_below_the_least_that_is_asked_for_changes_nothing() {
    let input = input("gfx942", GEMM);
    let share = |least_gain: f64| {
        let options = TuneOptions { budget: 1, waves: 1, least_gain, ..TuneOptions::default() };
        let LoopTuning { best, before, .. } = tune(&input, &options, &()).unwrap().functions.remove(0).loops.remove(0);
        best.map(|best| best.evaluation.estimate.cycles / before.estimate.cycles)
    };
    let gain = 1.0 - share(0.0).unwrap();
    assert!(share(gain - 0.01).is_some() && share(gain + 0.02).is_none());
}

#[test]
fn a_version_that_is_slower_in_another_run_is_ruled_out() {
    let input = input("gfx942", GEMM);
    let with = |run: OtherRun, cycles: f64| Evaluation {
        other_runs: vec![(run, cycles)],
        ..Evaluation::predicted(&input.target, &compiled(&input))
    };
    for (run, allowed) in
        [(OtherRun::MemoryLatency(2340), 101.0), (OtherRun::Waves(2), 101.0), (OtherRun::Loop(1), 100.0)]
    {
        let before = with(run, 100.0);
        let requirements = Requirements::new(&before, &TuneOptions::default());
        assert_eq!(requirements.objection(&with(run, allowed)), None);
        assert_eq!(requirements.objection(&with(run, allowed + 2.0)), Some(Objection::Slower(run)));
    }
}

#[test]
fn the_barriers_between_phases_go_only_for_a_gain_beyond_the_models_error() {
    let input = input("gfx942", GEMM);
    let before = Evaluation::predicted(&input.target, &compiled(&input));
    let trial = |(share, drops_barriers): (f64, bool)| {
        let mut evaluation = before.clone();
        evaluation.estimate.cycles *= share;
        let layout = slots::SlotLayout { drops_barriers, ..slots::SlotLayout::default() };
        Trial {
            proposal: Proposal::new(ProposalKind::Search, layout, Vec::new()),
            verdict: Verdict::Admitted(evaluation),
        }
    };
    let mut trials = [(0.9, false), (0.87, true), (0.8, true)].map(trial);
    // So a finalist that keeps them is worth a compile even if it is a little slower than one that does not.
    let to_beat = |has_phases| choice::cycles_to_beat(&before, &trials[1..2], has_phases) / before.estimate.cycles;
    assert!(to_beat(true) > 0.9 && to_beat(false) < 0.9);
    choice::keep_phases(&before, &mut trials);
    assert_eq!(trials.map(|trial| trial.admitted_cycles().is_some()), [true, false, true]);
}

#[test]
fn any_finalist_is_worth_a_compile_while_none_has_compiled() {
    let input = input("gfx942", GEMM);
    let before = Evaluation::predicted(&input.target, &compiled(&input));
    let proposal = Proposal::new(ProposalKind::Search, slots::SlotLayout::default(), Vec::new());
    let to_beat = |verdict| choice::cycles_to_beat(&before, &[Trial { proposal: proposal.clone(), verdict }], false);
    assert_eq!(to_beat(Verdict::Failed(Diagnostic::new("it crashed"))), f64::INFINITY);
    assert_eq!(to_beat(Verdict::RuledOut(before.clone(), Objection::NewSpills)), before.estimate.cycles);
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
fn a_pipeline_is_as_long_as_its_rolled_source() {
    let pipeline: PipelineSpec = "vmem_read:4 mfma:1 ds_read:2 4*(mfma:1 ds_read:2) mfma:1".parse().unwrap();
    assert_eq!(pipeline.to_string(), "vmem_read:4 mfma:1 5*(ds_read:2 mfma:1)");
    assert_eq!(pipeline.lines(), 5);
}
