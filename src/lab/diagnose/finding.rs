//! What `diagnose` finds: a cause, who is behind it, what it costs, and its cure.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::lab::Severity;
use crate::program::{InstId, SourceLine};

/// Why a kernel is wrong or its hot loop slow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FindingCause {
    /// A register is read or overwritten while its load is in flight.
    UseBeforeWait,
    /// Inline or hand-written assembly leaves fewer wait states than the hardware needs.
    MissingWaitStates,
    /// The compiler added or tightened a wait, because an LDS access may alias a transfer to LDS.
    DmaAliasWait,
    /// The loop stalls on a load that could have been waited for later.
    ExposedLoad,
    /// Moves between the two vector files take a real share of the loop.
    AccumulatorMoves,
    /// The loop spills because of a work-group size, a count of waves or a limit on registers.
    RegisterCap,
    /// The loop spills although it has all the registers that there are.
    LoopSpills,
    /// The pre-RA scheduler cost a wave or caused spills that the input's order did not have.
    SchedulerPressure,
}

impl FindingCause {
    /// Every cause.
    pub const ALL: &[Self] = &[
        Self::UseBeforeWait,
        Self::MissingWaitStates,
        Self::DmaAliasWait,
        Self::ExposedLoad,
        Self::AccumulatorMoves,
        Self::RegisterCap,
        Self::LoopSpills,
        Self::SchedulerPressure,
    ];

    /// As JSON and the command line spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::UseBeforeWait => "use-before-wait",
            Self::MissingWaitStates => "missing-wait-states",
            Self::DmaAliasWait => "dma-alias-wait",
            Self::ExposedLoad => "exposed-load",
            Self::AccumulatorMoves => "accumulator-moves",
            Self::RegisterCap => "register-cap",
            Self::LoopSpills => "loop-spills",
            Self::SchedulerPressure => "scheduler-pressure",
        }
    }

    /// An error if the kernel may compute a wrong result, and else a warning.
    pub fn severity(self) -> Severity {
        match self {
            Self::UseBeforeWait | Self::MissingWaitStates => Severity::Error,
            _ => Severity::Warning,
        }
    }
}

impl fmt::Display for FindingCause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// Who made the code as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Culprit {
    /// The kernel as its author wrote it.
    Source,
    /// Instruction selection, or a pass before it.
    InstructionSelection,
    /// The scheduler before register allocation.
    PreRaScheduler,
    /// The register allocator.
    RegisterAllocator,
    /// A limit on registers, stated or assumed.
    RegisterLimit,
    /// The scheduler after register allocation.
    PostRaScheduler,
    /// The pass that inserts waits.
    WaitInsertion,
    /// It cannot be told, as from final code alone.
    Unknown,
}

/// One cause in one function. Cycles are a model's estimates.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// The function's name, mangled.
    pub function: String,
    /// The same, demangled and shortened.
    pub short_name: String,
    /// Its kind.
    pub cause: FindingCause,
    /// That of its cause, unless the options deny or allow that, or the rule is one that shipped kernels often break.
    pub severity: Severity,
    /// What is wrong, in one line.
    pub title: String,
    /// The instructions that show it.
    pub instructions: Vec<FindingInstruction>,
    /// Absent where the kernel is wrong.
    pub cost: Option<Cost>,
    /// Who did it.
    pub culprit: Culprit,
    /// How, in one sentence.
    pub reason: String,
    /// Further evidence.
    pub notes: Vec<String>,
    /// What to change. It is untried unless there is a `cure`.
    pub help: String,
    /// The best change that was compiled and that removes the cause.
    pub cure: Option<Cure>,
    /// The changes that were compiled and are no cure.
    pub rejected: Vec<RejectedChange>,
}

/// An instruction of the final code.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FindingInstruction {
    #[serde(skip)]
    pub(super) id: InstId,
    /// In assembly.
    pub text: String,
    /// Its line in the kernel's source if there is debug information, else in the input.
    pub source: Option<SourceLine>,
    /// Its part in the finding.
    pub role: String,
}

/// What a cause takes from the hot loop or, without a loop, from the function.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Cost {
    /// How many fewer cycles an iteration would take without it.
    pub cycles: f64,
    /// Their share of all its cycles, from 0 to 1. This ranks the findings.
    pub share: f64,
    /// The spills and reloads in an iteration.
    pub spills: u32,
    /// The waves per SIMD that are lost.
    pub waves: u32,
}

/// The function as it compiles after a change.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Cure {
    /// In the user's own terms.
    pub change: String,
    /// What must hold for the changed kernel to be right, where no check can tell.
    pub condition: Option<String>,
    /// Of one iteration, with `waves` on the SIMD.
    pub cycles: f64,
    /// The waves that were simulated.
    pub waves: u32,
    /// The waves that fit on a SIMD.
    pub occupancy: u32,
    /// The spills and reloads in an iteration.
    pub spills: u32,
    /// Whether it takes more cycles than the kernel as it is. One that mends an error or regains a wave may.
    pub is_slower: bool,
    /// Whether the user's compiler made this code, and not the model.
    pub is_by_compiler: bool,
}

/// A change that did not help.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RejectedChange {
    /// In the user's own terms.
    pub change: String,
    /// What came of it.
    pub reason: String,
}
