//! The choices that a search takes.

use crate::analysis::AnalysisChoices;
use crate::compile::{Input, Options};
use crate::diagnostic::{Diagnostic, Result};
use crate::reuse::Policy;
use crate::sim::MAX_WAVES;

/// How to search. The default is what `schedlab tune` does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TuneOptions {
    /// The work for each function. It is a count, so the result does not depend on the machine. With 0, only the
    /// stock choices are tried.
    pub budget: u32,
    /// The same input, budget and seed give the same result on any number of threads.
    pub seed: u64,
    /// The fewest waves per SIMD that a result may have. By default, as many as the input has.
    pub min_occupancy: Option<u32>,
    /// Whether a result may spill more than the input does.
    pub allow_spills: bool,
    /// The waves that share the simulated SIMD, from 1 to 32. With 0, the default, each version has all that fit, or
    /// as many of a trace's.
    pub waves: u32,
    /// When a prediction uses the result of an analysis again. The default is what LLVM does.
    pub reuse: Policy,
    pub(crate) analyses: AnalysisChoices,
    /// A strategy file has room for one function, so more are refused before the search.
    pub(crate) is_for_strategy_file: bool,
}

impl Default for TuneOptions {
    fn default() -> Self {
        Self {
            budget: 100,
            seed: 0,
            min_occupancy: None,
            allow_spills: false,
            waves: 0,
            reuse: Policy::Static,
            analyses: AnalysisChoices::default(),
            is_for_strategy_file: false,
        }
    }
}

impl TuneOptions {
    /// The options under which each candidate is predicted and simulated.
    pub(super) fn for_phases(&self, input: &Input) -> Result<Options> {
        let Self { reuse, waves, .. } = *self;
        if waves > MAX_WAVES {
            return Err(Diagnostic::new(format!("from 1 to {MAX_WAVES} waves can be simulated, not {waves}")));
        }
        let analyses = self.analyses.clone();
        // The input, the stock choices and the finalists.
        let copies = 10;
        let is_within_occupancy = waves == 0;
        let waves = if is_within_occupancy { input.waves(None).unwrap_or(MAX_WAVES) } else { waves };
        Ok(Options {
            reuse,
            waves,
            is_within_occupancy,
            copies,
            analyses,
            solver: input.solver,
            model_only: true,
            ..Options::default()
        })
    }
}
