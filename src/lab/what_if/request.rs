//! What may be changed, and how the model follows it.

use std::borrow::Cow;

use crate::compile::{self, Compiled, Input, Options, Unit};
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::{Solver, Strategy};
use crate::program::{Budget, Function};
use crate::reuse::Store;
use crate::sched::STRATEGY_ATTRIBUTE;
use crate::target::{Picker, Target};

/// LLVM takes its usual scheduler for any name that it does not know.
pub const USUAL_SCHEDULER: &str = "max-occupancy";

/// One way to compile a function on a given target. The default changes nothing.
#[derive(Clone, Debug)]
pub struct WhatIf {
    /// Replaces the hot loop's directives.
    pub strategy: Option<Strategy>,
    pub solver: Solver,
    /// The value of `amdgpu-sched-strategy` to ask for.
    pub scheduler: Option<String>,
    /// Whether the post-RA scheduler runs.
    pub post_ra: bool,
    /// The waves per SIMD to ask for.
    pub occupancy: Option<u32>,
}

impl Default for WhatIf {
    fn default() -> Self {
        Self { strategy: None, solver: Solver::Greedy, scheduler: None, post_ra: true, occupancy: None }
    }
}

impl WhatIf {
    pub fn removes_directives(&self) -> bool {
        self.strategy.as_ref().and_then(Strategy::directives).is_some_and(<[_]>::is_empty)
    }

    /// Whether its strategy sizes its groups anew for each loop.
    pub fn has_strategy_file(&self) -> bool {
        self.strategy.as_ref().is_some_and(|strategy| strategy.directives().is_none())
    }

    pub fn is_as_written(&self) -> bool {
        self.strategy.is_none() && self.solver == Solver::Greedy && self.post_ra && !self.sets_attributes()
    }

    pub(super) fn sets_attributes(&self) -> bool {
        self.occupancy.is_some() || self.scheduler.is_some()
    }

    pub fn strategy_name(&self) -> &str {
        match &self.strategy {
            None => "as written",
            Some(_) if self.removes_directives() => "no directives",
            Some(strategy) => strategy.name(),
        }
    }

    /// The strategy, then all that differs from an ordinary compile.
    pub fn label(&self) -> String {
        let mut label = self.strategy_name().to_owned();
        if self.solver == Solver::Exact {
            label += ", exact solver";
        }
        if let Some(scheduler) = &self.scheduler {
            label += &format!(", {scheduler}");
        }
        if !self.post_ra {
            label += ", post-RA off";
        }
        if let Some(waves) = self.occupancy {
            label += &format!(", occupancy {waves}");
        }
        label
    }

    /// The model's answer for each of an input's units in turn, as one process would compile them.
    ///
    /// The compiler's versions of a unit belong to its written directives, so they are left out.
    pub fn predict<'a>(
        &self,
        input: &Input,
        units: impl IntoIterator<Item = &'a Unit>,
        options: &Options,
    ) -> Vec<Result<Compiled>> {
        let mut target = Cow::Borrowed(&input.target);
        if !self.post_ra {
            target.to_mut().compiler.scheduling.post_ra.picker = Picker::Off;
        }
        let mut options = Options { strategy: self.strategy.clone(), solver: self.solver, ..options.clone() };
        options.solver = input.solver_for(&options);
        let mut store = Store::new(options.reuse);
        let predict = |unit: &Unit| {
            let mut bare =
                Unit { launch: unit.launch, is_context: unit.is_context, ..Unit::from(unit.function.clone()) };
            if let Some(attributes) = self.occupancy_attributes(&target, &unit.function)? {
                attributes.apply(&mut bare.function);
            }
            if let Some(scheduler) = self.scheduler_for(&target, &unit.function)? {
                bare.function.attributes.named.insert(STRATEGY_ATTRIBUTE.to_owned(), scheduler.to_owned());
            }
            compile::function(&target, bare, &options, &mut store)
        };
        units.into_iter().map(predict).collect()
    }

    /// Fails if the function cannot have the scheduler that is asked for.
    pub(super) fn scheduler_for(&self, target: &Target, function: &Function) -> Result<Option<&str>> {
        let Some(scheduler) = self.scheduler.as_deref() else { return Ok(None) };
        let strategies = &target.compiler.scheduling.strategies;
        if function.allocated {
            return Err(Diagnostic::new("its registers are allocated already, so its first scheduler has run"));
        }
        if strategies.is_empty() || scheduler != USUAL_SCHEDULER && !strategies.contains_key(scheduler) {
            let release = target.profile.name();
            return Err(Diagnostic::new(format!("the model has no `{scheduler}` for {} under {release}", target.name)));
        }
        Ok(Some(scheduler))
    }

    /// Fails if the function cannot have the occupancy that is asked for.
    pub(super) fn occupancy_attributes<'a>(
        &self,
        target: &'a Target,
        function: &Function,
    ) -> Result<Option<OccupancyAttributes<'a>>> {
        let Some(waves) = self.occupancy else { return Ok(None) };
        if function.allocated {
            return Err(Diagnostic::new("its registers are allocated already, so its occupancy is fixed"));
        }
        let names = &target.occupancy.attributes;
        let dropped = [names.waves.as_str(), &names.vector, &names.scalar];
        let mut unlimited = function.attributes.clone();
        unlimited.occupancy = None;
        unlimited.named.retain(|name, _| !dropped.contains(&name.as_str()));
        let budget = Budget::new(target, &unlimited);
        let fewest = budget.min_waves;
        let most = budget.max_waves.min(budget.occupancy_ceiling);
        if !(fewest..=most).contains(&waves) {
            let range = if fewest < most { format!("{fewest} to {most}") } else { most.to_string() };
            return Err(Diagnostic::new(format!("the target, workgroup size and LDS allow occupancy {range}")));
        }
        let set = if !names.waves.is_empty() {
            Some((names.waves.as_str(), format!("{waves},{waves}")))
        } else if !names.vector.is_empty() {
            Some((names.vector.as_str(), budget.vector_limit(waves).to_string()))
        } else {
            None
        };
        Ok(Some(OccupancyAttributes { dropped, set }))
    }
}

/// How an author would ask for an occupancy: by the attribute for waves or, failing that, the one for registers.
pub(super) struct OccupancyAttributes<'a> {
    /// The function's own limits on waves, vector registers and scalar registers.
    pub dropped: [&'a str; 3],
    pub set: Option<(&'a str, String)>,
}

impl OccupancyAttributes<'_> {
    fn apply(self, function: &mut Function) {
        let attributes = &mut function.attributes;
        attributes.occupancy = None;
        attributes.named.retain(|name, _| !self.dropped.contains(&name.as_str()));
        attributes.named.extend(self.set.map(|(name, value)| (name.to_owned(), value)));
    }
}
