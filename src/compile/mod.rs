//! The order of analyses, phases and stages, from an input to an outcome.

mod caveats;
mod checkpoint;
mod driver;
pub mod export;
mod forecast;
mod groups;
mod input;
mod limits;
mod options;
mod outcome;
mod recorder;
mod replay;
mod unit;

use rayon::prelude::*;

pub use checkpoint::{Checkpoint, RunOrigin};
pub use driver::{Driver, Pass, PassObserver, PassState};
pub use forecast::{Forecast, forecast};
pub use groups::{
    FunctionGroups, GroupMatcher, GroupOutcome, GroupRequest, GroupStatus, GroupTally, PhaseGroups, PipelineOutcome,
    Positions, RegionGroups, positions, without_spare_slots,
};
pub use input::{
    Calibration, CompiledIr, ConditionSource, Conditions, Content, Input, OTHER_RELEASE, Opening, suite_members,
};
pub use options::Options;
pub use outcome::{Allocator, Compiled, Misprediction, Outcome, misprediction_warning, unsafe_warning};
pub use replay::replay;
pub use unit::{FinalCode, Unit, install};

use self::recorder::Recorder;
use crate::diagnostic::{Diagnostic, ErrorKind, Result};
use crate::iglp::carries_state;
use crate::program::Function;
use crate::progress::{self, Progress};
use crate::reuse::{Policy, Store};
use crate::sim::MAX_WAVES;
use crate::target::Target;
use crate::threads;

/// Below this many instructions in all, starting threads costs more than it saves.
const WORTH_THREADS: usize = 2000;

/// Takes every function of an input through all phases. For IR and source as written, the code is the compiler's own.
pub fn run(input: &Input, options: &Options) -> Result<Outcome> {
    run_watched(input, options, &())
}

/// The same, with a step of `progress` for each function.
pub fn run_watched(input: &Input, options: &Options, progress: &dyn Progress) -> Result<Outcome> {
    if !(1..=MAX_WAVES).contains(&options.waves) {
        return Err(Diagnostic::new(format!("from 1 to {MAX_WAVES} waves can be simulated, not {}", options.waves)));
    }
    progress::check(progress)?;
    let options = &Options { solver: input.solver_for(options), ..options.clone() };
    let mut store = Store::new(options.reuse);
    let mut warnings = input.warnings.clone();
    let units = input.units(options, &mut store, &mut warnings)?;
    progress.begin("functions", Some(units.len() as u64));
    let compile = |unit: Unit, store: &mut Store| {
        progress::check(progress)?;
        function(&input.target, unit, options, store).inspect(|_| progress.advance(1))
    };
    let functions = each(units, |unit| &unit.function, &mut store, compile).map_err(|error| {
        // The model was only standing in for the compiler, whose own words say more.
        input.ir().and_then(CompiledIr::failure).filter(|_| error.kind() == ErrorKind::Allocation).unwrap_or(error)
    })?;
    Ok(Outcome::new(&input.target, functions, store, warnings))
}

/// Takes one function through all phases.
pub fn function(target: &Target, unit: Unit, options: &Options, store: &mut Store) -> Result<Compiled> {
    let is_final = unit.is_final;
    let mut recorder = Recorder::new(target, unit, options)?;
    let mut state = PassState::from(recorder.input().clone());
    if !is_final {
        Driver { target, options }.run(Pass::ALL, &mut state, store, &mut recorder)?;
    }
    recorder.finish(state)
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
    threads::start()?;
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
