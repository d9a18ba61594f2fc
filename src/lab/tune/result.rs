//! What a search has found.

use schemars::JsonSchema;
use serde::Serialize;

use super::admission::{Evaluation, Objection};
use super::proposal::Proposal;
use super::search::SearchCounts;
use super::source::SourceTrial;
use crate::diagnostic::Diagnostic;

pub struct Tuning {
    pub functions: Vec<FunctionTuning>,
    /// The input's IR with the new directives, if it has IR for a target that has directives.
    pub ir: Option<String>,
    /// What the compiler made of that.
    pub assembly: Option<String>,
    pub source_trial: SourceTrial,
    pub was_interrupted: bool,
    pub warnings: Vec<Diagnostic>,
}

pub struct FunctionTuning {
    /// The hottest, which is always there, and then each other that matters.
    pub loops: Vec<LoopTuning>,
}

impl FunctionTuning {
    pub fn winners(&self) -> impl Iterator<Item = &BestCandidate> {
        self.loops.iter().filter_map(|tuning| tuning.best.as_ref())
    }
}

pub struct LoopTuning {
    pub before: Evaluation,
    /// The attributes, the stock choices and the search's finalists.
    pub trials: Vec<Trial>,
    /// Absent where nothing beats the input.
    pub best: Option<BestCandidate>,
    pub stop: TuneStop,
    pub counts: SearchCounts,
    pub compiles: u64,
    /// Of the source with the winners in it, where that is confirmed.
    pub patched_cycles: Option<f64>,
}

/// A proposal that was taken to final code.
pub struct Trial {
    pub proposal: Proposal,
    pub verdict: Verdict,
}

pub enum Verdict {
    Admitted(Evaluation),
    RuledOut(Evaluation, Objection),
    /// The compiler failed on it or, without one, our allocator did.
    Failed(Diagnostic),
}

impl Verdict {
    pub fn evaluation(&self) -> Option<&Evaluation> {
        match self {
            Self::Admitted(evaluation) | Self::RuledOut(evaluation, _) => Some(evaluation),
            Self::Failed(_) => None,
        }
    }
}

pub struct BestCandidate {
    pub proposal: Proposal,
    pub evaluation: Evaluation,
    /// Of a stock choice: what `explain` finds fault with.
    pub unmet: Option<String>,
    /// Whether its loop still has a `sched_barrier`.
    pub keeps_a_barrier: bool,
    /// Why an edit of the source might not come to the IR that was tried.
    pub source_caveats: Vec<String>,
    /// Whether that could break hand-written code, and not only cost cycles.
    pub is_for_ir_only: bool,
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
    /// The matrix unit is so busy that no change could save the least gain that is asked for.
    NearBound,
}
