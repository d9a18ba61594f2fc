//! The choices that a run takes.

use super::Input;
use crate::analysis::AnalysisChoices;
use crate::iglp::{IGroupLpMutation, Solver, Strategy};
use crate::reuse::Policy;
use crate::sched;

/// How to take a program through the phases. The default is what `schedlab run` does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// When the result of an analysis is used again.
    pub reuse: Policy,
    /// How instructions are assigned to groups.
    pub solver: Solver,
    /// Replaces the input's own directives.
    pub strategy: Option<Strategy>,
    /// The waves that share the simulated SIMD, from 1 to 32.
    pub waves: u32,
    /// Whether the independent checker replays every phase, and the safety check reads the final code.
    pub verify: bool,
    /// Whether the report lists the hot loop's final instructions, each with its clock.
    pub listing: bool,
    /// Whether IR and source get the model's prediction, even where their compiler's own code could be had.
    pub model_only: bool,
    /// Which analyses rewrite a workload before it is lowered.
    pub(crate) analyses: AnalysisChoices,
    /// As [`IGroupLpMutation`] has it.
    pub(crate) junction_threshold: usize,
    /// Whether each attempt keeps its picks.
    pub(crate) trace: bool,
    /// Whether each attempt keeps its graph.
    pub(crate) graphs: bool,
    /// How many compiled versions of the input the caller keeps, which lowers the limit on its size.
    pub(crate) copies: usize,
    /// Whether a function gets no more of those waves than fit, as where they are not the user's own.
    pub(crate) is_within_occupancy: bool,
    /// Whether the estimate has a timeline.
    pub(crate) timeline: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            reuse: Policy::default(),
            solver: Solver::default(),
            strategy: None,
            waves: 1,
            verify: false,
            listing: false,
            model_only: false,
            analyses: AnalysisChoices::default(),
            junction_threshold: IGroupLpMutation::JUNCTION_THRESHOLD,
            trace: false,
            graphs: false,
            is_within_occupancy: false,
            timeline: false,
            copies: 1,
        }
    }
}

impl Options {
    /// The same, with so many waves. Without a number they are those of the input's thread trace, as far as they fit,
    /// or else one.
    pub fn with_waves(self, input: &Input, asked: Option<u32>) -> Self {
        let waves = input.waves(asked);
        Self { waves: waves.unwrap_or(1), is_within_occupancy: waves != asked, ..self }
    }

    /// The waves to simulate for a function with this occupancy.
    pub(crate) fn waves_at(&self, occupancy: u32) -> u32 {
        if self.is_within_occupancy { self.waves.min(occupancy) } else { self.waves }
    }

    pub(crate) fn scheduling(&self) -> sched::SchedOptions<'_> {
        sched::SchedOptions {
            solver: self.solver,
            strategy: self.strategy.as_ref(),
            graphs: self.graphs,
            trace: self.trace,
            junction_threshold: self.junction_threshold,
        }
    }
}
