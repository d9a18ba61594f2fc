//! What a search has found.

use schemars::JsonSchema;
use serde::Serialize;

use super::admission::{Evaluation, Objection};
use super::listing::DirectiveEdits;
use super::slots::{DirectiveSlot, KeptBarriers};
use crate::diagnostic::Diagnostic;
use crate::iglp::PipelineSpec;
use crate::lab::hand_written::hot_barriers;
use crate::program::Function;

pub struct Tuning {
    pub functions: Vec<FunctionTuning>,
    /// The input's IR with the new directives, if it has IR for a target that has directives.
    pub ir: Option<String>,
    pub was_interrupted: bool,
    pub warnings: Vec<Diagnostic>,
}

pub struct FunctionTuning {
    pub before: Evaluation,
    /// What an author can have without a search: no groups, and each `iglp_opt`.
    pub stock: Vec<(PipelineSpec, Trial)>,
    /// The search's best by prediction.
    pub finalists: Vec<Trial>,
    /// Absent where nothing beats the input.
    pub best: Option<BestCandidate>,
    pub stop: TuneStop,
    pub predictions: u64,
    pub compiles: u64,
}

/// What became of a candidate that was taken to final code.
pub enum Trial {
    Admitted(Evaluation),
    RuledOut(Evaluation, Objection),
    /// The compiler failed on it or, without one, our allocator did.
    Failed(Diagnostic),
}

impl Trial {
    pub fn evaluation(&self) -> Option<&Evaluation> {
        match self {
            Self::Admitted(evaluation) | Self::RuledOut(evaluation, _) => Some(evaluation),
            Self::Failed(_) => None,
        }
    }
}

pub struct BestCandidate {
    pub evaluation: Evaluation,
    pub is_stock: bool,
    pub kept: KeptBarriers,
    /// Why an edit of the source might not come to the IR that was tried.
    pub source_caveats: Vec<String>,
    /// Whether that could break hand-written code, and not only cost cycles.
    pub is_for_ir_only: bool,
    pub slots: Vec<(DirectiveSlot, PipelineSpec)>,
    /// As it reaches the pre-RA scheduler.
    pub(super) function: Function,
    pub(super) edits: DirectiveEdits,
}

impl BestCandidate {
    /// The slots that add a directive.
    pub fn filled_slots(&self) -> impl Iterator<Item = &(DirectiveSlot, PipelineSpec)> {
        self.slots.iter().filter(|(slot, pipeline)| slot.ends_region || !pipeline.is_empty())
    }

    /// Whether its hot loop still has a `sched_barrier`.
    pub fn keeps_a_barrier(&self) -> bool {
        hot_barriers(&self.function) > 0
    }
}

/// Why the search for one function's directives ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TuneStop {
    /// It spent its budget.
    Budget,
    /// It was cancelled.
    Interrupted,
    /// The hot loop has no region that new directives may order.
    NothingToOrder,
}
