//! The same functions in other orders.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::finding::changed_blocks;
use super::{Company, Study};
use crate::diagnostic::Result;
use crate::program::Function;
use crate::reuse::Phase;

/// The orders that were tried, of the functions that carry state.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Orders {
    /// Whether there are no others. If there are, these are a seeded sample.
    pub exhaustive: bool,
    /// The given order comes first.
    pub tried: Vec<Order>,
}

/// One order.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Order {
    /// The functions' names.
    pub functions: Vec<String>,
    /// The estimated cycles of each.
    pub cycles: Vec<f64>,
    /// Those whose final opcodes are not those that they have alone.
    pub affected: Vec<String>,
}

impl Company<'_> {
    /// Tries at most `limit` orders.
    pub fn orders(&self, study: &Study, limit: usize, seed: u64) -> Result<Orders> {
        let members = self.functions.iter().zip(&study.functions);
        let carriers: Vec<&Function> =
            members.filter(|(_, member)| member.carries_state).map(|(function, _)| function).collect();
        let alone: Vec<Result<_>> = carriers.par_iter().map(|&function| self.run([function], study.policy)).collect();
        let alone = alone.into_iter().collect::<Result<Vec<_>>>()?;
        let try_order = |order: Vec<usize>| {
            let run = self.run(order.iter().map(|&position| carriers[position]), study.policy)?;
            let affected = order.iter().zip(&run.functions).filter(|&(&position, compiled)| {
                !changed_blocks(alone[position].functions[0].after(Phase::Waits), compiled.after(Phase::Waits))
                    .is_empty()
            });
            Ok(Order {
                functions: run.functions.iter().map(|compiled| compiled.name().to_owned()).collect(),
                cycles: run.functions.iter().map(|compiled| compiled.estimate.cycles).collect(),
                affected: affected.map(|(_, compiled)| compiled.name().to_owned()).collect(),
            })
        };
        let (orders, exhaustive) = permutations(carriers.len(), limit, seed);
        let tried: Vec<Result<Order>> = orders.into_par_iter().map(try_order).collect();
        Ok(Orders { exhaustive, tried: tried.into_iter().collect::<Result<_>>()? })
    }
}

/// Different orders of `size` things, sorted and starting with the plain one, and whether they are all.
pub fn permutations(size: usize, limit: usize, seed: u64) -> (Vec<Vec<usize>>, bool) {
    let possible = (1..=size).fold(1, usize::saturating_mul);
    let (mut order, mut random) = (Vec::from_iter(0..size), ChaCha8Rng::seed_from_u64(seed));
    let mut orders = std::collections::BTreeSet::new();
    while orders.len() < possible.min(limit) {
        orders.insert(order.clone());
        order.shuffle(&mut random);
    }
    (orders.into_iter().collect(), possible <= limit)
}
