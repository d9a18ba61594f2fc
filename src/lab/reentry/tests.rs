use super::finding::opcodes;
use super::listing::Listing;
use super::*;
use crate::compile::Opening;
use crate::diagnostic::Source;
use crate::llc::{Llc, testing::has_llvm};
use crate::report::word;

/// The kinds that llc has, each of which is a built-in workload.
const OF_LLC: [Kind; 5] =
    [Kind::LeakedCounts, Kind::StaleAfterAllocation, Kind::TwoRegions, Kind::Reentry, Kind::LostOnResume];

fn under(reuse: Policy) -> Options {
    Options { reuse, ..Options::default() }
}

fn open(name: &str) -> [Input; 1] {
    [Input::open(name, &Opening::default()).unwrap()]
}

fn example(kind: Kind) -> [Input; 1] {
    open(&format!("reentry/{}", word(kind)))
}

fn study(inputs: &[Input], reuse: Policy, kinds: &[Kind]) -> Study {
    Company::new(inputs, &under(reuse), &mut Vec::new()).unwrap().study(kinds).unwrap()
}

#[test]
fn each_example_names_its_reader_its_writer_and_both_values() {
    for (kind, phase, count, stale, right, writer) in [
        (Kind::LeakedCounts, Phase::PreRa, "ds_writes", Some(8), Some(4), Some(("first", 1))),
        (Kind::StaleAfterAllocation, Phase::PostRa, "exps_feeding_mfmas", Some(32), None, Some(("packed", 1))),
        (Kind::TwoRegions, Phase::PreRa, "ds_writes", Some(4), Some(2), Some(("two_loops", 1))),
        (Kind::Reentry, Phase::Reentry, "ds_writes", Some(4), Some(2), Some(("two_loops", 3))),
        (Kind::LostOnResume, Phase::PostRa, "ds_writes", None, Some(4), None),
    ] {
        let found = study(&example(kind), Policy::Static, &[kind]);
        let finding = found.findings.first().unwrap_or_else(|| panic!("{kind:?}"));
        let values = (finding.stale.get(count).copied(), finding.right.get(count).copied());
        assert_eq!((finding.phase, values), (phase, (stale, right)), "{kind:?}");
        assert_eq!(finding.writer.as_ref().map(|writer| (&*writer.function, writer.region.unwrap().block)), writer);
        assert_ne!(finding.moved.stale, finding.moved.right);
        assert_eq!(found.affected.len(), usize::from(finding.between_functions));
        assert!(study(&example(kind), Policy::Cached, &OF_LLC).findings.is_empty(), "{kind:?}");
    }
}

#[test]
fn llc_shows_the_fault_of_each_example() {
    for kind in OF_LLC.into_iter().filter(|_| has_llvm()) {
        let (inputs, llc) = (example(kind), Llc::find(None).unwrap());
        let mut found = study(&inputs, Policy::Static, &[kind]);
        let case = Case::new(&inputs, &Opening::default()).unwrap();
        Bench::new(&case, &llc, &inputs[0].target).unwrap().confirm(&mut found).unwrap();
        assert_eq!(found.findings[0].llc, Some(Verdict::Confirmed), "{kind:?}");
        assert_eq!(found.llc.unwrap().affected, found.affected, "{kind:?}");
    }
}

#[test]
fn llc_does_not_confirm_a_finding_whose_writer_is_gone() {
    if !has_llvm() {
        return;
    }
    let inputs = example(Kind::LeakedCounts);
    let finding = &study(&inputs, Policy::Static, &Kind::OF_ONE_COMPILE).findings[0];
    let case = Case::new(&inputs, &Opening::default()).unwrap();
    let (harmless, llc) = (case.with(case.text.replacen("iglp_opt 1", "iglp_opt 0", 1)), Llc::find(None).unwrap());
    let trial = Bench::new(&harmless, &llc, &inputs[0].target).unwrap().trial(finding).unwrap();
    assert_eq!(trial.unwrap().verdict, Verdict::NotShown);
}

#[test]
fn only_under_static_does_one_function_affect_another() {
    let mut affected_under_static = 0;
    for seed in 0..std::env::var("SCHEDLAB_CASES").map_or(6, |cases| cases.parse().unwrap()) {
        let (inputs, options) =
            ([search::generate(seed, &Opening::default()).unwrap().open().unwrap()], Options::default());
        let company = Company::new(&inputs, &options, &mut Vec::new()).unwrap();
        // Operands too, which is more than a study compares.
        let code = |compiled: &compile::Compiled| {
            let function = compiled.after(Phase::Waits);
            let members = function.blocks.keys().flat_map(|block| function.members(block));
            members.map(|id| crate::mir::display(company.target, function, id)).collect::<Vec<_>>()
        };
        for policy in [Policy::Cached, Policy::None, Policy::Static] {
            let together = company.run(&company.functions, policy).unwrap();
            for (function, compiled) in company.functions.iter().zip(&together.functions).skip(1) {
                let is_affected = code(compiled) != code(&company.run([function], policy).unwrap().functions[0]);
                assert!(!is_affected || policy == Policy::Static, "seed {seed}: {} under {policy:?}", function.name);
                affected_under_static += usize::from(is_affected);
            }
        }
    }
    assert!(affected_under_static > 0);
}

#[test]
fn analysing_allocated_registers_switches_strategy_2_off() {
    let found = study(&open("attention"), Policy::None, &[Kind::Recomputed]);
    let [finding] = &found.findings[..] else { panic!("{:?}", found.findings.len()) };
    let applies = |compiled: &compile::Compiled| {
        compiled.attempts_in(Phase::PostRa).filter_map(finding::strategy).all(|used| used.failed.is_none())
    };
    let [cached, none] = &finding.compiles;
    assert_eq!((finding.phase, applies(cached), applies(none)), (Phase::PostRa, true, false));
    assert!(opcodes(cached.after(Phase::PreRa), finding.block).eq(opcodes(none.after(Phase::PreRa), finding.block)));
    assert!(found.affected.is_empty());
}

#[test]
fn a_failed_analysis_in_between_is_not_blamed() {
    let text = "{version: 1, functions: [{name: packed, attention: {iglp: 2}}, \
        {name: a, attention: {probabilities: f32, iglp: 2}}, {name: b, attention: {probabilities: f32, iglp: 2}}]}";
    let inputs = [Input::of_source(Source::new("three.yaml", text), &Opening::default()).unwrap()];
    let found = study(&inputs, Policy::Static, &Kind::OF_ONE_COMPILE);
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
    let (inputs, options) = (example(Kind::TwoRegions), under(Policy::Static));
    let oracle = Oracle { kinds: &[Kind::TwoRegions], options: &options, target: &inputs[0].target, llc: None };
    let case = Case::new(&inputs, &Opening::default()).unwrap();
    let shrunk = oracle.reproducer(&case, Some(1000), &|_| ()).unwrap();
    assert_eq!(shrunk.stop, Some(Stop::Minimal));
    assert!(shrunk.after.instructions * 2 <= shrunk.before.instructions, "{}", shrunk.text);
    let again = oracle.reproducer(&case.with(shrunk.text.clone()), Some(1000), &|_| ()).unwrap();
    assert_eq!(again.text, shrunk.text);
    let hurried = oracle.reproducer(&case, Some(3), &|_| ()).unwrap();
    assert_eq!((hurried.stop, hurried.tries), (Some(Stop::Budget), 3));
}

#[test]
fn a_cut_of_ir_leaves_zero_and_takes_what_only_it_named() {
    let text = "; RUN: old\r\n@g = global i32 0\r\ndefine i32 @f(i32 %a) {\r\n  %x = load i32, ptr @g, !tbaa !0\r\n  \
        %x.1 = add i32 %x, %a\r\n  ret i32 %x.1\r\n}\r\n!0 = !{!1}\r\n!1 = !{}\r\n";
    let listing = Listing::new(Form::Ir, text);
    assert_eq!((listing.function_count(), listing.piece_count(), listing.instruction_count()), (1, 2, 3));
    let cut = Listing::new(Form::Ir, &listing.without_pieces(0..1)).tidy();
    assert_eq!(cut, "define i32 @f(i32 %a) {\n  %x.1 = add i32 zeroinitializer, %a\n  ret i32 %x.1\n}\n");
}

#[test]
fn a_cut_of_mir_takes_every_write_of_a_register_and_marks_its_reads() {
    let body = "  bb.0:\n    undef %1.sub0:vreg_64 = V_MOV_B32_e32 0\n    %1.sub1:vreg_64 = V_MOV_B32_e32 1\n";
    let rest =
        "    DS_WRITE_B32 %1.sub0, %12\n    S_CMP_EQ_U32 0, 0, implicit-def $scc\n    S_ENDPGM 0, implicit $scc\n...\n";
    let text = format!("---\nname: f\nbody: |\n{body}{rest}---\nname: g\nbody: |\n  bb.0:\n...\n");
    let listing = Listing::new(Form::Mir, &text);
    assert_eq!((listing.function_count(), listing.piece_count()), (2, 2));
    assert!(listing.without_pieces(0..1).contains("bb.0:\n    DS_WRITE_B32 undef %1.sub0, %12\n"));
    assert_eq!(listing.without_functions(0..1), "---\nname: g\nbody: |\n  bb.0:\n...\n");
}
