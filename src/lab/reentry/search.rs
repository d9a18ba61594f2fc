//! Seeded workloads, tried until one shows a fault.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::statements::Statements;
use super::{Case, Form, Oracle};
use crate::compile::Opening;
use crate::diagnostic::{Result, Source};
use crate::{workload, yaml};

/// How a search went.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Search {
    /// How many workloads it tried.
    pub tried: usize,
    /// The seed of the one that showed a fault. Absent if the tries ran out.
    pub found: Option<u64>,
}

/// Tries the seeds from `first` on, and gives the last workload that it tried. With `as_ir`, the
/// fault must show in llc's own selection of instructions too.
pub fn search(
    oracle: &Oracle<'_>,
    opening: &Opening,
    (first, budget): (u64, usize),
    as_ir: bool,
    progress: &dyn Fn(),
) -> Result<(Search, Case)> {
    let mut tried = 0;
    loop {
        let seed = first.wrapping_add(tried as u64);
        let case = generate(seed, opening)?;
        tried += 1;
        progress();
        // One that needs more registers than it may have shows nothing.
        let fails = |case: &Case| matches!(oracle.fault(case), Ok(Some(_)));
        let found = (fails(&case) && (!as_ir || fails(&case.for_llc()?))).then_some(seed);
        if found.is_some() || tried >= budget {
            return Ok((Search { tried, found }, case));
        }
    }
}

/// One to three GEMMs, or as many attention kernels, of which some have their loop twice.
pub fn generate(seed: u64, opening: &Opening) -> Result<Case> {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    // The two strategies keep their counts apart, so a mixture would show less.
    let function = if random.random_ratio(1, 4) { attention } else { gemm };
    let functions: Vec<Value> = (0..random.random_range(1..=3u8)).map(|number| function(number, random)).collect();
    let file = json!({"version": yaml::VERSION, "functions": functions});
    let module = workload::parse(&Source::new("<generated>", &file.to_string()))?.module;
    let mut file = Statements::read(&workload::to_yaml(&module, opening.target.as_deref())?)?;
    (0..functions.len()).filter(|_| random.random_ratio(1, 2)).for_each(|function| file.repeat_loop(function));
    Ok(Case { form: Form::Workload, text: file.text()?, opening: opening.clone() })
}

fn attention(number: u8, random: &mut ChaCha8Rng) -> Value {
    let (probabilities, iglp) = (pick(random, &["f16", "f32"]), pick(random, &[2, 2, 2, 3]));
    json!({"name": format!("attention{number}"), "attention": {"probabilities": probabilities, "iglp": iglp}})
}

fn gemm(number: u8, random: &mut ChaCha8Rng) -> Value {
    json!({
        "name": format!("gemm{number}"),
        // Few registers for each wave make a region re-enter.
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
