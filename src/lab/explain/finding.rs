//! One root cause, with its evidence and advice.

use schemars::JsonSchema;
use serde::Serialize;

use crate::compile::GroupTally;
use crate::iglp::PipelineSpec;
use crate::program::InstId;
use crate::reuse::Phase;

/// Why a directive was not obeyed. The first that fits a group is the one reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Cause {
    /// The `iglp_opt` number is outside 0 to 3.
    UnknownStrategy,
    /// Another directive lies below the `iglp_opt` in its region.
    IglpOptIgnored,
    /// The strategy used another region's counts, and the order changed.
    StaleAnalysis,
    /// The strategy's test of the region's shape failed, so it made no groups.
    StrategyPrecondition,
    /// A size is negative.
    BadSize,
    /// A `sched_barrier` mask leaves a class out, but a wider bit lets it cross.
    ImpliedMask,
    /// A mask has bits above 0x400.
    StrayMaskBits,
    /// An earlier pass moved the instructions out of the directive's region.
    MovedBeforeScheduler,
    /// Nothing above the group in its region matches its mask.
    NoCandidates,
    /// The pipeline has more slots for a class than there are instructions.
    TooFewInstructions,
    /// A pre-RA stage discarded the order for occupancy or spilling.
    Reverted,
    /// The greedy solver fails, and the exact one meets the request.
    GreedyMiss,
    /// A path of true register dependences forbids the order.
    DataDependence,
    /// A path that needs an alias, fence or side-effect edge forbids the order.
    MemoryDependence,
    /// A path that needs a write-after-read or write-after-write edge forbids the order.
    AntiDependence,
    /// No dependence is in the way, but another pipeline, or clustering, asked for the opposite first.
    CompetingRequest,
    /// The request was met before allocation, and the same instructions are out of order afterwards.
    UndonePostRa,
    /// The function's scheduler, such as `max-memory-clause`, applies no directives before allocation.
    SchedulerIgnores,
    /// The final order does not meet the request, and the model knows no reason, as where the compiler differs from it.
    Unexplained,
}

/// A root cause, with all that follows from it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DirectiveFinding {
    /// The function's name, mangled.
    pub function: String,
    /// The same, demangled and shortened.
    pub short_name: String,
    /// Its kind.
    pub cause: Cause,
    /// The first phase in which the request fails.
    pub phase: Phase,
    /// The `N` of `bb.N`, as the function came in.
    pub block: u32,
    /// What the compiler's assembly calls that block, else `bb.N`.
    pub block_name: String,
    /// How many loops lie around the block.
    pub loop_depth: u32,
    /// How many instructions or slots it concerns. With the loop depth, this ranks the findings.
    pub affected: usize,
    /// What went wrong, in one line.
    pub title: String,
    /// The directive and the instructions that show it.
    pub instructions: Vec<CitedInstruction>,
    /// Further evidence.
    pub notes: Vec<String>,
    /// What to change.
    pub help: String,
    /// Where a dependence is in the way, a near order that the greedy solver meets, as `--pipeline` reads it.
    pub pipeline: Option<String>,
    /// The same, typed.
    #[serde(skip)]
    pub(crate) pipeline_spec: Option<PipelineSpec>,
    /// What the compiler made of the suggested pipeline or flag. Where this is absent, the advice is untried.
    pub tried: Option<TriedAdvice>,
}

/// An instruction in a finding.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CitedInstruction {
    /// The phase whose code has it.
    pub phase: Phase,
    /// Its number among the instructions of the function as that phase left it.
    #[schemars(with = "u32")]
    pub(crate) id: InstId,
    /// As MIR or, for a directive, as its builtin.
    pub text: String,
    /// `file:line` in the kernel's source if there is debug information, else in the input.
    pub source: Option<String>,
    /// Its part in the finding.
    pub role: String,
}

/// The hot loop as the compiler makes it once a piece of advice is followed. Cycles are a model's estimates.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TriedAdvice {
    /// What was changed, in a few words.
    pub change: String,
    /// The statuses of the loop's groups.
    pub group_tally: GroupTally,
    /// Of one iteration, without the change.
    pub cycles_before: f64,
    /// Of one iteration.
    pub cycles: f64,
    /// Waves per SIMD.
    pub occupancy: u32,
}

impl DirectiveFinding {
    pub(super) fn cite(mut self, instructions: impl IntoIterator<Item = CitedInstruction>) -> Self {
        self.instructions.extend(instructions);
        self
    }

    pub(super) fn note(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }

    pub(super) fn help(self, help: impl Into<String>) -> Self {
        Self { help: help.into(), ..self }
    }
}
