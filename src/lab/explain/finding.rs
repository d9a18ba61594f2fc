//! One root cause, with its evidence and advice.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::advice::Advice;
use crate::compile::GroupTally;
use crate::lab::Severity;
use crate::program::InstId;
use crate::reuse::Phase;

/// Why a directive was not obeyed. The first that fits a group is the one reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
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

/// Prints its name, such as `greedy-miss`.
impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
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
    /// Spare slots are a note, and so is a cause that is allowed. Anything graver fails `--check`.
    pub severity: Severity,
    /// The first phase in which the request fails.
    pub phase: Phase,
    /// The `N` of `bb.N`, as the function came in.
    pub block: u32,
    /// What the compiler's assembly calls that block, else `bb.N`.
    pub block_name: String,
    /// The block of each further copy of the same source line that has this finding too.
    pub copies: Vec<String>,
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
    /// What to change; empty for spare slots.
    pub help: String,
    /// Whether the help names a change that has not been tried.
    pub is_help_untried: bool,
    /// Where the help is to ask for another order, that order as `--pipeline` reads it.
    pub pipeline: Option<String>,
    /// Whether that order is for all of the hot loop, so that `--pipeline` gives it. Otherwise it is for one region.
    pub is_whole_hot_loop: bool,
    /// What came of following the help.
    pub tried: Option<TriedAdvice>,
    /// Other changes that may help. None of them has been tried.
    pub alternatives: Vec<String>,
    /// The changes that were tried and did not help.
    pub rejected: Vec<TriedAdvice>,
    /// All that might help, best first, until the fields above are made of it.
    #[serde(skip)]
    pub(super) advice: Vec<Advice>,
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

/// What comes of following a piece of advice. Cycles are a model's estimates, for one iteration of the hot loop.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TriedAdvice {
    /// What was changed, in a few words.
    pub change: String,
    /// Whether the code is the compiler's own. Otherwise it is the model's prediction.
    pub is_by_compiler: bool,
    /// The statuses of the groups in the finding's blocks.
    pub group_tally: GroupTally,
    /// Without the change, at the run's waves.
    pub cycles_before: f64,
    /// With it.
    pub cycles: f64,
    /// Waves per SIMD, without the change.
    pub occupancy_before: u32,
    /// With it.
    pub occupancy: u32,
    /// Without the change, with as many waves as fit.
    pub cycles_at_occupancy_before: f64,
    /// With it, and with as many waves as fit then.
    pub cycles_at_occupancy: f64,
    /// Why the advice is not given, where it is not.
    pub objection: Option<String>,
}

/// Prints the change and what came of it, in one line.
impl fmt::Display for TriedAdvice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { change, cycles, cycles_before, occupancy, occupancy_before, .. } = self;
        write!(formatter, "with {change}{}, ", if self.is_by_compiler { "" } else { " in the model" })?;
        if let Some(objection) = &self.objection {
            return formatter.write_str(objection);
        }
        if self.group_tally.asked > 0 {
            write!(formatter, "groups {}; ", self.group_tally)?;
        }
        write!(formatter, "{cycles:.0} cycles against {cycles_before:.0}")?;
        let (after, before) = (self.cycles_at_occupancy, self.cycles_at_occupancy_before);
        if occupancy != occupancy_before {
            write!(formatter, "; {after:.0} at occupancy {occupancy} against {before:.0} at {occupancy_before}")
        } else if (after, before) != (*cycles, *cycles_before) {
            write!(formatter, "; {after:.0} against {before:.0} at occupancy {occupancy}")
        } else {
            write!(formatter, ", occupancy {occupancy}")
        }
    }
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

    /// Adds advice that cannot be tried, as only the author can make the change.
    pub(super) fn help(self, text: impl Into<String>) -> Self {
        self.advise([Advice::untried(text)])
    }

    pub(super) fn advise(mut self, advice: impl IntoIterator<Item = Advice>) -> Self {
        self.advice.extend(advice);
        self
    }

    /// Whether `--check` fails on it.
    pub fn is_failure(&self) -> bool {
        self.severity > Severity::Note
    }
}
