//! Random functions with tuples, parts, copies, constants, calls and loops, at any pressure.

use std::fmt::Write;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::mir::testing;
use crate::program::Function;
use crate::target::Target;

/// Each class with its number of `subN` parts. A constant has the first class.
struct Dialect {
    classes: &'static [(&'static str, u32)],
    constant: &'static str,
}

fn dialect(target: &str) -> Dialect {
    const AMD: [(&str, u32); 9] = [
        ("vgpr_32", 1),
        ("vreg_64_align2", 2),
        ("vreg_96", 3),
        ("vreg_128_align2", 4),
        ("vreg_512_align2", 16),
        ("sgpr_32", 1),
        ("sgpr_128", 4),
        ("av_64_align2", 2),
        ("areg_128_align2", 4),
    ];
    match &target[..4.min(target.len())] {
        "gfx9" => Dialect { classes: &AMD, constant: "V_MOV_B32_e32" },
        "gfx1" => Dialect { classes: &AMD[..7], constant: "V_MOV_B32_e32" },
        "z15" | "z16" => Dialect { classes: &[("gr64bit", 1), ("vr128bit", 1), ("gr128bit", 1)], constant: "LGHI" },
        _ => Dialect { classes: &[("b32", 1), ("b64", 2), ("b128", 4), ("b1", 1)], constant: "MOV_B32_i" },
    }
}

/// `values` registers, each of which is read somewhere after any point with even odds.
pub fn function(target: &str, seed: u64, values: usize, block_length: usize) -> (Target, Function) {
    const BLOCKS: usize = 4;
    let (random, dialect) = (&mut ChaCha8Rng::seed_from_u64(seed), dialect(target));
    let classes: Vec<_> = (0..values).map(|_| *dialect.classes.choose(random).unwrap()).collect();
    let name = |random: &mut ChaCha8Rng, id: usize| match classes[id] {
        (class, parts @ 2..) if random.random_bool(0.4) => {
            format!("%{id}.sub{}:{class}", random.random_range(0..parts))
        }
        (class, _) => format!("%{id}:{class}"),
    };
    let mut text = String::new();
    for block in 0..BLOCKS {
        writeln!(text, "bb.{block}:").unwrap();
        if block + 1 < BLOCKS {
            writeln!(text, "successors: %bb.{}, %bb.{}", block + 1, random.random_range(1..BLOCKS)).unwrap();
        }
        for step in 0..if block == 0 { values } else { block_length } {
            let to = if block == 0 { step } else { random.random_range(0..values) };
            let known = if block == 0 { step } else { values };
            let [a, b] = [(); 2].map(|()| random.random_range(0..known.max(1)));
            let (whole, other) =
                (format!("%{to}:{}", classes[to].0), (0..known).rfind(|&id| id <= a && classes[id] == classes[to]));
            let line = match (random.random_range(0..12), other) {
                (0..=2, Some(from)) => format!("{whole} = COPY %{from}"),
                (3..=6, _) if classes[to] == dialect.classes[0] => format!("{whole} = {} {step}", dialect.constant),
                (7, _) if known > 0 && a != to => format!("early-clobber {whole} = WORK {}", name(random, a)),
                (8, _) if block > 0 && random.random_bool(0.2) => "WORK CustomRegMask()".to_owned(),
                (9, _) if block > 0 => format!("{whole} = WORK {whole}, {}", name(random, a)),
                (10, _) if classes[to].1 > 1 => format!("undef %{to}.sub1:{} = WORK", classes[to].0),
                _ if block == 0 => format!("{whole} = WORK"),
                _ => format!("{} = WORK {}, {}", name(random, to), name(random, a), name(random, b)),
            };
            writeln!(text, "{line}").unwrap();
        }
    }
    testing::function(target, &text)
}
