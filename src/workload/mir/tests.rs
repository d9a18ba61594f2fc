use super::*;
use crate::analysis::{self, AnalysisChoices};
use crate::compiler::{Compiler, Stop, testing::has_llvm};
use crate::dag::{self, DepKind};
use crate::diagnostic::Source;
use crate::lower::lower;
use crate::program::Program;
use crate::reuse::Store;
use crate::workload::tests::{EVERYTHING, read};

/// A GEMM that assigns its prefetched values twice in an iteration.
const UNROLLED: &str = "  - {name: unrolled, gemm: {tile: 64x64, unroll: 2}}\n";
/// With results that nothing reads, in parts of registers.
const RANDOM: &str = "  - {name: random, random: {size: 60, seed: 1, groups: 4}}\n";

fn analysed(text: &str, target: &Target) -> KernelModule {
    let mut module = read(text).unwrap().module;
    analysis::run(&mut module, target, &AnalysisChoices::default(), &mut Store::default());
    module
}

/// Of every region, each with its ends, its kind and its latency.
fn edges(target: &Target, program: &Program) -> Vec<Vec<(u32, u32, DepKind, u32)>> {
    let mut all = Vec::new();
    for function in &program.functions {
        for region in function.blocks.keys().flat_map(|block| dag::regions(target, function, block)) {
            let dag = &dag::build(target, function, &region);
            let leaving = |from| dag[from].successors.iter().map(move |edge| (from, edge));
            let plain = |(from, edge): (dag::NodeId, &dag::SDep)| {
                (from.as_u32(), edge.node.as_u32(), edge.reason, edge.latency)
            };
            all.push(dag.ids().flat_map(leaving).map(plain).collect());
        }
    }
    all
}

#[test]
fn the_mir_has_the_workloads_edges() {
    let generated = "version: 1\nfunctions:\n  - {name: gemm, gemm: {layout: km_kn_mn, tile: 128x64}}\n";
    let proven = include_str!("../../../workloads/analyses/interference.yaml");
    for name in ["gfx942", "gfx1201", "z16"] {
        let target = &Target::load(name, &[]).unwrap();
        for text in [&format!("{generated}{}", RANDOM.replace("groups: 4", "groups: 0")), proven] {
            let module = analysed(text, target);
            let mir = to_mir(&module, target, &mut Vec::new()).unwrap();
            assert!(text != proven || mir.contains("!noalias"), "{name}");
            let read_back = crate::mir::parse(&Source::new("k.mir", &mir), target).unwrap().program;
            assert_eq!(edges(target, &read_back), edges(target, &lower(&module, target).unwrap()), "{name}");
        }
    }
}

#[test]
fn llc_verifies_and_compiles_every_statement_for_every_target() {
    let targets = Target::built_in_designs().map(|name| Target::load(name, &[]).unwrap());
    for target in targets.filter(|target| target.family != Family::Nvptx && has_llvm()) {
        let module = analysed(&format!("{EVERYTHING}{UNROLLED}{RANDOM}"), &target);
        let mir = Source::new("k.mir", &to_mir(&module, &target, &mut Vec::new()).unwrap());
        let llc = Compiler { flags: vec!["-verify-machineinstrs".to_owned()], ..Compiler::find(None).unwrap() };
        let assembly = llc.resume(&mir, &target, Scheduler::PreRa, Stop::Assembly).expect(&target.name);
        assert!(assembly.text.contains("unrolled:"), "{}", target.name);
    }
}

#[test]
fn what_llc_would_refuse_is_changed_with_a_warning() {
    let warnings = |functions: &str, target| {
        let mut warnings = Vec::new();
        let module = read(&format!("version: 1\nfunctions:\n{functions}")).unwrap().module;
        let mir = to_mir(&module, &Target::load(target, &[]).unwrap(), &mut warnings);
        mir.map(|mir| {
            (mir.contains("SCHED_GROUP_BARRIER"), warnings.iter().map(ToString::to_string).collect::<String>())
        })
    };
    assert_eq!(warnings(RANDOM, "gfx942").unwrap(), (true, String::new()));
    assert!(matches!(warnings(RANDOM, "z15").unwrap(), (false, text) if text.contains("has no directives")));
    assert!(warnings(UNROLLED, "gfx942").unwrap().1.contains("start a value anew"));
    assert!(warnings(RANDOM, "sm_80").unwrap_err().to_string().contains("does not schedule PTX"));
}
