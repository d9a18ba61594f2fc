//! All that a run has found. Every report is a view of it.

use schemars::JsonSchema;
use serde::Serialize;

use super::caveats;
use crate::diagnostic::Diagnostic;
use crate::program::{Function, InstId, Usage};
use crate::regalloc::Spills;
use crate::reuse::{Phase, Store};
use crate::sched::{Attempt, phase_of};
use crate::sim::Estimate;

#[derive(Clone, Debug)]
pub struct Outcome {
    pub functions: Vec<Compiled>,
    pub store: Store,
    pub warnings: Vec<Diagnostic>,
}

impl Outcome {
    pub(super) fn new(functions: Vec<Compiled>, store: Store, mut warnings: Vec<Diagnostic>) -> Self {
        // An input's own bundles were judged when it was opened.
        let bundled = functions.iter().filter(|compiled| !compiled.input.allocated);
        warnings.extend(bundled.filter_map(|compiled| caveats::debug_in_bundle(compiled.after(Phase::Allocation))));
        Self { functions, store, warnings }
    }
}

/// Who gave a function its registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Allocator {
    /// Our model of LLVM's allocator.
    Schedlab,
    /// The user's llc, in one whole compile of the input's IR.
    Llc,
    /// The input was allocated already.
    Input,
}

/// One function, as each phase left it.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// With the chosen strategy in the place of its own directives.
    pub input: Function,
    /// In the order of the phases. Instruction ids hold from one to the next, except across llc's allocation.
    pub phases: Vec<(Phase, Function)>,
    /// Of all stages, in the order in which they were made.
    pub attempts: Vec<Attempt>,
    /// Definitions that re-entry moved to their one use.
    pub sunk: Vec<InstId>,
    pub allocator: Allocator,
    pub usage: Usage,
    pub spills: Spills,
    /// Waves per SIMD.
    pub occupancy: u32,
    pub estimate: Estimate,
}

impl Compiled {
    pub fn name(&self) -> &str {
        &self.input.name
    }

    /// The function after a phase or, if that did not run, as it stood then.
    pub fn after(&self, phase: Phase) -> &Function {
        self.phases.iter().rev().find(|(found, _)| *found <= phase).map_or(&self.input, |(_, function)| function)
    }

    pub fn attempts_in(&self, phase: Phase) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.attempts.iter().filter(move |attempt| phase_of(attempt.stage) == phase)
    }
}
