//! One root cause, with its evidence and its cure.

use schemars::JsonSchema;
use serde::Serialize;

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
}

/// A root cause, with all that follows from it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// The function's name.
    pub function: String,
    /// Its kind.
    pub cause: Cause,
    /// The first phase in which the request fails.
    pub phase: Phase,
    /// The `N` of `bb.N`, as the function came in.
    pub block: u32,
    /// How many loops lie around the block.
    pub loop_depth: u32,
    /// How many instructions or slots it concerns. With the loop depth, this ranks the findings.
    pub affected: usize,
    /// What went wrong, in one line.
    pub title: String,
    /// The directive and the instructions that show it.
    pub instructions: Vec<Mention>,
    /// Further evidence.
    pub notes: Vec<String>,
    /// What to change.
    pub help: String,
    /// Where a dependence is in the way, a near order that the greedy solver meets, as `--pipeline` reads it.
    pub pipeline: Option<String>,
}

/// An instruction in a finding.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Mention {
    /// The id is one of the function as this phase left it.
    pub phase: Phase,
    /// Its number among that function's instructions.
    #[schemars(with = "u32")]
    pub id: InstId,
    /// As MIR or, for a directive, as its builtin.
    pub text: String,
    /// `file:line` in the kernel's source if there is debug information, else in the input.
    pub source: Option<String>,
    /// Its part in the finding.
    pub role: String,
}

impl Finding {
    pub(super) fn showing(mut self, mentions: impl IntoIterator<Item = Mention>) -> Self {
        self.instructions.extend(mentions);
        self
    }

    pub(super) fn noting(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }

    pub(super) fn help(self, help: impl Into<String>) -> Self {
        Self { help: help.into(), ..self }
    }
}
