//! One function's final code and nothing else, for a search that asks thousands of times.

use super::driver::{Driver, Pass, PassState};
use super::{Compiled, Options};
use crate::diagnostic::Result;
use crate::program::{Budget, Function, Launch};
use crate::regalloc::{self, Spills};
use crate::reuse::{Phase, Store};
use crate::target::Target;

#[derive(Clone, Debug)]
pub struct Forecast {
    /// With its waits and nops.
    pub code: Function,
    pub occupancy: u32,
    pub spills: Spills,
}

impl Forecast {
    pub fn of(compiled: &Compiled) -> Self {
        Self { code: compiled.after(Phase::Waits).clone(), occupancy: compiled.occupancy, spills: compiled.spills }
    }
}

/// What [`super::function`] makes of a function, without its record of each phase.
pub fn forecast(
    target: &Target,
    function: Function,
    launch: Launch,
    options: &Options,
    store: &mut Store,
) -> Result<Forecast> {
    let budget = Budget::new(target, &function.attributes);
    let mut state = PassState::from(function);
    let driver = Driver { target, options };
    driver.run(Pass::PreRa..=Pass::Allocation, &mut state, store, &mut ())?;
    let usage = regalloc::usage(target, &state.function);
    let spills = regalloc::spills(&state.function);
    driver.run(Pass::PostRa..=Pass::Waits, &mut state, store, &mut ())?;
    let occupancy = launch.occupancy(target, &state.function.attributes, budget.final_occupancy(usage))?;
    Ok(Forecast { code: state.function, occupancy, spills })
}
