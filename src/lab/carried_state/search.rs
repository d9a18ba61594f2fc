//! Seeded workloads, tried until one has a finding.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use super::options::{ReentryOptions, ReproducerFormat};
use super::result::SeedSearch;
use super::shrink::InterestingnessTest;
use super::test_case::TestCase;
use super::workload_text::WorkloadText;
use crate::compile::Opening;
use crate::diagnostic::{Result, Source};
use crate::progress::{self, Progress};
use crate::{workload, yaml};

const DEFAULT_TRIES: usize = 200;

/// Gives the last workload that it tried, too.
pub fn first_with_finding(
    test: &InterestingnessTest,
    opening: &Opening,
    options: &ReentryOptions,
    progress: &dyn Progress,
) -> Result<(SeedSearch, TestCase)> {
    let budget = options.budget.unwrap_or(DEFAULT_TRIES);
    progress.begin("searching", Some(budget as u64));
    let mut tried = 0;
    loop {
        progress::check(progress)?;
        let seed = options.seed.wrapping_add(tried as u64);
        let case = generate(seed, opening)?.with_compiler(test.compiler);
        let mut has_finding = test.finding_if_valid(&case)?.is_some();
        // The compiler selects its own instructions for IR, and the finding must show in those too.
        if has_finding && options.reproducer_format == Some(ReproducerFormat::Ir) {
            has_finding = test.finding_if_valid(&case.for_compiler()?)?.is_some();
        }
        tried += 1;
        progress.advance(1);
        if has_finding || tried >= budget {
            return Ok((SeedSearch { tried, found: has_finding.then_some(seed) }, case));
        }
    }
}

/// One to three GEMMs, or as many attention kernels, of which some have their loop twice.
pub fn generate(seed: u64, opening: &Opening) -> Result<TestCase> {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    // The two strategies keep their counts apart, so a mixture would show less.
    let function = if random.random_ratio(1, 4) { attention } else { gemm };
    let functions: Vec<Value> = (0..random.random_range(1..=3u8)).map(|number| function(number, random)).collect();
    let file = json!({"version": yaml::VERSION, "functions": functions});
    let module = workload::parse(&Source::new("<generated>", &file.to_string()))?.module;
    let mut file = WorkloadText::read(&workload::to_yaml(&module, opening.target.as_deref())?)?;
    (0..functions.len()).filter(|_| random.random_ratio(1, 2)).for_each(|function| file.repeat_loop(function));
    Ok(TestCase::of_workload(file.text()?, opening))
}

fn attention(number: u8, random: &mut ChaCha8Rng) -> Value {
    let probabilities = pick(random, &["f16", "f32"]);
    let iglp = pick(random, &[2, 2, 2, 3]);
    json!({"name": format!("attention{number}"), "attention": {"probabilities": probabilities, "iglp": iglp}})
}

fn gemm(number: u8, random: &mut ChaCha8Rng) -> Value {
    json!({
        "name": format!("gemm{number}"),
        // Few registers for each wave bring on the later pre-RA stages, and so re-entry.
        "attributes": {"amdgpu-waves-per-eu": pick(random, &["1,2", "3,8", "6,8"])},
        "gemm": {
            "layout": pick(random, &["km_kn_mn", "km_nk_mn", "mk_kn_mn", "mk_nk_mn"]),
            "tile": pick(random, &["64x64", "128x128", "256x128"]),
            "k_step": pick(random, &[16, 16, 32]),
            "prefetch": pick(random, &[0, 1, 1]),
            "iglp": pick(random, &[0, 1, 1, 1]),
        },
    })
}

fn pick<T: Copy>(random: &mut ChaCha8Rng, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len() as u32) as usize]
}
