use std::sync::atomic::AtomicBool;

use super::StaleReadKind::{LeakedCounts, LostOnResume, Recomputed, Reentry, StaleAfterAllocation, TwoRegions};
use super::blame::{opcodes, strategy};
use super::confirm::Confirmer;
use super::sequence::{ChosenFunctions, FunctionSequence};
use super::shrink::InterestingnessTest;
use super::test_case::TestCase;
use super::*;
use crate::compile::{Compiled, Input, Opening, Options};
use crate::compiler::testing::has_llvm;
use crate::diagnostic::ErrorKind;
use crate::lab::reduce::{IglpEdit, IrText, MirText, Reducible};
use crate::reuse::{Phase, Policy};

/// The kinds that llc has, each of which is a built-in workload.
const OF_LLC: [StaleReadKind; 5] = [LeakedCounts, StaleAfterAllocation, TwoRegions, Reentry, LostOnResume];

fn options(reuse: Policy, kinds: &[StaleReadKind]) -> ReentryOptions {
    let run = Options { reuse, ..Options::default() };
    ReentryOptions { run, kinds: kinds.to_vec(), ..ReentryOptions::default() }
}

fn open(name: &str) -> [Input; 1] {
    [Input::open(name, &Opening::default()).unwrap()]
}

fn example(kind: StaleReadKind) -> [Input; 1] {
    open(&format!("reentry/{}", kind.name()))
}

fn report(inputs: &[Input], reuse: Policy, kinds: &[StaleReadKind]) -> CarriedStateReport {
    reentry(inputs, &options(reuse, kinds), &()).unwrap()
}

#[test]
fn each_example_names_its_reader_its_writer_and_both_values() {
    for (kind, phase, count, stale, right, writer) in [
        (LeakedCounts, Phase::PreRa, "ds_writes", Some(8), Some(4), Some(("first", "bb.1"))),
        (StaleAfterAllocation, Phase::PostRa, "exps_feeding_mfmas", Some(32), None, Some(("packed", "bb.1"))),
        (TwoRegions, Phase::PreRa, "ds_writes", Some(4), Some(2), Some(("two_loops", "bb.1"))),
        (Reentry, Phase::Reentry, "ds_writes", Some(4), Some(2), Some(("two_loops", "bb.3"))),
        (LostOnResume, Phase::PostRa, "ds_writes", None, Some(4), None),
    ] {
        let found = report(&example(kind), Policy::Static, &[kind]);
        let finding = found.findings.first().unwrap_or_else(|| panic!("{kind:?}"));
        let values = (finding.stale.get(count).copied(), finding.right.get(count).copied());
        assert_eq!((finding.phase, values), (phase, (stale, right)), "{kind:?}");
        let written_by = finding.writer.as_ref();
        assert_eq!(written_by.map(|by| (&*by.function, &*by.region.as_ref().unwrap().block_name)), writer);
        assert_ne!(finding.moved.stale, finding.moved.right);
        assert_eq!(found.affected.len(), usize::from(finding.between_functions));
        assert!(report(&example(kind), Policy::Cached, &OF_LLC).findings.is_empty(), "{kind:?}");
    }
}

#[test]
fn a_kind_has_one_name() {
    for kind in StaleReadKind::ALL {
        assert_eq!(serde_json::json!(kind), kind.name());
    }
}

#[test]
fn a_chosen_function_is_still_compiled_after_the_others() {
    let chosen = |name: &str| {
        let options = ReentryOptions { functions: vec![name.to_owned()], orders: Some(2), ..ReentryOptions::default() };
        reentry(&example(LeakedCounts), &options, &())
    };
    let [first, second] = ["first", "sec"].map(|name| chosen(name).unwrap());
    assert_eq!((first.functions.len(), first.findings.len()), (1, 0));
    assert_eq!(second.affected, ["second"]);
    let affected: Vec<_> = first.orders.unwrap().tried.into_iter().map(|order| order.affected).collect();
    assert_eq!(affected, [vec![], vec!["first".to_owned()]]);
    assert_eq!(chosen("third").unwrap_err().kind(), ErrorKind::Input);
}

#[test]
fn a_cancelled_call_says_so() {
    let cancelled = AtomicBool::new(true);
    let options = ReentryOptions::default();
    assert_eq!(reentry(&example(LeakedCounts), &options, &cancelled).unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(search(&Opening::default(), &options, &cancelled).unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn llc_shows_the_fault_of_each_example() {
    for kind in OF_LLC.into_iter().filter(|_| has_llvm()) {
        let options = ReentryOptions { confirm: true, ..options(Policy::Static, &[kind]) };
        let found = reentry(&example(kind), &options, &()).unwrap();
        assert_eq!(found.findings[0].verdict, Some(CompilerVerdict::Confirmed), "{kind:?}");
        assert_eq!(found.confirmation.unwrap().affected, found.affected, "{kind:?}");
    }
}

#[test]
fn llc_does_not_confirm_a_finding_whose_writer_is_gone() {
    if !has_llvm() {
        return;
    }
    let inputs = example(LeakedCounts);
    let finding = &report(&inputs, Policy::Static, StaleReadKind::OF_ONE_COMPILE).findings[0];
    let case = TestCase::new(&inputs).unwrap();
    let harmless = case.with_text(case.text.replacen("iglp_opt 1", "iglp_opt 0", 1));
    let llc = Opening::default().find_compiler().unwrap();
    let trial = Confirmer::new(&harmless, &llc, &inputs[0].target).unwrap().trial(finding).unwrap();
    assert_eq!(trial.unwrap().verdict, CompilerVerdict::NotShown);
}

#[test]
fn only_under_static_does_one_function_affect_another() {
    let mut affected_under_static = 0;
    let options = Options::default();
    for seed in 0..std::env::var("SCHEDLAB_CASES").map_or(6, |cases| cases.parse().unwrap()) {
        let inputs = [search::generate(seed, &Opening::default()).unwrap().open().unwrap()];
        let sequence = FunctionSequence::new(&inputs, &options).unwrap();
        // Operands too, which is more than the experiment compares.
        let code = |compiled: &Compiled| {
            let function = compiled.after(Phase::Waits);
            let members = function.blocks.keys().flat_map(|block| function.members(block));
            members.map(|id| crate::program::display(sequence.target, function, id)).collect::<Vec<_>>()
        };
        for policy in [Policy::Cached, Policy::None, Policy::Static] {
            let together = sequence.run(&sequence.functions, policy).unwrap();
            for (function, compiled) in sequence.functions.iter().zip(&together.functions).skip(1) {
                let is_affected = code(compiled) != code(&sequence.run([function], policy).unwrap().functions[0]);
                assert!(!is_affected || policy == Policy::Static, "seed {seed}: {} under {policy:?}", function.name);
                affected_under_static += usize::from(is_affected);
            }
        }
    }
    assert!(affected_under_static > 0);
}

#[test]
fn analysing_allocated_registers_switches_strategy_2_off() {
    let found = report(&open("attention"), Policy::None, &[Recomputed]);
    let [finding] = &found.findings[..] else { panic!("{:?}", found.findings.len()) };
    let applies = |compiled: &Compiled| {
        compiled.attempts_in(Phase::PostRa).filter_map(strategy).all(|used| used.failed.is_none())
    };
    let super::result::StaleReadEvidence { right: cached, stale: none, block, .. } = &finding.evidence;
    assert_eq!((finding.phase, applies(cached), applies(none)), (Phase::PostRa, true, false));
    assert!(opcodes(cached.after(Phase::PreRa), *block).eq(opcodes(none.after(Phase::PreRa), *block)));
    assert!(found.affected.is_empty());
}

#[test]
fn a_failed_analysis_in_between_is_not_blamed() {
    let text = "{version: 1, functions: [{name: packed, attention: {iglp: 2}}, \
        {name: a, attention: {probabilities: f32, iglp: 2}}, {name: b, attention: {probabilities: f32, iglp: 2}}]}";
    let inputs = [Input::from_text("three.yaml", text, &Opening::default()).unwrap()];
    let found = report(&inputs, Policy::Static, StaleReadKind::OF_ONE_COMPILE);
    let writers: Vec<_> = found.findings.iter().map(|finding| &*finding.writer.as_ref().unwrap().function).collect();
    assert_eq!(writers, ["packed", "packed"]);
}

#[test]
fn orders_are_all_there_are_or_a_seeded_sample() {
    assert_eq!(orders::permutations(0, 24, 0), (vec![vec![]], true));
    let (all, exhaustive) = orders::permutations(4, 24, 0);
    assert_eq!((all.len(), &all[0], exhaustive), (24, &vec![0, 1, 2, 3], true));
    let (sample, exhaustive) = orders::permutations(100, 5, 7);
    assert_eq!((sample.len(), sample[0].is_sorted(), exhaustive), (5, true, false));
    assert_eq!(sample, orders::permutations(100, 5, 7).0);
}

#[test]
fn a_shrunk_workload_still_fails_and_cannot_shrink_further() {
    let inputs = example(TwoRegions);
    let options = &ReentryOptions::default().run;
    let target = &inputs[0].target;
    let test = InterestingnessTest {
        kinds: &[TwoRegions],
        functions: ChosenFunctions::ALL,
        options,
        target,
        compiler: None,
        others: &[],
    };
    let case = TestCase::new(&inputs).unwrap();
    let shrunk = test.reproducer(&case, Some(1000), &()).unwrap();
    assert_eq!(shrunk.stop, Some(ShrinkStop::Minimal));
    assert!(shrunk.after.instructions * 2 <= shrunk.before.instructions, "{}", shrunk.text);
    let again = test.reproducer(&case.with_text(shrunk.text.clone()), Some(1000), &()).unwrap();
    assert_eq!(again.text, shrunk.text);
    let hurried = test.reproducer(&case, Some(3), &()).unwrap();
    assert_eq!((hurried.stop, hurried.tries), (Some(ShrinkStop::Budget), 3));
}

#[test]
fn a_cut_of_ir_leaves_zero_and_takes_what_only_it_named() {
    let text = "; RUN: old\r\n@g = global i32 0\r\ndefine i32 @f(i32 %a) {\r\n  %x = load i32,\r\n ptr @g, !tbaa !0\r\n  \
        %x.1 = add i32 %x, %a\r\n  ret i32 %x.1\r\n}\r\n!0 = !{!1}\r\n!1 = distinct !{!1}\r\n";
    let ir = IrText::read(text);
    assert_eq!((ir.function_count(), ir.piece_count(), ir.instruction_count()), (1, 2, 3));
    let cut = ir.without_pieces(0..1).unwrap();
    assert_eq!(cut, "define i32 @f(i32 %a) {\n  %x.1 = add i32 zeroinitializer, %a\n  ret i32 %x.1\n}\n");
}

#[test]
fn a_marked_directive_gets_a_line_of_its_own() {
    let call = "call void @llvm.amdgcn.iglp.opt(i32 1)";
    let text = format!(
        "define void @f() {{\n  tail {call} #0 ; WRITER\n  {}\n  {call} ret void\n}}\n",
        call.replace('(', "(\n")
    );
    let edits = [IglpEdit::Keep, IglpEdit::Remove, IglpEdit::Mark];
    let edited = IrText::read(&text).edit_iglp_opts(|_, ordinal| edits[ordinal]);
    assert_eq!(edited, format!("define void @f() {{\n  {call}\n  {call} ; WRITER\n   ret void\n}}\n"));
}

#[test]
fn a_cut_of_mir_takes_every_write_of_a_register_and_marks_its_reads() {
    let body = "  bb.0:\n    undef %1.sub0:vreg_64 = V_MOV_B32_e32 0\n    %1.sub1:vreg_64 = V_MOV_B32_e32 1\n";
    let rest =
        "    DS_WRITE_B32 %1.sub0, %12\n    S_CMP_EQ_U32 0, 0, implicit-def $scc\n    S_ENDPGM 0, implicit $scc\n...\n";
    let text = format!("---\nname: f\nbody: |\n{body}{rest}---\nname: g\nbody: |\n  bb.0:\n...\n");
    let mir = MirText::read(&text);
    assert_eq!((mir.function_count(), mir.piece_count()), (2, 2));
    assert!(mir.without_pieces(0..1).unwrap().contains("bb.0:\n    DS_WRITE_B32 undef %1.sub0, %12\n"));
    assert_eq!(mir.without_functions(0..1).unwrap(), "---\nname: g\nbody: |\n  bb.0:\n...\n");
}
