//! What the tests of the four analyses share, and the tests of all four together.

mod execute;
mod ir;

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

pub use execute::{Visit, execute};
pub use ir::{opt, to_ir};

use super::*;
use crate::diagnostic::Source;
use crate::reuse::{Policy, summary};
use crate::workload;

pub fn parse(text: &str) -> KernelModule {
    let parsed = workload::parse(&Source::new("test", &format!("version: 1\n{text}")));
    parsed.unwrap_or_else(|error| panic!("{error}\n{text}")).module
}

/// A function's entry. Statements are parted by `;`, and `HEADING {` ... `}` nests them.
pub fn function(name: &str, keys: &str, body: &str) -> String {
    let mut text = format!("  - name: {name}\n");
    text.extend(keys.split(';').map(|key| format!("    {}\n", key.trim())));
    text += "    body:\n";
    let mut depth = 6;
    for statement in body.replace('{', ":;").replace('}', ";};").split(';').map(str::trim) {
        match statement {
            "" => {}
            "}" => depth -= 4,
            _ => text += &format!("{:depth$}- {}\n", "", statement.replace(" :", ":")),
        }
        depth += if statement.ends_with(':') { 4 } else { 0 };
    }
    text
}

pub fn module(globals: &str, functions: &[String]) -> KernelModule {
    parse(&format!("globals: {{{globals}}}\nfunctions:\n{}", functions.concat()))
}

pub fn example(name: &str) -> KernelModule {
    workload::load(&format!("analyses/{name}")).unwrap().module
}

pub fn target(name: &str) -> Target {
    Target::load(name, &[]).unwrap()
}

/// The module after one variant has run, and what it found.
pub fn after(module: &KernelModule, target: &Target, variant: &str) -> (KernelModule, AnalysisResults) {
    let mut module = module.clone();
    let results = run(&mut module, target, &AnalysisChoices::only(variant.parse().unwrap()), &mut Store::default());
    (module, results)
}

pub struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options.choose(&mut self.0).unwrap().clone()
    }
}

#[test]
fn variants_are_found_by_name() {
    assert!(AnalysisVariant::all().all(|variant| variant.name().parse() == Ok(variant)));
    assert_eq!(" Strength_Reduction".parse(), Ok(KernelAnalysis::StrengthReduction));
    assert!("indexd".parse::<AnalysisVariant>().unwrap_err().advice().unwrap().contains("`indexed`"));
    let choices = AnalysisChoices::default().without(KernelAnalysis::Interference).with("module-scan".parse().unwrap());
    let names: Vec<_> = choices.variants().iter().map(|variant| variant.name()).collect();
    assert_eq!(names, ["module-scan", "recompute", "scan"]);
}

#[test]
fn the_policy_none_empties_every_cache() {
    let choices = AnalysisChoices::default().with("instruction-cache".parse().unwrap());
    let target = target("gfx942");
    let reuses = |name, policy| {
        let mut store = Store::new(policy);
        run(&mut example(name), &target, &choices, &mut store);
        summary(&store.events).iter().map(|tally| tally.reused).sum::<u64>()
    };
    for name in ["inlining", "interference", "delinearization"] {
        assert!(reuses(name, Policy::Cached) > 0, "{name}");
        assert_eq!(reuses(name, Policy::None), 0, "{name}");
    }
}

#[test]
fn work_grows_as_each_variant_promises() {
    let cases = [
        ("module-scan", "globals-scanned", 4.0),
        ("callee-scan", "globals-scanned", 2.0),
        ("lookup-dyn", "kernel-attribute-lookups", 4.0),
        ("cached-generic", "kernel-attribute-lookups", 2.0),
        ("recompute", "delinearizations", 4.0),
        ("instruction-cache", "delinearizations", 2.0),
        ("sized-cache", "delinearizations", 2.0),
        ("scan", "candidate-basis-differences", 4.0),
        ("filtered", "bases-visited", 4.0),
        ("indexed", "candidate-basis-differences", 2.0),
        ("indexed", "bases-visited", 2.0),
    ];
    let target = target("sm_80");
    let with_bonus = self::target("z16");
    for (variant, counter, factor) in cases {
        let analysis = variant.parse::<AnalysisVariant>().unwrap().analysis();
        let work = |size| {
            let module = workload::parse(&workload::large_module(analysis, size, None).unwrap()).unwrap().module;
            let target = if analysis == KernelAnalysis::Inlining { &with_bonus } else { &target };
            after(&module, target, variant).1.counters[counter] as f64
        };
        let growth = work(32) / work(16);
        assert!((growth / factor - 1.0).abs() < 0.1, "{variant}: {counter} grew {growth} times");
    }
}
