//! Compiles one input in many ways, and ranks them.

mod back_ends;
mod figures;
mod measure;
mod options;
mod ranking;
mod result;
mod suite;
mod summary;
mod sweep;
#[cfg(test)]
mod tests;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;

use self::back_ends::{BackEnd, back_ends, check_schedulers};
use self::measure::{PointResults, TargetContenders};
pub use self::options::CompareOptions;
pub use self::result::{Comparison, ComparisonRow, Contender, IterationWork, RankFlip, Ranking, RowFigures};
pub use self::suite::SuiteResults;
pub use self::summary::{ContenderSummary, SuiteCase};
pub use self::sweep::SweepAxis;
use crate::compile::Input;
use crate::diagnostic::{Diagnostic, Result};
use crate::lab::what_if::{self, WhatIf};
use crate::program::short_names;
use crate::progress::{self, Progress};
use crate::sim::MAX_WAVES;

/// Gives the warnings whole, too. Fails only if the request is faulty or every row fails.
pub fn compare(
    input: &Input,
    options: &CompareOptions,
    progress: &dyn Progress,
) -> Result<(Comparison, Vec<Diagnostic>)> {
    what_if::refuse_final_code(input, "compare")?;
    if !(1..=MAX_WAVES).contains(&options.run.waves) {
        let waves = options.run.waves;
        return Err(Diagnostic::new(format!("from 1 to {MAX_WAVES} waves can be simulated, not {waves}")));
    }
    crate::threads::start()?;
    let what_ifs = options.what_ifs()?;
    let grid = sweep::grid(input, &options.axes)?;
    let targets = back_ends(input, options)?;
    check_schedulers(&targets, options)?;
    let rows = options::check_rows(&[what_ifs.len(), grid.len(), targets.len()])?;

    progress.begin("compiling", Some((targets.len() * what_ifs.len()) as u64));
    let inputs: Vec<Result<Option<Input>>> =
        targets.par_iter().map(|back_end| back_end.input(input, options)).collect();
    let prepare = |position: usize| {
        let input = inputs[position].as_ref().map_err(Diagnostic::clone)?.as_ref().unwrap_or(input);
        TargetContenders::new(&targets[position].target, input, options, &what_ifs, progress)
    };
    let by_target: Vec<Result<TargetContenders<'_>>> = (0..targets.len()).into_par_iter().map(prepare).collect();

    progress.begin("rows", Some(rows as u64));
    let measure = |job: usize| {
        let contenders = by_target[job % targets.len()].as_ref().map_err(Diagnostic::clone);
        let results = contenders.and_then(|contenders| contenders.at(&grid[job / targets.len()], progress));
        results.inspect_err(|_| progress.advance(what_ifs.len() as u64))
    };
    // Point by point, and within a point target by target.
    let results: Vec<Result<PointResults>> = (0..grid.len() * targets.len()).into_par_iter().map(measure).collect();
    progress::check(progress)?;
    first_error_if_all_failed(&results)?;

    let names: IndexSet<&String> = results.iter().flatten().flat_map(|found| found.functions.keys()).collect();
    let mut rankings = Vec::new();
    for (name, short_name) in names.iter().zip(short_names(names.iter().map(|name| name.as_str()))) {
        for (point, at_point) in grid.iter().zip(results.chunks(targets.len())) {
            let ranking = ranking::rank(name, &short_name, point, at_point, what_ifs.len());
            let target = options.targets.is_empty().then(|| input.target.name.clone());
            rankings.push(Ranking { input: input.name.clone(), target, ..ranking });
        }
    }
    let warnings = input.warnings.iter().chain(results.iter().flatten().flat_map(|found| &found.warnings));
    let warnings: IndexMap<String, Diagnostic> = warnings.map(|found| (found.to_string(), found.clone())).collect();
    let contenders = contenders(&targets, &what_ifs);
    let comparison = Comparison {
        input: input.name.clone(),
        compiler: input.compiler().map(|compiler| compiler.name()),
        policy: options.run.reuse,
        axes: options.axes.clone(),
        summary: summary::summarise(contenders.len(), &rankings, &[]),
        contenders,
        inputs: vec![input.name.clone()],
        rankings,
        warnings: warnings.keys().cloned().collect(),
    };
    Ok((comparison, warnings.into_values().collect()))
}

fn first_error_if_all_failed(results: &[Result<PointResults>]) -> Result<()> {
    let mut first = None;
    for result in results {
        first = first.or(result.as_ref().err());
        for figures in result.iter().flat_map(|found| found.functions.values()).flat_map(|found| &found.figures) {
            let Err(error) = figures else { return Ok(()) };
            first = first.or(Some(error));
        }
    }
    Err(first.cloned().unwrap_or_else(|| Diagnostic::new("the input has no function to compare")))
}

fn contenders(back_ends: &[BackEnd], what_ifs: &[WhatIf]) -> Vec<Contender> {
    let mut contenders = Vec::new();
    for back_end in back_ends {
        let prefix = back_end.prefix(back_ends);
        for (position, what_if) in what_ifs.iter().enumerate() {
            contenders.push(Contender {
                label: format!("{prefix}{}", what_if.label()),
                target: back_end.target.clone(),
                llvm: back_end.llvm.clone(),
                strategy: what_if.strategy_name().to_owned(),
                solver: what_if.solver,
                scheduler: what_if.scheduler.clone(),
                post_ra: what_if.post_ra,
                occupancy: what_if.occupancy,
                is_reference: position == 0,
            });
        }
    }
    contenders
}
