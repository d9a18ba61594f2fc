//! Generated workloads, on every target and under every strategy, through every phase and the checker.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::driver::fuzz;
use super::parsers::open;
use crate::compile::{Options, run};
use crate::diagnostic::Result;
use crate::iglp::Strategy;
use crate::reuse::Policy;
use crate::target::Target;
use crate::yaml;

fn function(random: &mut ChaCha8Rng) -> String {
    let iglp = format!("iglp: {}", random.random_range(0..4));
    if random.random_bool(0.1) {
        let layout = ["km_kn_mn", "km_nk_mn", "mk_kn_mn", "mk_nk_mn"].choose(random).unwrap();
        let (element, prefetch) = (["f16", "bf16", "f32"].choose(random).unwrap(), random.random_range(0..3));
        let shape = "tile: 32x32, k_step: 16, waves: 1";
        return format!("gemm: {{layout: {layout}, {shape}, element: {element}, prefetch: {prefetch}, {iglp}}}");
    }
    let directives = if random.random_bool(0.3) { iglp } else { format!("groups: {}", random.random_range(0..12)) };
    let (seed, size) = (random.random::<u32>(), random.random_range(1..120));
    let (width, density) = (random.random_range(1..=size), random.random_range(0..=10) as f32 / 10.0);
    format!("random: {{seed: {seed}, size: {size}, width: {width}, density: {density}, {directives}}}")
}

/// A workload whose first line gives the strategy, the reuse policy and the waves.
fn make(random: &mut ChaCha8Rng) -> String {
    let target = *Target::built_in_names().collect::<Vec<_>>().choose(random).unwrap();
    let strategy = *Strategy::built_in_names().collect::<Vec<_>>().choose(random).unwrap();
    let strategy = if random.random_bool(0.5) { strategy } else { "own" };
    let (reuse, waves) = (["cached", "none", "static"].choose(random).unwrap(), random.random_range(1..=3));
    let count = if random.random_bool(0.2) { 2 } else { 1 };
    let functions: String = (0..count).map(|n| format!("  - {{name: f{n}, {}}}\n", function(random))).collect();
    format!("# {strategy} {reuse} {waves}\nversion: 1\ntarget: {target}\nfunctions:\n{functions}")
}

pub fn take(text: &str) -> Result<()> {
    let [_, strategy, reuse, waves] = text.lines().next().unwrap().split(' ').collect::<Vec<_>>()[..] else { panic!() };
    let options = Options {
        strategy: (strategy != "own").then(|| Strategy::load(strategy).unwrap()),
        reuse: yaml::decode::<Policy>(&reuse.into()).unwrap(),
        waves: waves.parse().unwrap(),
        verify: true,
        ..Options::default()
    };
    let outcome = open("fuzz.yaml", text).and_then(|input| run(&input, &options));
    for compiled in outcome.unwrap_or_else(|error| panic!("{error}")).functions {
        assert!(compiled.occupancy > 0 && compiled.estimate.cycles > 0.0);
    }
    Ok(())
}

#[test]
fn every_phase() {
    fuzz("phases", 30, make, take);
}

#[test]
fn junctions_change_no_order() {
    let make = |random: &mut ChaCha8Rng| {
        let group = |random: &mut ChaCha8Rng| {
            let mask = ["valu", "mfma", "ds", "alu", "valu|ds|vmem"].choose(random).unwrap();
            format!("{mask}:{}@{}", random.random_range(1..20), u8::from(random.random_bool(0.2)))
        };
        let pipeline: Vec<String> = (0..random.random_range(2..6)).map(|_| group(random)).collect();
        let target = ["gfx942", "gfx1100", "z16", "sm_90"].choose(random).unwrap();
        let (seed, width) = (random.random::<u32>(), random.random_range(4..60));
        let function = format!("{{name: f, random: {{seed: {seed}, size: 60, width: {width}}}}}");
        format!("# {}\n{{version: 1, target: {target}, functions: [{function}]}}", pipeline.join(" "))
    };
    fuzz("junctions", 40, make, |text| {
        let input = open("fuzz.yaml", text)?;
        let strategy = Some(Strategy::parse_line(&text.lines().next().unwrap()[2..])?);
        let picks = |junction_threshold| -> Result<String> {
            let options = Options { strategy: strategy.clone(), junction_threshold, trace: true, ..Options::default() };
            let attempts = &run(&input, &options)?.functions[0].attempts;
            Ok(format!("{:?}", Vec::from_iter(attempts.iter().map(|attempt| (&attempt.after, &attempt.picks)))))
        };
        assert!(picks(0)? == picks(usize::MAX)?, "the picks or the order of their rivals differ");
        Ok(())
    });
}
