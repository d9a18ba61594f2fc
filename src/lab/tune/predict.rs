//! Takes versions of one function through our own phases.

use crate::compile::{self, Compiled, Driver, Forecast, Options, Pass, PassState, Unit};
use crate::diagnostic::Result;
use crate::program::{Function, Launch};
use crate::reuse::Store;
use crate::target::Target;

#[derive(Clone, Copy)]
pub struct Predictor<'a> {
    pub target: &'a Target,
    pub options: &'a Options,
    /// As the earlier functions left it. Each version starts from a copy.
    pub store: &'a Store,
    pub launch: Launch,
}

impl Predictor<'_> {
    /// With every phase on record.
    pub fn compile(self, function: Function) -> Result<Compiled> {
        let mut store = self.store.fork(&function.name);
        compile::function(self.target, Unit { launch: self.launch, ..Unit::from(function) }, self.options, &mut store)
    }

    /// The same for a caller that simulates the code itself, with the compiler's allocation if there is one.
    pub fn compile_with(self, function: Function, allocated: Option<Function>) -> Result<Compiled> {
        let mut store = self.store.fork(&function.name);
        let unit = Unit { launch: self.launch, allocated, ..Unit::from(function) };
        compile::function(self.target, unit, &Options { waves: 1, ..self.options.clone() }, &mut store)
    }

    /// As it reaches the post-RA scheduler.
    pub fn allocate(self, function: Function) -> Result<Function> {
        let mut store = self.store.fork(&function.name);
        let mut state = PassState::from(function);
        let driver = Driver { target: self.target, options: self.options };
        driver.run(Pass::PreRa..=Pass::Allocation, &mut state, &mut store, &mut ())?;
        Ok(state.function)
    }

    /// Only the final code, and faster.
    pub fn forecast(self, function: Function) -> Result<Forecast> {
        let mut store = self.store.fork(&function.name);
        compile::forecast(self.target, function, self.launch, self.options, &mut store)
    }
}
