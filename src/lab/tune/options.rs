//! The choices that a search takes.

use serde::Deserialize;

use crate::analysis::AnalysisChoices;
use crate::compile::{Input, Options};
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::PipelineSpec;
use crate::reuse::Policy;
use crate::sim::MAX_WAVES;
use crate::target::Target;

/// How the result is going to be used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TuneForm {
    /// As IR, in which each copy of an unrolled loop's body may have directives of its own.
    #[default]
    Ir,
    /// As lines that are pasted into the source, so that all copies of one place get the same. Where the input is
    /// source, they are confirmed by compiling it with them.
    Lines,
    /// The same, as a patch.
    Patch,
}

/// How to search. The default is what `schedlab tune` does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TuneOptions {
    /// The work for each loop. It is a count, so the result does not depend on the machine. With 0, only the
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
    /// Whether the function's attributes are searched too: its accumulator registers, its waves and its scheduler.
    pub also_attributes: bool,
    /// How the result is going to be used.
    pub form: TuneForm,
    /// The share of the cycles that a change must save, from 0 to 1.
    pub least_gain: f64,
    /// The most candidates that are compiled for each loop. Most stock choices are then only predicted, whether
    /// the compiler obeys the winner is not checked, no shorter form of it is sought, and a cancelled search
    /// compiles no more. By default, the budget decides.
    pub most_trials: Option<u32>,
    /// Whether to leave out each `iglp_opt` whose counts LLVM keeps in statics, for a process that compiles many kernels.
    pub avoid_carried_state: bool,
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
            also_attributes: false,
            form: TuneForm::default(),
            least_gain: 0.0,
            most_trials: None,
            avoid_carried_state: false,
            analyses: AnalysisChoices::default(),
            is_for_strategy_file: false,
        }
    }
}

impl TuneOptions {
    /// Each `iglp_opt` that may be tried.
    pub(super) fn strategies(&self, target: &Target) -> impl Iterator<Item = PipelineSpec> {
        let strategies = target.profile.iglp.strategies.iter();
        let allowed = strategies.filter(|strategy| !(self.avoid_carried_state && strategy.has_static_counts()));
        allowed.map(|strategy| PipelineSpec::Strategy(strategy.id()))
    }

    /// Refuses, before the search, what could not be written after it.
    pub(super) fn refuse_misfit(&self, input: &Input, has_ir: bool) -> Result<()> {
        let name = &input.name;
        let is_source = has_ir && input.is_source();
        let (message, help) = if !(0.0..=1.0).contains(&self.least_gain) {
            (format!("the least gain is a share from 0 to 1, not {}", self.least_gain), "0.05 asks for 5% fewer cycles")
        } else if self.form == TuneForm::Patch && !is_source {
            (format!("`{name}` is not source for an AMD GPU, so there is nothing to patch"), "use --emit hip")
        } else if self.also_attributes && !has_ir {
            let message = format!("`{name}` is not source or IR for an AMD GPU, so its attributes cannot be tried");
            (message, "leave out --also attributes")
        } else if self.also_attributes && (self.form == TuneForm::Patch || self.is_for_strategy_file) {
            ("a patch or a strategy file holds no attributes".to_owned(), "use --emit hip or --emit ir")
        } else {
            return Ok(());
        };
        Err(Diagnostic::new(message).help(help))
    }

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
