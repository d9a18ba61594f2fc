//! What to compare.

use indexmap::{IndexMap, IndexSet};

use super::sweep::SweepAxis;
use crate::compile::{Input, Options};
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::{Solver, Strategy};
use crate::lab::what_if::WhatIf;
use crate::sim::MAX_WAVES;

/// Contenders times points.
const MAX_ROWS: usize = 20_000;

/// What to compare. Every combination is a contender. The default is what `schedlab compare` does.
///
/// Each target and release also has its reference, without directives, and the input as written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CompareOptions {
    /// Built-in targets or target files. If empty, the input's own.
    pub targets: Vec<String>,
    /// Releases of LLVM or profile files, for each target. If empty, the input's own.
    pub releases: Vec<String>,
    /// Values of `amdgpu-sched-strategy`, or `max-occupancy` for the usual one, besides the input's own request.
    pub schedulers: Vec<String>,
    /// Each replaces the hot loop's directives. By default, every built-in one.
    pub strategies: Option<Vec<Strategy>>,
    /// How instructions are assigned to groups.
    pub solvers: Vec<Solver>,
    /// Whether the post-RA scheduler runs.
    pub post_ra: Vec<bool>,
    /// Waves per SIMD to compile for, besides the input's own request.
    pub occupancies: Vec<u32>,
    /// The comparison is repeated at each point of their grid.
    pub axes: Vec<SweepAxis>,
    /// Asks for the exact search of the best order, with this many steps for each region.
    pub optimal: Option<u64>,
    /// What all contenders share. Its strategy and solver are not used, and its `waves` is the most that are simulated.
    pub run: Options,
}

impl Default for CompareOptions {
    fn default() -> Self {
        Self {
            targets: Vec::new(),
            releases: Vec::new(),
            schedulers: Vec::new(),
            strategies: None,
            solvers: vec![Solver::Greedy],
            post_ra: vec![true],
            occupancies: Vec::new(),
            axes: Vec::new(),
            optimal: None,
            run: Options::default(),
        }
    }
}

impl CompareOptions {
    /// The same, simulating at most so many waves. Without a number they are those of the input's thread trace, else
    /// all that fit where occupancies are compared, else one.
    pub fn with_waves(mut self, input: &Input, asked: Option<u32>) -> Self {
        self.run.waves = input.waves(asked).unwrap_or(if self.occupancies.is_empty() { 1 } else { MAX_WAVES });
        self
    }

    /// The contenders of one target, each once. The reference is the first.
    pub(super) fn what_ifs(&self) -> Result<Vec<WhatIf>> {
        let none = Strategy::load("none")?;
        let strategies: Vec<Option<Strategy>> =
            [Some(none.clone()), None].into_iter().chain(self.named_strategies()?.into_iter().map(Some)).collect();
        let occupancies: Vec<_> = [None].into_iter().chain(self.occupancies.iter().copied().map(Some)).collect();
        if self.solvers.is_empty() || self.post_ra.is_empty() {
            return Err(Diagnostic::new("a comparison needs at least one solver and one setting of `post_ra`"));
        }
        let schedulers: Vec<_> = [None].into_iter().chain(self.schedulers.iter().cloned().map(Some)).collect();
        let shape = [strategies.len(), self.solvers.len(), schedulers.len(), self.post_ra.len(), occupancies.len()];
        check_rows(&shape)?;

        let reference = WhatIf { strategy: Some(none), ..WhatIf::default() };
        let mut by_label = IndexMap::from([(reference.label(), reference)]);
        for (strategy, solver, scheduler, post_ra, occupancy) in ndarray::indices(shape) {
            let mut what_if = WhatIf {
                strategy: strategies[strategy].clone(),
                solver: self.solvers[solver],
                scheduler: schedulers[scheduler].clone(),
                post_ra: self.post_ra[post_ra],
                occupancy: occupancies[occupancy],
            };
            // Without directives there is nothing to solve, so one solver stands for all.
            if what_if.removes_directives() {
                what_if.solver = Solver::Greedy;
            }
            by_label.entry(what_if.label()).or_insert(what_if);
        }
        Ok(by_label.into_values().collect())
    }

    fn named_strategies(&self) -> Result<Vec<Strategy>> {
        let Some(strategies) = &self.strategies else {
            return Strategy::built_in_names().map(Strategy::load).collect();
        };
        let mut names_of_files = IndexSet::new();
        for strategy in strategies.iter().filter(|strategy| strategy.directives().is_none()) {
            if !names_of_files.insert(strategy.name()) {
                let error = Diagnostic::new(format!("two strategies have the name `{}`", strategy.name()));
                return Err(error.help("rows go by that name: change the `name` in one of the files"));
            }
        }
        Ok(strategies.clone())
    }
}

/// The number of rows, which is the product of `factors`, unless that is past the limit.
pub fn check_rows(factors: &[usize]) -> Result<usize> {
    let rows = factors.iter().copied().fold(1, usize::saturating_mul);
    if rows > MAX_ROWS {
        let error = Diagnostic::limit(format!("a comparison has at most {MAX_ROWS} rows, counted over all points"));
        return Err(error.help("name fewer strategies, targets or points"));
    }
    Ok(rows)
}
