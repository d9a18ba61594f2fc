//! Damaged input for each parser. What is accepted goes on through every phase.

use std::ops::Range;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use super::driver::fuzz;
use super::mutate::mutate;
use crate::compile::{self, Input, Opening, Options};
use crate::diagnostic::{Result, Source};
use crate::fuzz::targets;
use crate::iglp::Strategy;
use crate::report::Report;
use crate::target::Target;
use crate::workload;
use crate::yaml::Document;

const MIR: [&str; 3] = [
    include_str!("../../../samples/kernel.mir"),
    include_str!("../../../tests/fixtures/allocated.mir"),
    include_str!("../../../tests/fixtures/llvm-19.mir"),
];
const WORKLOAD: &str = include_str!("../../../tests/fixtures/version-1/workload.yaml");
const STRATEGIES: [&str; 3] = [
    include_str!("../../../tests/fixtures/version-1/strategy.yaml"),
    include_str!("../../../strategies/attention.yaml"),
    include_str!("../../../strategies/ck-gemm.yaml"),
];
const SMALL_LOOP: &str = "functions: [{name: small, random: {size: 24, groups: 2}}]\nversion: 1";
/// The bytes of a workload, written out, above which the phases would take the time of many cases.
const WORTH_RUNNING: usize = 20_000;

pub fn open(name: &str, text: &str) -> Result<Input> {
    Input::of_source(Source::new(name, text), &Opening::default())
}

fn run(input: &Input, strategy: Option<Strategy>) -> Result<()> {
    let options = Options { strategy, ..Options::default() };
    assert!(!Report::new(input, &options, &compile::run(input, &options)?).text(true).is_empty());
    Ok(())
}

fn one_of(texts: &'static [&str]) -> impl Fn(&mut ChaCha8Rng) -> String {
    |random| mutate(texts.choose(random).unwrap(), random)
}

/// Changes only the part of a MIR file between two markers.
fn mir_between(from: &'static str, to: &'static str) -> impl Fn(&mut ChaCha8Rng) -> String {
    move |random| {
        let text = MIR.choose(random).unwrap();
        let Range { start, end } = text.find(from).unwrap()..text.rfind(to).unwrap();
        [&text[..start], &mutate(&text[start..end], random), &text[end..]].concat()
    }
}

pub fn take_mir(text: &str) -> Result<()> {
    let input = open("fuzz.mir", text)?;
    let module = input.module().unwrap();
    assert!(module.write(&module.program) == *module.source().text, "it is not written as it was read");
    run(&input, None)
}

#[test]
fn mir() {
    let (tables, body) = (mir_between("\nname:", "..."), mir_between("\nbody:", "..."));
    fuzz("mir", 40, |random| if random.random_bool(0.2) { tables(random) } else { body(random) }, take_mir);
}

#[test]
fn embedded_ir() {
    fuzz("embedded-ir", 20, mir_between("  target", "\nname:"), take_mir);
}

#[test]
fn pipeline() {
    let input = open("small.yaml", SMALL_LOOP).unwrap();
    let lines = &["vmem_read:4 3*(ds_read:2 mfma:1) valu|trans:2@1", "2*(0x100:1@2, 2 * (8 | SALU : 3)) ds_write"];
    fuzz("pipeline", 100, one_of(lines), move |line| {
        targets::pipeline(line)?;
        let strategy = Strategy::parse_line(line)?;
        if strategy.directives().unwrap().len() > 200 { Ok(()) } else { run(&input, Some(strategy)) }
    });
}

#[test]
fn address_and_formula() {
    let seeds =
        &["4*mfma*i - 8 + 0x10*(i + -3)", "(i + 1)*(row_2 - i)*(i*i + 2) - -i", "max(2, ceil_div(i, mfma)) % 3"];
    fuzz("formula", 1000, one_of(seeds), targets::formula);
}

#[test]
fn ir() {
    fuzz("ir", 40, one_of(&[include_str!("../../../samples/may-alias.ll")]), targets::ir);
}

pub fn take_workload(text: &str) -> Result<()> {
    let workload = workload::parse(&Source::new("fuzz.yaml", text))?;
    let written = workload::to_yaml(&workload.module, None)?;
    if written.len() > WORTH_RUNNING {
        return Ok(());
    }
    workload::parse(&Source::new("written.yaml", &written)).expect("it is not read as it is written");
    let module = workload.module.clone();
    let input = Input::of_workload(workload, &Opening::default())?;
    run(&input, None)?;
    // Some workloads have no form in IR, which is no fault.
    drop(workload::to_llvm_ir(&module, &input.target));
    Ok(())
}

#[test]
fn workload_file() {
    let (statements, generators) = WORKLOAD.split_at(WORKLOAD.find("  - name: product").unwrap());
    let generated = generators.split("  - ").skip(1).map(|entry| format!("version: 1\nfunctions:\n  - {entry}"));
    let examples = workload::builtin_names().filter(|name| name.starts_with("analyses/"));
    let examples = examples.map(|name| workload::load(name).unwrap().source.text.to_string());
    let seeds: Vec<String> = generated.chain(examples).chain(vec![statements.to_owned(); 4]).collect();
    fuzz("workload", 60, |random| mutate(seeds.choose(random).unwrap(), random), take_workload);
}

#[test]
fn strategy_file() {
    let input = open("small.yaml", SMALL_LOOP).unwrap();
    let take = move |text: &str| run(&input, Some(Strategy::read(&Source::new("fuzz.yaml", text))?));
    fuzz("strategy", 100, one_of(&STRATEGIES), take);
}

/// A case is one top-level key of a built-in target, which spares it the reading of all the others.
#[test]
fn target_file() {
    let load = |name| (name, Target::load_with_text(name, &[]).unwrap().1);
    let files = Value::from_iter(["gfx942", "gfx1201", "z16", "sm_90"].map(load));
    let mut seeds = Vec::new();
    for (name, file) in files.as_object().unwrap() {
        let sections = file.as_object().unwrap().iter().filter(|(_, value)| value.is_object() || value.is_array());
        seeds.extend(sections.map(|(key, value)| (name.clone(), serde_yaml::to_string(&json!({key: value})).unwrap())));
    }
    let make = |random: &mut ChaCha8Rng| {
        let (name, section) = seeds.choose(random).unwrap();
        format!("# {name}\n{}", mutate(section, random))
    };
    fuzz("target", 20, make, move |text| {
        let mut file = files[&text.lines().next().unwrap()[2..]].clone();
        let section = Document::parse(&Source::new("fuzz.yaml", text))?.value;
        file.as_object_mut().unwrap().extend(section.as_object().cloned().unwrap_or_default());
        let mut input = open("small.yaml", SMALL_LOOP)?;
        input.target = Target::of_value(&file).map_err(|fault| fault.diagnostic)?;
        run(&input, None)
    });
}
