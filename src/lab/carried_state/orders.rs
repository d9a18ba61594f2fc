//! The same functions in other orders.

use std::collections::BTreeSet;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::blame::changed_blocks;
use super::options::ReentryOptions;
use super::result::{FunctionOrder, FunctionOrders};
use super::sequence::{ChosenFunctions, FunctionSequence};
use crate::diagnostic::Result;
use crate::iglp::carries_state;
use crate::progress::{self, Progress};
use crate::reuse::Phase;

/// Tries at most `limit` orders of the functions that carry state. Only a chosen one counts as affected.
pub fn try_orders(
    sequence: &FunctionSequence,
    only: ChosenFunctions,
    limit: usize,
    options: &ReentryOptions,
    progress: &dyn Progress,
) -> Result<FunctionOrders> {
    let policy = options.run.reuse;
    // A strategy of the options may give state to any function, which only its compile shows.
    let may_carry = |function: &&_| options.run.strategy.is_some() || carries_state(function);
    let candidates = sequence.functions.par_iter().filter(may_carry);
    let compiles: Vec<Result<_>> =
        candidates.map(|function| Ok((function, sequence.run([function], policy)?.functions.remove(0)))).collect();
    let mut carriers = compiles.into_iter().collect::<Result<Vec<_>>>()?;
    carriers.retain(|(_, alone)| carries_state(&alone.input));

    let try_order = |positions: Vec<usize>| {
        progress::check(progress)?;
        let run = sequence.run(positions.iter().map(|&position| carriers[position].0), policy)?;
        let mut order = FunctionOrder { functions: Vec::new(), cycles: Vec::new(), affected: Vec::new() };
        for (&position, compiled) in positions.iter().zip(&run.functions) {
            let (_, alone) = &carriers[position];
            let is_affected = !changed_blocks(alone.after(Phase::Waits), compiled.after(Phase::Waits)).is_empty();
            if is_affected && only.includes(compiled.name()) {
                order.affected.push(compiled.name().to_owned());
            }
            order.functions.push(compiled.name().to_owned());
            order.cycles.push(compiled.estimate.cycles);
        }
        progress.advance(1);
        Ok(order)
    };
    let (orders, exhaustive) = permutations(carriers.len(), limit, options.seed);
    progress.begin("trying other orders", Some(orders.len() as u64));
    let tried: Vec<Result<FunctionOrder>> = orders.into_par_iter().map(try_order).collect();
    Ok(FunctionOrders { exhaustive, tried: tried.into_iter().collect::<Result<_>>()? })
}

/// Different orders of `size` things, sorted and starting with the identity, and whether they are all.
pub fn permutations(size: usize, limit: usize, seed: u64) -> (Vec<Vec<usize>>, bool) {
    let possible = (1..=size).fold(1, usize::saturating_mul);
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut order = Vec::from_iter(0..size);
    let mut orders = BTreeSet::new();
    while orders.len() < possible.min(limit) {
        orders.insert(order.clone());
        order.shuffle(&mut random);
    }
    (orders.into_iter().collect(), possible <= limit)
}
