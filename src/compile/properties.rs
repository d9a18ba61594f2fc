//! Random workloads, on every target and under every strategy, through every phase and the checker.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Input, Opening, Options, run};
use crate::diagnostic::Source;
use crate::pipeline::Strategy;
use crate::reuse::Policy;
use crate::target::Target;

/// `SCHEDLAB_CASES` asks for a longer search.
const USUAL_CASES: u64 = 40;

fn workload(random: &mut ChaCha8Rng) -> String {
    let directives = match random.random_range(0..3) {
        0 => format!("iglp: {}", random.random_range(0..4)),
        _ => format!("groups: {}", random.random_range(0..12)),
    };
    let (seed, size) = (random.random::<u32>(), random.random_range(1..120));
    let (width, density) = (random.random_range(1..=size), random.random_range(0..=10) as f32 / 10.0);
    let parameters = format!("seed: {seed}, size: {size}, width: {width}, density: {density}, {directives}");
    format!("{{version: 1, functions: [{{name: random, random: {{{parameters}}}}}]}}")
}

#[test]
fn the_checker_accepts_every_phase_of_random_workloads() {
    let cases = std::env::var("SCHEDLAB_CASES").map_or(USUAL_CASES, |cases| cases.parse().unwrap());
    let strategies: Vec<_> = Strategy::built_in_names().collect();
    for (case, target) in (0..cases).zip(Target::built_in_names().collect::<Vec<_>>().into_iter().cycle()) {
        let random = &mut ChaCha8Rng::seed_from_u64(case);
        let text = workload(random);
        let strategy = strategies.choose(random).copied().filter(|_| random.random_bool(0.5));
        let reuse = *[Policy::Cached, Policy::None, Policy::Static].choose(random).unwrap();
        let context = format!("case {case}: {text} on {target}, strategy {strategy:?}, reuse {reuse:?}");

        let opening = Opening { target: Some(target.to_owned()), ..Opening::default() };
        let input = Input::of_source(Source::new("random.yaml", &text), &opening).expect(&context);
        let strategy = strategy.map(|name| Strategy::load(name).unwrap());
        let outcome = run(&input, &Options { strategy, reuse, verify: true, ..Options::default() }).expect(&context);
        assert!(outcome.functions[0].occupancy > 0, "{context}");
    }
}
