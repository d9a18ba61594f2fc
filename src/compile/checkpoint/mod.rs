//! Stopping a run after a scheduler, and going on from there in another process.
//!
//! A checkpoint holds what the schedulers decided and the state that they left. Lowering and
//! allocation carry no state and follow from those, so a resumed run does them again.

mod arrangement;
mod file;
mod fingerprint;
mod origin;
mod passes;
mod refusal;
#[cfg(test)]
mod tests;
mod version_1;

use serde::{Deserialize, Serialize};

pub use self::origin::RunOrigin;
use self::passes::{Resuming, SavedFunction, Saving};
use self::refusal::damaged;
use super::{Compiled, Driver, Input, Options, Outcome, Pass, PassState, Recorder, Unit};
use crate::compiler::Scheduler;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::reuse::Store;

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Checkpoint {
    /// Of the format, which says what the fingerprints are of. The file has it outside the checksum.
    #[serde(skip)]
    version: u64,
    origin: RunOrigin,
    functions: Vec<SavedFunction>,
}

impl Checkpoint {
    pub fn text(&self) -> Result<String> {
        let state =
            serde_json::to_value(self).map_err(|error| Diagnostic::new(format!("cannot save the run: {error}")))?;
        Ok(file::seal(self.version, state))
    }

    pub fn read(source: &Source) -> Result<Self> {
        let (version, state) = file::unseal(source)?;
        let saved = Self::deserialize(&state).map_err(|error| damaged(&error.to_string()))?;
        Ok(Self { version, ..saved })
    }

    /// Whether the model was given a strategy, and not the input with its directives.
    pub fn has_strategy(&self) -> bool {
        self.origin.strategy.is_some()
    }

    /// Takes every function as far as the end of a scheduler.
    pub fn take(input: &Input, origin: RunOrigin, options: &Options, last: Scheduler) -> Result<Self> {
        refuse_assembly(input)?;
        let options = &Options { solver: input.solver_for(options), ..options.clone() };
        let driver = Driver { target: &input.target, options };
        let stop = |unit: Unit, store: &mut Store| {
            let mut fork = store.fork(&unit.function.name);
            let recorder = Recorder::new(&input.target, unit, options)?;
            let mut state = PassState::from(recorder.input().clone());
            let mut saving = Saving::new(recorder);
            driver.run(Pass::PreRa..=last.into(), &mut state, &mut fork, &mut saving)?;
            store.merge(fork.clone());
            Ok(saving.finish(fork))
        };
        let mut store = Store::new(options.reuse);
        let units = input.units(options, &mut store, &mut Vec::new())?;
        let functions = super::each(units, |unit| &unit.function, &mut store, stop)?;
        Ok(Self { version: file::VERSION, origin, functions })
    }

    /// Gives the outcome of one straight run.
    pub fn resume(self, input: &Input, origin: &RunOrigin, options: &Options) -> Result<Outcome> {
        if options.trace || options.graphs {
            let message = "a saved run keeps no graphs and no picks, so it cannot give a trace, HTML or DOT";
            return Err(Diagnostic::new(message).help("leave out --resume"));
        }
        refuse_assembly(input)?;
        let options = &Options { solver: input.solver_for(options), ..options.clone() };
        let mut warnings = input.warnings.clone();
        let saved = match self.version {
            1 => version_1::migrate(self.origin, origin, options, &mut warnings),
            _ => self.origin,
        };
        saved.check(origin)?;
        let mut store = Store::new(options.reuse);
        let units = input.units(options, &mut store, &mut warnings)?;
        if units.len() != self.functions.len() {
            return Err(damaged("it has another number of functions"));
        }
        let driver = Driver { target: &input.target, options };
        let pairs = units.into_iter().zip(self.functions).collect();
        let resume = |(unit, saved), store: &mut Store| resume_function(driver, unit, saved, store);
        let functions = super::each(pairs, |(unit, _)| &unit.function, &mut store, resume)?;
        Ok(Outcome::new(&input.target, functions, store, warnings))
    }
}

fn resume_function(driver: Driver, unit: Unit, mut saved: SavedFunction, whole: &mut Store) -> Result<Compiled> {
    let recorder = Recorder::new(driver.target, unit, driver.options)?;
    let mut state = PassState::from(recorder.input().clone());
    let mut store = std::mem::take(&mut saved.store);
    if store.policy != driver.options.reuse {
        return Err(damaged("its parts do not belong together"));
    }
    // A run that was stopped after allocation has that pass's events in its store already.
    let mut scratch = store.clone();
    let working = if saved.is_past_allocation() { &mut scratch } else { &mut store };
    if saved.lacks_slot_gaps() {
        let mut again = state.clone();
        driver.run(Pass::PreRa..=Pass::PreRa, &mut again, &mut Store::new(driver.options.reuse), &mut ())?;
        saved.supply_slot_gaps(again.function.slot_gaps);
    }
    let mut resuming = Resuming::new(recorder, saved)?;
    driver.run(Pass::ALL, &mut state, working, &mut resuming)?;
    whole.merge(store);
    resuming.recorder.finish(state)
}

fn refuse_assembly(input: &Input) -> Result<()> {
    if input.is_assembly() {
        return Err(Diagnostic::new(format!("`{}` is final code, so it has no phase to stop after", input.name)));
    }
    Ok(())
}
