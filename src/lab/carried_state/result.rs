//! What the experiment finds.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::releases::ReleaseVerdict;
use crate::compile::Compiled;
use crate::diagnostic::Diagnostic;
use crate::lab::reduce::ShrinkStop;
use crate::program::BlockId;
use crate::reuse::{Phase, Policy};

/// What carried state does to some functions. Every cycle figure is a model's estimate.
///
/// Serialised, it is what `schedlab reentry --format json` prints.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CarriedStateReport {
    /// The inputs' names.
    pub inputs: Vec<String>,
    /// The target's name.
    pub target: String,
    /// When analyses were used again.
    pub policy: Policy,
    /// The functions whose final opcodes are not those that they have alone.
    pub affected: Vec<String>,
    /// In the order in which they are compiled.
    pub functions: Vec<FunctionEffect>,
    /// The differences of the kinds that were asked for.
    pub findings: Vec<StaleRead>,
    /// Those of the other kinds.
    pub notes: Vec<StaleRead>,
    /// If other orders of the functions were tried.
    pub orders: Option<FunctionOrders>,
    /// If the findings were put to the compiler.
    #[serde(rename = "llc")]
    pub confirmation: Option<CompilerConfirmation>,
    /// What each release's profile predicts, if that was asked for, then what each further compiler shows.
    pub releases: Vec<ReleaseVerdict>,
    /// If the input was searched for.
    pub search: Option<SeedSearch>,
    /// If one was asked for, and there is a finding.
    pub reproducer: Option<Reproducer>,
    /// What the user should hear of the inputs and the compiler.
    #[serde(skip)]
    pub warnings: Vec<Diagnostic>,
}

impl CarriedStateReport {
    /// Whether there is a finding, or an order of the functions that affects one. `--check` fails on that.
    pub fn has_fault(&self) -> bool {
        let mut orders = self.orders.iter().flat_map(|orders| &orders.tried);
        !self.findings.is_empty() || orders.any(|order| !order.affected.is_empty())
    }
}

/// One function, compiled alone and after the others.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FunctionEffect {
    /// Its symbol. A second function of one name gets a number after it.
    pub name: String,
    /// Whether it has `iglp_opt(1)` or `iglp_opt(2)`. No other function reads or leaves anything.
    pub carries_state: bool,
    /// Whether its groups were shaped by counts other than its own, even if its code stayed the same.
    pub read_stale: bool,
    /// Of one iteration of its hottest loop, as the only function.
    pub cycles_alone: f64,
    /// The same, after the functions before it.
    pub cycles: f64,
}

/// A way in which carried state changes code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum StaleReadKind {
    /// Counts that an earlier function left were never cleared.
    LeakedCounts,
    /// After allocation, strategy 2 used another region's result.
    StaleAfterAllocation,
    /// Two regions of one function share their counts.
    TwoRegions,
    /// On re-entry, when a later pre-RA stage schedules it again, a region read another's counts.
    Reentry,
    /// A compile that is stopped before the post-RA scheduler, and resumed, has no counts.
    LostOnResume,
    /// Analysing again, as the policy `none` does, gives other counts than `cached` kept.
    Recomputed,
}

impl StaleReadKind {
    /// Those that one uninterrupted compile shows.
    pub const OF_ONE_COMPILE: &[Self] =
        &[Self::LeakedCounts, Self::StaleAfterAllocation, Self::TwoRegions, Self::Reentry];
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::LeakedCounts,
        Self::StaleAfterAllocation,
        Self::TwoRegions,
        Self::Reentry,
        Self::LostOnResume,
        Self::Recomputed,
    ];

    /// As `--kind` and JSON spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::LeakedCounts => "leaked-counts",
            Self::StaleAfterAllocation => "stale-after-allocation",
            Self::TwoRegions => "two-regions",
            Self::Reentry => "reentry",
            Self::LostOnResume => "lost-on-resume",
            Self::Recomputed => "recomputed",
        }
    }
}

/// A region whose code was changed by counts other than its own.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct StaleRead {
    /// How it came by them.
    pub kind: StaleReadKind,
    /// The function whose code changed.
    pub function: String,
    /// Whether it takes another function to show it.
    pub between_functions: bool,
    /// The region that read the counts.
    pub region: NamedRegion,
    /// The first phase in which they changed its order.
    pub phase: Phase,
    /// The analysis that the counts are from.
    pub analysis: String,
    /// What the region was given. A count that is missing is zero.
    pub stale: BTreeMap<String, i64>,
    /// What it would otherwise have been given.
    pub right: BTreeMap<String, i64>,
    /// Who last wrote the stale counts. Absent where they were lost or recomputed.
    pub writer: Option<CountsWriter>,
    /// The first instruction of the final code that is not where it would be.
    pub moved: FirstMoved,
    /// Of one iteration of the function's hottest loop, with the right counts.
    pub right_cycles: f64,
    /// The same with the stale ones.
    pub stale_cycles: f64,
    /// Whether the compiler shows it, if it was asked.
    #[serde(rename = "llc")]
    pub verdict: Option<CompilerVerdict>,
    #[serde(skip)]
    pub(crate) evidence: StaleReadEvidence,
}

/// What a trial and a picture need of a finding.
#[derive(Clone, Debug)]
pub(crate) struct StaleReadEvidence {
    /// How many `iglp_opt`s come before the region's in its function.
    pub ordinal: usize,
    /// The block of `moved`, in both compiles.
    pub block: BlockId,
    /// The function compiled with the right counts, and with the stale ones.
    pub right: Arc<Compiled>,
    pub stale: Arc<Compiled>,
}

impl StaleRead {
    /// Each count that differs: its name, its stale value and its right one.
    pub fn differing_counts(&self) -> Vec<(&str, i64, i64)> {
        let names: BTreeSet<&String> = self.stale.keys().chain(self.right.keys()).collect();
        let values = names.into_iter().map(|name| {
            let [stale, right] = [&self.stale, &self.right].map(|counts| counts.get(name).copied().unwrap_or(0));
            (name.as_str(), stale, right)
        });
        values.filter(|(_, stale, right)| stale != right).collect()
    }
}

/// A scheduling region within its function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NamedRegion {
    /// The number of its block before allocation.
    pub block: u32,
    /// The block's name, as in every other command.
    pub block_name: String,
    /// How many `iglp_opt`s lie above it in that block.
    pub strategies_above: u32,
}

/// Who wrote some counts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CountsWriter {
    /// The function's symbol.
    pub function: String,
    /// The region that was analysed.
    pub region: Option<NamedRegion>,
    /// The phase in which it was.
    pub phase: Phase,
}

/// The first place where two orders have different opcodes.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FirstMoved {
    /// The number of its block.
    pub block: u32,
    /// The block's name, as in every other command.
    pub block_name: String,
    /// Among the block's instructions that emit code, from 0.
    pub position: usize,
    /// What stands there with the right counts.
    pub right: Option<String>,
    /// What stands there with the stale ones.
    pub stale: Option<String>,
}

/// The orders that were tried, of the functions that carry state.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FunctionOrders {
    /// Whether there are no others. If there are, these are a seeded sample.
    pub exhaustive: bool,
    /// The given order comes first.
    pub tried: Vec<FunctionOrder>,
}

/// One order of the functions.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FunctionOrder {
    /// The functions' symbols.
    pub functions: Vec<String>,
    /// The estimated cycles of each.
    pub cycles: Vec<f64>,
    /// Those whose final opcodes are not those that they have alone.
    pub affected: Vec<String>,
}

/// What the compiler makes of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum CompilerVerdict {
    /// Its two runs give different opcodes.
    Confirmed,
    /// They give the same.
    NotShown,
    /// They differ, but would even if the counts were right.
    Inconclusive,
}

/// What the compiler makes of the functions.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CompilerConfirmation {
    /// Such as `llc 22.1.8`.
    pub compiler: String,
    /// The version of its LLVM.
    pub version: String,
    /// The functions whose opcodes change when the others lose their `iglp_opt`s.
    pub affected: Vec<String>,
}

/// How a search of generated workloads went.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SeedSearch {
    /// How many workloads it tried.
    pub tried: usize,
    /// The seed of the one that has a finding. Absent if the tries ran out.
    pub found: Option<u64>,
}

/// An input that has a finding.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Reproducer {
    /// The finding, as this input shows it.
    pub finding: StaleRead,
    /// The compilers that show the finding with it. On any other, it may pass with the fault still there.
    pub confirmed_on: Vec<String>,
    /// The size of what it was made from.
    pub before: ReproducerSize,
    /// Its own.
    pub after: ReproducerSize,
    /// How many cuts were tried.
    pub tries: usize,
    /// Why no more were. Absent if it was not shrunk.
    pub stop: Option<ShrinkStop>,
    /// A workload, IR or MIR. If the compiler confirmed the last two, they start with RUN lines.
    pub text: String,
}

/// How large an input is.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ReproducerSize {
    /// Its functions.
    pub functions: usize,
    /// Their instructions or, in a workload, statements.
    pub instructions: usize,
}
