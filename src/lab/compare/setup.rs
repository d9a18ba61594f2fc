//! One way to compile a function on a given target.

use std::borrow::Cow;

use crate::compile::{self, Compiled, Options, Unit};
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::{Solver, Strategy};
use crate::program::{Budget, Function};
use crate::reuse::Store;
use crate::target::{Picker, Target};

#[derive(Clone, Debug)]
pub struct Setup {
    /// Absent for the input's own directives.
    pub strategy: Option<Strategy>,
    pub solver: Solver,
    pub post_ra: bool,
    pub occupancy: Option<u32>,
}

impl Setup {
    pub fn reference() -> Result<Self> {
        Ok(Self { strategy: Some(Strategy::load("none")?), solver: Solver::Greedy, post_ra: true, occupancy: None })
    }

    pub fn has_directives(&self) -> bool {
        !self.strategy.as_ref().and_then(Strategy::directives).is_some_and(<[_]>::is_empty)
    }

    pub fn strategy_name(&self) -> &str {
        match &self.strategy {
            None => "as written",
            Some(_) if !self.has_directives() => "no directives",
            Some(strategy) => strategy.name(),
        }
    }

    /// The strategy, then all that differs from an ordinary compile.
    pub fn label(&self) -> String {
        let parts = [
            Some(self.strategy_name().to_owned()),
            (self.solver == Solver::Exact).then(|| "exact solver".to_owned()),
            (!self.post_ra).then(|| "post-RA off".to_owned()),
            self.occupancy.map(|waves| format!("occupancy {waves}")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    /// Compiles the functions in turn, as one process would. None takes llc's allocation, which only
    /// the input's own directives could have.
    pub fn compile<'a>(
        &self,
        target: &'a Target,
        functions: &'a [Function],
        options: &Options,
    ) -> impl Iterator<Item = Result<Compiled>> + use<'a> {
        let mut target = Cow::Borrowed(target);
        if !self.post_ra {
            target.to_mut().compiler.scheduling.post_ra.picker = Picker::Off;
        }
        let options = Options { strategy: self.strategy.clone(), solver: self.solver, waves: 1, ..options.clone() };
        let (mut store, occupancy) = (Store::new(options.reuse), self.occupancy);
        functions.iter().cloned().map(move |mut function| {
            occupancy.map(|waves| ask_for_occupancy(&target, &mut function, waves)).transpose()?;
            compile::function(&target, Unit::from(function), &options, &mut store)
        })
    }
}

/// Sets the attribute that an author would: the one for waves or, failing that, the one for registers.
fn ask_for_occupancy(target: &Target, function: &mut Function, waves: u32) -> Result<()> {
    if function.allocated {
        return Err(Diagnostic::new("its registers are allocated already, so its occupancy is fixed"));
    }
    let (names, attributes) = (&target.occupancy.attributes, &mut function.attributes);
    attributes.occupancy = None;
    attributes.named.retain(|name, _| ![&names.waves, &names.vector, &names.scalar].contains(&name));
    let free = Budget::new(target, attributes);
    let (fewest, most) = (free.min_waves, free.max_waves.min(free.occupancy_ceiling));
    if !(fewest..=most).contains(&waves) {
        let range = if fewest < most { format!("{fewest} to {most}") } else { most.to_string() };
        return Err(Diagnostic::new(format!("the target, workgroup size and shared memory allow occupancy {range}")));
    }
    if !names.waves.is_empty() {
        attributes.named.insert(names.waves.clone(), format!("{waves},{waves}"));
    } else if !names.vector.is_empty() {
        attributes.named.insert(names.vector.clone(), free.vector_limit(waves).to_string());
    }
    Ok(())
}
