//! Compiles every contender of one target.

use indexmap::IndexMap;
use rayon::prelude::*;

use super::figures::DOES_NOT_APPLY;
use super::options::CompareOptions;
use super::result::RowFigures;
use super::sweep::SweepPoint;
use crate::compile::{self, Compiled, Input, Options, Positions, Unit};
use crate::correspondence::Correspondence;
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::Strategy;
use crate::lab::optimal::{self, Optimum};
use crate::lab::safety_record::why_unsafe;
use crate::lab::what_if::{WhatIf, WhatIfRoute, WhatIfRouter, beyond_compiler};
use crate::program::Function;
use crate::progress::{self, Progress};
use crate::reuse::{Policy, Store};

/// The contenders of one target.
pub struct TargetContenders<'a> {
    /// As the user named it.
    name: &'a str,
    input: &'a Input,
    options: &'a CompareOptions,
    what_ifs: &'a [WhatIf],
    /// One for each what-if. A compiler is asked once, and not at each point of a sweep.
    routes: Vec<Result<WhatIfRoute>>,
}

/// What they give at one point of the grid.
pub struct PointResults {
    /// By mangled name.
    pub functions: IndexMap<String, FunctionResults>,
    pub warnings: Vec<Diagnostic>,
}

pub struct FunctionResults {
    /// The name of the hot loop's header.
    pub hot_loop: Option<String>,
    /// One for each what-if.
    pub figures: Vec<Result<RowFigures>>,
    pub optima: Vec<Optimum>,
}

/// An input's functions, ready to compile as written.
struct ChosenUnits {
    /// Under [`Policy::Static`] a function that is not shown is kept, as it leaves state for the next.
    units: Vec<Unit>,
    warnings: Vec<Diagnostic>,
}

/// One contender's functions, by name.
struct ContenderRun {
    functions: IndexMap<String, Result<Compiled>>,
    warnings: Vec<Diagnostic>,
}

impl CompareOptions {
    /// One wave is simulated with the other phases. [`RowFigures`] simulates more once it knows how many fit.
    fn as_written(&self, input: &Input) -> Options {
        // The compiler keeps IGLP's counts in statics, whatever the model is asked to do.
        let reuse = if input.compiler().is_some() { Policy::Static } else { self.run.reuse };
        Options { strategy: None, solver: input.solver, waves: 1, reuse, ..self.run.clone() }
    }

    fn choose_units(&self, input: &Input, rows: usize) -> Result<ChosenUnits> {
        let options = self.as_written(input);
        let mut warnings = input.warnings.clone();
        // A strategy of the model's also goes into the functions that are not shown, and may leave state from there.
        let strategy = input.compiler().is_none().then(|| Strategy::load("none")).transpose()?;
        let units = input.units(
            &Options { strategy, copies: rows, ..options },
            &mut Store::new(self.run.reuse),
            &mut warnings,
        )?;
        Ok(ChosenUnits { units, warnings })
    }
}

impl<'a> TargetContenders<'a> {
    pub fn new(
        name: &'a str,
        input: &'a Input,
        options: &'a CompareOptions,
        what_ifs: &'a [WhatIf],
        progress: &dyn Progress,
    ) -> Result<Self> {
        // A workload is lowered anew at each point, and has no compiler to ask.
        let chosen = input.ir().map(|_| options.choose_units(input, what_ifs.len())).transpose()?;
        let as_written = options.as_written(input);
        let router = WhatIfRouter::new(input, chosen.iter().flat_map(|chosen| &chosen.units), &as_written);
        let route = |what_if: &WhatIf| {
            progress::check(progress)?;
            let route = router.route(what_if);
            progress.advance(1);
            route
        };
        Ok(Self { name, input, options, what_ifs, routes: what_ifs.par_iter().with_max_len(1).map(route).collect() })
    }

    pub fn at(&self, point: &SweepPoint, progress: &dyn Progress) -> Result<PointResults> {
        progress::check(progress)?;
        let at_point = point.input(self.input)?;
        let input = at_point.as_ref().unwrap_or(self.input);
        let chosen = self.options.choose_units(input, self.what_ifs.len())?;
        let run = |(what_if, route): (&WhatIf, &Result<WhatIfRoute>)| {
            progress::check(progress)?;
            let run = self.run(what_if, route.as_ref().map_err(Diagnostic::clone)?, point, input, &chosen);
            progress.advance(1);
            run
        };
        let runs: Vec<Result<ContenderRun>> = self.what_ifs.par_iter().zip(&self.routes).map(run).collect();

        let mut results = PointResults { functions: IndexMap::new(), warnings: chosen.warnings.clone() };
        results.warnings.extend(runs.iter().flatten().flat_map(|run| run.warnings.iter().cloned()));
        for unit in chosen.units.iter().filter(|unit| !unit.is_context) {
            let name = &unit.function.name;
            let compiled: Vec<Result<&Compiled>> = runs.iter().map(|run| compiled_in(run, name)).collect();
            results.warnings.extend(compiled.iter().flatten().flat_map(|compiled| compiled.warnings.iter().cloned()));
            let as_written = self.what_ifs.iter().position(WhatIf::is_as_written);
            let as_written = as_written.and_then(|position| compiled[position].as_ref().ok().copied());
            results.warnings.extend(as_written.and_then(compile::misprediction_warning));
            results.warnings.extend(as_written.and_then(|compiled| compile::unsafe_warning(&input.target, compiled)));
            results.functions.insert(name.clone(), self.function_results(input, &unit.function, as_written, &compiled));
        }
        Ok(results)
    }

    fn run(
        &self,
        what_if: &WhatIf,
        route: &WhatIfRoute,
        point: &SweepPoint,
        input: &Input,
        chosen: &ChosenUnits,
    ) -> Result<ContenderRun> {
        match route {
            WhatIfRoute::AsWritten => Ok(self.run_as_written(input, chosen.units.clone(), Vec::new())),
            WhatIfRoute::Recompiled(recompiled) => {
                let at_point = point.input(recompiled)?;
                let recompiled = at_point.as_ref().unwrap_or(recompiled);
                let ChosenUnits { units, warnings } = self.options.choose_units(recompiled, 1)?;
                Ok(self.run_as_written(recompiled, units, warnings))
            }
            WhatIfRoute::Model(_) => {
                let options = Options { reuse: self.options.run.reuse, ..self.options.as_written(input) };
                let names = chosen.units.iter().map(|unit| unit.function.name.clone());
                let functions = names.zip(predict(what_if, input, &chosen.units, &options)).collect();
                Ok(ContenderRun { functions, warnings: Vec::new() })
            }
        }
    }

    fn run_as_written(&self, input: &Input, units: Vec<Unit>, warnings: Vec<Diagnostic>) -> ContenderRun {
        let options = self.options.as_written(input);
        let mut store = Store::new(options.reuse);
        let compile =
            |unit: Unit| (unit.function.name.clone(), compile::function(&input.target, unit, &options, &mut store));
        ContenderRun { functions: units.into_iter().map(compile).collect(), warnings }
    }

    fn function_results(
        &self,
        input: &Input,
        function: &Function,
        as_written: Option<&Compiled>,
        compiled: &[Result<&Compiled>],
    ) -> FunctionResults {
        let optima = self.optima(input, compiled);
        let figures = |(position, compiled): (usize, &Result<&Compiled>)| {
            let compiled = compiled.clone()?;
            let what_if = &self.what_ifs[position];
            let waves = self.options.run.waves.min(what_if.occupancy.unwrap_or(u32::MAX));
            let mut figures = RowFigures::new(input, compiled, waves);
            figures.distance = optimal::distance(&optima, position);
            if !compiled.is_by_compiler && self.input.compiler().is_some() {
                figures.why_model = Some(self.why_model(input, position).to_owned());
            }
            // A strategy file that made no groups was compiled as none, so the compiled code cannot say so.
            if what_if.has_strategy_file() && figures.groups == 0 {
                figures.remarks.push(DOES_NOT_APPLY.to_owned());
            }
            figures.why_unsafe = as_written.and_then(|as_written| why_unsafe(&input.target, as_written, compiled));
            Ok(figures)
        };
        FunctionResults {
            hot_loop: function.hot_loop().map(|hot| function.blocks[hot.blocks[0]].name()),
            figures: compiled.par_iter().enumerate().map(figures).collect(),
            optima,
        }
    }

    fn why_model(&self, input: &Input, position: usize) -> &'static str {
        match &self.routes[position] {
            Ok(WhatIfRoute::Model(Some(reason))) => reason,
            _ => beyond_compiler(input).unwrap_or("the compiler failed, as a warning says"),
        }
    }

    /// Searches the reference's code, and prices every contender's order of the same instructions.
    fn optima(&self, input: &Input, compiled: &[Result<&Compiled>]) -> Vec<Optimum> {
        let (Some(budget), Ok(reference)) = (self.options.optimal, &compiled[0]) else { return Vec::new() };
        let final_positions = |compiled: &Result<&Compiled>| -> Option<Positions> {
            let compiled = compiled.as_ref().ok()?;
            let own = compiled.final_positions();
            if input.compiler().is_none() {
                return Some(own);
            }
            // Each compile of the IR is read anew, with ids of its own.
            let counterparts = Correspondence::between(&reference.input, &compiled.input);
            Some(counterparts.pairs().filter_map(|(id, counterpart)| Some((id, *own.get(&counterpart)?))).collect())
        };
        let orders: Vec<Option<Positions>> = compiled.iter().map(final_positions).collect();
        optimal::optima(&input.target, self.name, &reference.input, &orders, budget)
    }
}

/// The model's rows. A strategy file that makes no groups gives a compiler no directive, so here too it counts as none:
/// the `iglp_opt` that stands for it would change the order by itself.
fn predict(what_if: &WhatIf, input: &Input, units: &[Unit], options: &Options) -> Vec<Result<Compiled>> {
    let predicted = what_if.predict(input, units, options);
    let is_idle = |result: &Result<Compiled>| {
        let has_no_groups = |compiled: &Compiled| compiled.hot_groups(&input.target).tally().asked == 0;
        what_if.has_strategy_file() && result.as_ref().is_ok_and(has_no_groups)
    };
    if !predicted.iter().any(is_idle) {
        return predicted;
    }
    let none = WhatIf { strategy: Some(Strategy::of_directives(&[])), ..what_if.clone() };
    let pairs = predicted.into_iter().zip(none.predict(input, units, options));
    pairs.map(|(own, without)| if is_idle(&own) { without } else { own }).collect()
}

fn compiled_in<'a>(run: &'a Result<ContenderRun>, function: &str) -> Result<&'a Compiled> {
    match run.as_ref().map_err(Diagnostic::clone)?.functions.get(function) {
        Some(result) => result.as_ref().map_err(Diagnostic::clone),
        None => Err(Diagnostic::new("the compiler made no code for this function")),
    }
}
