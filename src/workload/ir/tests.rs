use super::*;
use crate::compiler::{Compiler, Ir, Stop, testing::has_llvm};
use crate::diagnostic::Source;
use crate::workload::tests::{EVERYTHING, read, with};

fn assembly(module: &KernelModule, target: &Target) -> String {
    let source = Source::new("workload.ll", &to_llvm_ir(module, target).unwrap());
    Compiler::find(None).unwrap().compile(Ir::Text(&source), None, Stop::Assembly).expect(&target.name).text.to_string()
}

#[test]
fn llc_compiles_every_statement_for_every_amd_target() {
    let targets = Target::built_in_designs().map(|name| Target::load(name, &[]).unwrap());
    let generated = "  - {name: gemm, gemm: {tile: 64x64}}\n  - {name: random, random: {size: 30, groups: 3}}\n";
    let module = read(&(EVERYTHING.to_owned() + generated)).unwrap().module;
    for target in targets.filter(|target| target.family == Family::Amdgpu && has_llvm()) {
        let text = assembly(&module, &target);
        assert!(text.contains("v_mfma") || text.contains("v_wmma"), "{}", target.name);
        assert!(text.contains("; sched_group_barrier mask(0x00000120) size(1) SyncID(0)"), "{}", target.name);
    }
}

#[test]
fn llc_acts_on_the_built_in_strategies() {
    if !has_llvm() {
        return;
    }
    let target = Target::load("gfx942", &[]).unwrap();
    let order = |name, overrides: &[(&str, &str)]| {
        let text = assembly(&with(name, overrides).unwrap().module, &target);
        let mnemonics = text.lines().filter_map(|line| line.split_whitespace().next());
        mnemonics.filter(|word| word.starts_with("v_") || word.starts_with("ds_")).collect::<Vec<_>>().join(" ")
    };
    assert_ne!(order("km_kn_mn", &[]), order("km_kn_mn", &[("iglp", "null")]));
    let exponentials_between_products = |order: String| {
        let second_product = order.split("v_exp").skip(1).filter(|between| between.contains("v_mfma"));
        second_product.count()
    };
    let [with, without] =
        ["2", "null"].map(|iglp| exponentials_between_products(order("attention", &[("iglp", iglp)])));
    assert!(with > without, "{with} against {without}");
}

#[test]
fn attributes_stay_text_and_other_families_are_refused() {
    let module =
        read(r#"{version: 1, functions: [{name: f, attributes: {'a"b': "c\n}"}, body: [barrier]}]}"#).unwrap().module;
    let written = |name| to_llvm_ir(&module, &Target::load(name, &[]).unwrap());
    assert!(written("gfx90a").unwrap().contains(r#"@f() "a\22b"="c\0A}" "target-cpu"="gfx90a" {"#));
    assert!(written("z16").unwrap_err().to_string().contains("only for AMD GPUs"));
}
