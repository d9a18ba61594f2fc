//! Compiles one input in many ways, and ranks them.

mod figures;
mod result;
mod setup;
mod sweep;
#[cfg(test)]
mod tests;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;

pub use result::*;
use setup::Setup;
pub use sweep::Axis;
use sweep::Point;

use super::Progress;
use super::optimal::{self, Optimum};
use crate::compile::{Compiled, Content, Input, Opening, Options};
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::{Solver, Strategy};
use crate::program::Function;
use crate::reuse::{Policy, Store};
use crate::target::Target;

/// Contenders times points.
const MAX_ROWS: usize = 20_000;

/// What to compare. Every combination is a contender, and each target's reference is one too.
#[derive(Clone, Debug)]
pub struct Contest {
    /// If empty, the input's own.
    pub targets: Vec<String>,
    /// One that is absent stands for the input's own directives.
    pub strategies: Vec<Option<Strategy>>,
    pub solvers: Vec<Solver>,
    pub post_ra: Vec<bool>,
    /// Tried besides the input's own.
    pub occupancies: Vec<u32>,
    pub axes: Vec<Axis>,
    /// If empty, all.
    pub functions: Vec<String>,
    /// The steps that the exact search may take in each region, if it is wanted.
    pub optimal: Option<u64>,
    /// What all contenders share. Its `waves` is the most that are simulated.
    pub options: Options,
}

/// What one point gives on one target.
struct Cell {
    functions: IndexMap<String, Entry>,
    warnings: Vec<Diagnostic>,
}

struct Entry {
    /// By setup.
    figures: Vec<Result<Figures>>,
    optima: Vec<Optimum>,
}

/// `input` was opened with `opening`, on the first of the contest's targets if it has any.
/// Fails only if the request is faulty or every row fails.
pub fn compare(
    input: &Input,
    opening: &Opening,
    contest: &Contest,
    progress: &impl Progress,
) -> Result<(Comparison, Vec<Diagnostic>)> {
    let (setups, grid, targets) = (contest.setups()?, sweep::grid(input, &contest.axes)?, contest.targets(input));
    let rows = [setups.len(), grid.len(), targets.len()].into_iter().fold(1, usize::saturating_mul);
    if rows > MAX_ROWS {
        return Err(too_many_rows());
    }
    contest.targets.iter().try_for_each(|name| Target::load(name, &[]).map(drop))?;
    progress.begin(rows as u64);

    let opening_for =
        |at: usize| Opening { target: contest.targets.first().map(|_| targets[at].clone()), ..opening.clone() };
    let openings: Vec<Opening> = (0..targets.len()).map(opening_for).collect();
    let recompile = |(at, opening): (usize, &Opening)| match &input.content {
        Content::Ir(ir) if at > 0 => Some(Input::of_ir(&input.name, ir.text.clone(), opening)),
        _ => None,
    };
    let recompiled: Vec<Option<Result<Input>>> = openings.par_iter().enumerate().map(recompile).collect();
    let jobs: Vec<_> = grid.iter().flat_map(|point| (0..targets.len()).map(move |target| (point, target))).collect();
    let work = |&(point, target): &(&Point, usize)| {
        let base = recompiled[target].as_ref().map_or(Ok(input), Result::as_ref).map_err(Clone::clone);
        let input = base.and_then(|base| point.input(base, &openings[target]));
        let cell = input.and_then(|input| contest.cell(&input, &targets[target], &setups, progress));
        cell.inspect_err(|_| progress.advance(setups.len() as u64))
    };
    let cells: Vec<Result<Cell>> = jobs.par_iter().map(work).collect();
    first_error_if_all_failed(&cells)?;

    let names: IndexSet<&String> = cells.iter().flatten().flat_map(|cell| cell.functions.keys()).collect();
    let at_points = |name| grid.iter().zip(cells.chunks(targets.len())).map(move |(point, cells)| (name, point, cells));
    let rankings = names.into_iter().flat_map(at_points).map(|(name, point, cells)| rank(name, point, cells, &setups));
    let warnings = input.warnings.iter().chain(cells.iter().flatten().flat_map(|cell| &cell.warnings));
    let warnings: IndexMap<String, Diagnostic> = warnings.map(|found| (found.to_string(), found.clone())).collect();
    let comparison = Comparison {
        input: input.name.clone(),
        policy: contest.options.reuse,
        axes: contest.axes.clone(),
        contenders: contenders(&targets, &setups),
        rankings: rankings.collect(),
        warnings: warnings.keys().cloned().collect(),
    };
    Ok((comparison, warnings.into_values().collect()))
}

fn too_many_rows() -> Diagnostic {
    Diagnostic::new(format!("a comparison has at most {MAX_ROWS} rows, counted over all points"))
        .help("name fewer strategies, targets or points")
}

impl Contest {
    /// Each once, the reference first.
    fn setups(&self) -> Result<Vec<Setup>> {
        let counts = [self.strategies.len(), self.solvers.len(), self.post_ra.len(), self.occupancies.len() + 1];
        if counts.into_iter().fold(1, usize::saturating_mul) > MAX_ROWS {
            return Err(too_many_rows());
        }
        let reference = Setup::reference()?;
        let occupancies: Vec<_> = [None].into_iter().chain(self.occupancies.iter().copied().map(Some)).collect();
        let mut setups = IndexMap::from([(reference.label(), reference)]);
        for (strategy, solver, post_ra, occupancy) in ndarray::indices(counts) {
            let setup = Setup {
                strategy: self.strategies[strategy].clone(),
                solver: self.solvers[solver],
                post_ra: self.post_ra[post_ra],
                occupancy: occupancies[occupancy],
            };
            let setup = if setup.has_directives() { setup } else { Setup { solver: Solver::Greedy, ..setup } };
            setups.entry(setup.label()).or_insert(setup);
        }
        Ok(setups.into_values().collect())
    }

    fn targets(&self, input: &Input) -> Vec<String> {
        let named: IndexSet<&String> = self.targets.iter().collect();
        if named.is_empty() { vec![input.target.name.clone()] } else { named.into_iter().cloned().collect() }
    }

    fn wants(&self, function: &Function) -> bool {
        self.functions.is_empty() || self.functions.contains(&function.name)
    }

    fn cell(&self, input: &Input, target_name: &str, setups: &[Setup], progress: &impl Progress) -> Result<Cell> {
        let (target, mut warnings) = (&input.target, input.warnings.clone());
        let mut functions = input.program(&self.options, &mut Store::new(self.options.reuse), &mut warnings)?.functions;
        let names = || functions.iter().map(|function| function.name.as_str());
        if let Some(missing) = self.functions.iter().find(|wanted| names().all(|name| name != *wanted)) {
            return Err(Diagnostic::unknown("function", missing, names()));
        }
        // With statics, a function that is not shown still leaves its state for the next.
        functions.retain(|function| self.wants(function) || self.options.reuse == Policy::Static);

        let measure = |compiled: Result<Compiled>, waves: u32| {
            let compiled = compiled?;
            Ok((Figures::new(target, &compiled, waves), self.optimal.map(|_| compiled)))
        };
        let attempt = |setup: &Setup| {
            let waves = self.options.waves.min(setup.occupancy.unwrap_or(u32::MAX));
            let results: Vec<Result<_>> =
                setup.compile(target, &functions, &self.options).map(|it| measure(it, waves)).collect();
            progress.advance(1);
            results.into_iter()
        };
        let mut by_setup: Vec<_> = setups.par_iter().map(attempt).collect();
        let mut cell = Cell { functions: IndexMap::new(), warnings };
        for function in &functions {
            let results: Vec<_> = by_setup.iter_mut().filter_map(Iterator::next).collect();
            if self.wants(function) {
                cell.functions.insert(function.name.clone(), self.entry(target, target_name, results));
            }
        }
        Ok(cell)
    }

    fn entry(&self, target: &Target, target_name: &str, results: Vec<Result<(Figures, Option<Compiled>)>>) -> Entry {
        let compiled: Vec<Option<&Compiled>> = results.iter().map(|result| result.as_ref().ok()?.1.as_ref()).collect();
        let optima = match (self.optimal, compiled.first()) {
            (Some(budget), Some(Some(plain))) => optimal::optima(target, target_name, &plain.input, &compiled, budget),
            _ => Vec::new(),
        };
        let with_distance = |(setup, result): (usize, Result<(Figures, _)>)| {
            Ok(Figures { distance: optimal::distance(&optima, setup), ..result?.0 })
        };
        Entry { figures: results.into_iter().enumerate().map(with_distance).collect(), optima }
    }
}

fn first_error_if_all_failed(cells: &[Result<Cell>]) -> Result<()> {
    let mut first = None;
    for cell in cells {
        first = first.or(cell.as_ref().err());
        for figures in cell.iter().flat_map(|cell| cell.functions.values()).flat_map(|entry| &entry.figures) {
            let Err(error) = figures else { return Ok(()) };
            first = first.or(Some(error));
        }
    }
    Err(first.cloned().unwrap_or_else(|| Diagnostic::new("the input has no function to compare")))
}

fn contenders(targets: &[String], setups: &[Setup]) -> Vec<Contender> {
    let on_target = |target: &String| {
        let prefix = if targets.len() > 1 { format!("{target}: ") } else { String::new() };
        let contender = |(position, setup): (usize, &Setup)| Contender {
            label: format!("{prefix}{}", setup.label()),
            target: target.clone(),
            strategy: setup.strategy_name().to_owned(),
            solver: setup.solver,
            post_ra: setup.post_ra,
            occupancy: setup.occupancy,
            is_reference: position == 0,
        };
        setups.iter().enumerate().map(contender).collect::<Vec<_>>()
    };
    targets.iter().flat_map(on_target).collect()
}

/// Takes one point's cells, target by target.
fn rank(function: &str, point: &Point, cells: &[Result<Cell>], setups: &[Setup]) -> Ranking {
    let (mut rows, mut optima) = (Vec::new(), Vec::new());
    for cell in cells {
        let absent = || Diagnostic::new("this target has no such function");
        let entry =
            cell.as_ref().map_err(Clone::clone).and_then(|cell| cell.functions.get(function).ok_or_else(absent));
        let figures_of = |setup: usize| entry.as_ref().and_then(|entry| entry.figures[setup].as_ref());
        for result in (0..setups.len()).map(figures_of) {
            rows.push(Row {
                contender: rows.len(),
                rank: None,
                against_reference: result.ok().zip(figures_of(0).ok()).map(|(own, plain)| own.cycles / plain.cycles),
                figures: result.ok().cloned(),
                error: result.err().map(ToString::to_string),
            });
        }
        optima.extend(entry.iter().flat_map(|entry| entry.optima.clone()));
    }
    let clocks = |row: &Row| row.figures.as_ref().map_or(f64::INFINITY, |figures| figures.clocks_per_thread);
    rows.sort_by(|a, b| clocks(a).total_cmp(&clocks(b)));
    let mut place = 1;
    for level in rows.chunk_by_mut(|a, b| clocks(a) == clocks(b)) {
        level.iter_mut().for_each(|row| row.rank = row.figures.as_ref().map(|_| place));
        place += level.len();
    }
    Ranking { function: function.to_owned(), point: point.values.clone(), rows, optima }
}
