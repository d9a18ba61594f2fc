//! The order of analyses, phases and stages, from an input to an outcome.

mod caveats;
mod checkpoint;
mod forecast;
mod groups;
mod input;
mod limits;
mod options;
mod outcome;
mod phases;
mod replay;
mod twins;

use rayon::prelude::*;

pub use checkpoint::{Checkpoint, Origin};
pub use forecast::{Forecast, forecast};
pub use groups::{
    FunctionGroups, GroupMatcher, GroupOutcome, GroupRequest, GroupStatus, GroupTally, PhaseGroups, PipelineOutcome,
    Positions, RegionGroups, positions,
};
pub use input::{CompiledIr, Content, Input, Opening, USUAL_TARGET};
pub use options::Options;
pub use outcome::{Allocator, Compiled, Outcome};
pub use phases::{Unit, function, install};
pub use replay::replay;

use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::carries_state;
use crate::program::Function;
use crate::reuse::{Policy, Store};
use crate::sim::MAX_WAVES;
use crate::target::Target;

/// Below this many instructions in all, starting threads costs more than it saves.
const WORTH_THREADS: usize = 2000;

/// Takes every function of an input through all phases.
pub fn run(input: &Input, options: &Options) -> Result<Outcome> {
    if !(1..=MAX_WAVES).contains(&options.waves) {
        return Err(Diagnostic::new(format!("from 1 to {MAX_WAVES} waves can be simulated, not {}", options.waves)));
    }
    let (mut store, mut warnings) = (Store::new(options.reuse), input.warnings.clone());
    let units = input.units(options, &mut store, &mut warnings)?;
    let functions = functions(&input.target, units, options, &mut store)?;
    Ok(Outcome::new(functions, store, warnings))
}

/// Takes functions through all phases in this order, as one compiler process would.
pub fn functions(target: &Target, units: Vec<Unit>, options: &Options, store: &mut Store) -> Result<Vec<Compiled>> {
    each(units, |unit| &unit.function, store, |unit, store| function(target, unit, options, store))
}

/// Works on each item in order or, where no function can leave state for another, all at once.
fn each<I: Send, O: Send>(
    items: Vec<I>,
    function_of: impl Fn(&I) -> &Function + Sync,
    store: &mut Store,
    work: impl Fn(I, &mut Store) -> Result<O> + Sync,
) -> Result<Vec<O>> {
    let sizes = || items.iter().map(|item| function_of(item).instructions.len());
    let is_small = sizes().sum::<usize>() - sizes().max().unwrap_or(0) < WORTH_THREADS;
    if is_small || store.policy == Policy::Static && items.iter().any(|item| carries_state(function_of(item))) {
        return items.into_iter().map(|item| work(item, store)).collect();
    }
    let apart = |item: I| {
        let mut fork = store.fork(&function_of(&item).name);
        (work(item, &mut fork), fork)
    };
    let results: Vec<(Result<O>, Store)> = items.into_par_iter().map(apart).collect();
    let merge = |(result, fork): (Result<O>, Store)| {
        store.merge(fork);
        result
    };
    results.into_iter().map(merge).collect()
}
