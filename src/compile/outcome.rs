//! All that a run has found. Every report is a view of it.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::caveats;
use crate::correspondence::Correspondence;
use crate::diagnostic::Diagnostic;
use crate::iglp::carries_state;
use crate::profile::Profile;
use crate::program::{Function, InstId, Usage};
use crate::regalloc::Spills;
use crate::reuse::{Phase, Policy, Store};
use crate::sched::{Attempt, phase_of};
use crate::sim::Estimate;

#[derive(Clone, Debug)]
pub struct Outcome {
    pub functions: Vec<Compiled>,
    pub store: Store,
    pub warnings: Vec<Diagnostic>,
}

impl Outcome {
    pub(super) fn new(mut functions: Vec<Compiled>, mut store: Store, mut warnings: Vec<Diagnostic>) -> Self {
        let context: FxHashSet<String> =
            functions.extract_if(.., |found| found.is_context).map(|found| found.input.name).collect();
        store.events.retain(|event| !context.contains(&event.function));
        for compiled in &functions {
            for warning in &compiled.warnings {
                if warnings.iter().all(|known| known.to_string() != warning.to_string()) {
                    warnings.push(warning.clone());
                }
            }
            // An input's own bundles were judged when it was opened.
            if !compiled.input.allocated {
                warnings.extend(caveats::debug_in_bundle(compiled.after(Phase::Allocation)));
            }
            // Under another policy than LLVM's, the cause may be that policy, which only a second run can tell.
            if store.policy == Policy::Static || !carries_state(&compiled.input) {
                warnings.extend(caveats::misprediction(compiled));
            }
        }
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
    /// The user's compiler, in one whole compile of the input's IR.
    Llc,
    /// The input was allocated already.
    Input,
}

/// A block in which the model's order is not the compiler's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Misprediction {
    /// The scheduler after which the two differ. `pre-ra` includes re-entry.
    pub phase: Phase,
    /// The block's name.
    pub block: String,
    /// Whether the block is in the hot loop.
    pub is_hot: bool,
}

/// One function, as each phase left it.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The release of LLVM that was modelled.
    pub profile: Arc<Profile>,
    /// With the chosen strategy in the place of its own directives.
    pub input: Function,
    /// In the order of the phases. Instruction ids hold from one to the next, except into the compiler's allocation
    /// and into its assembly.
    pub phases: Vec<(Phase, Function)>,
    /// The model's, of all stages, in the order in which they were made.
    pub attempts: Vec<Attempt>,
    /// Definitions that re-entry moved to their one use.
    pub sunk: Vec<InstId>,
    pub allocator: Allocator,
    /// Whether the final code and its figures are a compiler's own, and no prediction.
    pub is_by_compiler: bool,
    /// Whether it was compiled only for the state that it leaves. An outcome has no such function.
    pub is_context: bool,
    /// In these blocks `phases` has the compiler's order, and `attempts` another.
    pub mispredicted: Vec<Misprediction>,
    pub usage: Usage,
    pub spills: Spills,
    /// Of one workgroup, with the launch's.
    pub lds_bytes: u32,
    /// Waves per SIMD, with the launch's LDS.
    pub occupancy: u32,
    pub estimate: Estimate,
    /// Of its own passes.
    pub warnings: Vec<Diagnostic>,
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

    /// From the function that the pre-RA scheduler left to the allocated one.
    pub fn across_allocation(&self) -> Correspondence {
        let (before, after) = (self.after(Phase::Reentry), self.after(Phase::Allocation));
        if self.allocator == Allocator::Llc {
            Correspondence::between(before, after)
        } else {
            Correspondence::by_id(before, after)
        }
    }
}
