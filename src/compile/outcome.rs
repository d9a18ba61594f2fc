//! All that a run has found. Every report is a view of it.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::caveats;
use crate::correspondence::Correspondence;
use crate::diagnostic::{Diagnostic, ErrorKind};
use crate::iglp::{SolverStop, carries_state};
use crate::program::{Function, InstId, Launch, Usage, short_name};
use crate::regalloc::Spills;
use crate::reuse::{Phase, Policy, Store};
use crate::safety;
use crate::sched::{Attempt, phase_of};
use crate::sim::Estimate;
use crate::target::Target;

/// How many blocks a warning names.
const NAMED_BLOCKS: usize = 3;

#[derive(Clone, Debug)]
pub struct Outcome {
    pub functions: Vec<Compiled>,
    pub store: Store,
    pub warnings: Vec<Diagnostic>,
}

impl Outcome {
    pub(super) fn new(
        target: &Target,
        mut functions: Vec<Compiled>,
        mut store: Store,
        mut warnings: Vec<Diagnostic>,
    ) -> Self {
        let context: FxHashSet<String> =
            functions.extract_if(.., |found| found.is_context).map(|found| found.input.name).collect();
        store.events.retain(|event| !context.contains(&event.function));
        for compiled in &functions {
            compiled.add_warnings_to(&mut warnings);
            warnings.extend(unsafe_warning(target, compiled));
            // An input's own bundles were judged when it was opened.
            if !compiled.input.allocated {
                warnings.extend(caveats::debug_in_bundle(target, compiled.after(Phase::Allocation)));
            }
            // Under another policy than LLVM's, the cause may be that policy, which only a second run can tell.
            if store.policy == Policy::Static || !carries_state(&compiled.input) {
                warnings.extend(misprediction_warning(compiled));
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
    /// With the chosen strategy in the place of its own directives.
    pub input: Function,
    /// In the order of the phases. Instruction ids hold from one to the next, except into the compiler's allocation
    /// and into its assembly.
    pub phases: Vec<(Phase, Function)>,
    /// The model's, of all stages, in the order in which they were made.
    pub attempts: Vec<Attempt>,
    /// Definitions that re-entry moved to their one use.
    pub sunk: Vec<InstId>,
    /// Whether it moved them back, since they gained no wave.
    pub is_rolled_back: bool,
    pub allocator: Allocator,
    /// Whether the final code and its figures are a compiler's own, and no prediction.
    pub is_by_compiler: bool,
    /// Whether it was compiled only for the state that it leaves. An outcome has no such function.
    pub is_context: bool,
    /// In these blocks `phases` has the compiler's order, and `attempts` another.
    pub mispredicted: Vec<Misprediction>,
    pub usage: Usage,
    pub spills: Spills,
    pub launch: Launch,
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

    /// The phase of the first scheduler that it meets.
    pub fn first_phase(&self) -> Phase {
        if self.input.allocated { Phase::PostRa } else { Phase::PreRa }
    }

    /// What the passes gave up on or did not understand, unless that has been said already.
    pub fn add_warnings_to(&self, warnings: &mut Vec<Diagnostic>) {
        for warning in self.warnings.iter().cloned().chain(solver_budget_warning(self)) {
            if warnings.iter().all(|known| known.to_string() != warning.to_string()) {
                warnings.push(warning);
            }
        }
    }

    pub fn is_solver_out_of_budget(&self) -> bool {
        self.attempts.iter().flat_map(|attempt| &attempt.placement).any(|record| record.stop == SolverStop::Budget)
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

    /// From the function that the post-RA scheduler left to the final code.
    pub fn across_waits(&self) -> Correspondence {
        let (before, after) = (self.after(Phase::PostRa), self.after(Phase::Waits));
        if self.is_by_compiler { Correspondence::between(before, after) } else { Correspondence::by_id(before, after) }
    }
}

/// One line for all blocks in which the model's order is not the compiler's. Those of the hot loop come first.
pub fn misprediction_warning(compiled: &Compiled) -> Option<Diagnostic> {
    let (hot, cold): (Vec<_>, Vec<_>) = compiled.mispredicted.iter().partition(|found| found.is_hot);
    let blocks: IndexSet<&str> = hot.iter().chain(&cold).map(|found| found.block.as_str()).collect();
    if blocks.is_empty() {
        return None;
    }
    let mut list = blocks.iter().copied().take(NAMED_BLOCKS).collect::<Vec<_>>().join(", ");
    if blocks.len() > NAMED_BLOCKS {
        list += &format!(" and {} more", blocks.len() - NAMED_BLOCKS);
    }
    let place = if hot.is_empty() { ", outside the hot loop" } else { "" };
    let name = short_name(compiled.name());
    let message =
        format!("the model's order of `{name}` is not the compiler's in {list}{place}; the compiler's is kept");
    Some(Diagnostic::new(message).help("`check-llc` shows where the two part").warning())
}

/// The exact solver keeps its best assignment so far, where LLVM's would go on.
fn solver_budget_warning(compiled: &Compiled) -> Option<Diagnostic> {
    compiled.is_solver_out_of_budget().then(|| {
        let message = format!("the exact solver used up its budget in `{}`", short_name(compiled.name()));
        Diagnostic::new(message).help("its best assignment so far is kept, which may not be LLVM's").warning()
    })
}

/// The first fault of a function with inline assembly. The compiler's own code has none.
pub fn unsafe_warning(target: &Target, compiled: &Compiled) -> Option<Diagnostic> {
    let fault = safety::check_hand_written(target, compiled.after(Phase::Waits), false).into_iter().next()?;
    let message = format!("`{}` is unsafe: {fault}", short_name(compiled.name()));
    Some(Diagnostic::new(message).of_kind(ErrorKind::Unsafe).help("`run --verify` lists every fault").warning())
}
