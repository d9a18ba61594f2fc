//! The workload of each seed.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Map, Value, json};

use crate::diagnostic::{Result, Source};
use crate::{workload, yaml};

const CLASSES: [&str; 8] = ["matrix", "valu", "trans", "salu", "ds_read", "ds_write", "vmem_read", "vmem_write"];

/// One random loop, whose size, shape, mix, directives and limit on registers are random too.
pub fn workload(seed: u64, has_directives: bool) -> Result<Source> {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut mix = Map::new();
    for class in CLASSES {
        // The weights must not all be zero.
        mix.insert(class.to_owned(), random.random_range(u32::from(class == "valu")..=6).into());
    }
    let mut parameters = json!({
        "seed": seed,
        "size": random.random_range(8..=120_u32),
        "width": random.random_range(1..=24_u32),
        "mix": mix,
        "density": f64::from(random.random_range(2..=10_u32)) / 10.0,
    });
    // Few registers for each wave bring on the heuristics for pressure, and the later stages.
    let waves = *["1,2", "4,8", "8,8"].choose(random).expect("there are choices");
    match random.random_range(0..4_u32) {
        _ if !has_directives => {}
        0 => parameters["iglp"] = Value::from(random.random_range(0..=3_u32)),
        1 | 2 => parameters["groups"] = Value::from(random.random_range(1..=30_u32)),
        _ => {}
    }
    let function = json!({"name": "random", "attributes": {"amdgpu-waves-per-eu": waves}, "random": parameters});
    let name = format!("seed {seed}");
    let file = Source::new(&name, &json!({"version": yaml::VERSION, "functions": [function]}).to_string());
    Ok(Source::new(name, &workload::parse(&file)?.text_with_parameters(&[], None)?))
}
