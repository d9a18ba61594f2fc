//! What a comparison finds. Every cycle figure is a model's estimate.

use schemars::JsonSchema;
use serde::Serialize;

use super::summary::ContenderSummary;
use super::sweep::SweepAxis;
use crate::compile::{Allocator, Conditions, GroupTally};
use crate::iglp::Solver;
use crate::lab::optimal::{OptimalityGap, Optimum};
use crate::program::Usage;
use crate::regalloc::Spills;
use crate::reuse::Policy;
use crate::sim::LatencyPoint;

/// Ways to compile an input, or each of several, ranked by their estimated cycles.
///
/// It displays as the text of `schedlab compare`, and serialises as that command's JSON.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Comparison {
    /// The input's name, or the names of all with commas between them.
    pub input: String,
    /// The name of each input, whether or not it failed.
    pub inputs: Vec<String>,
    /// The compiler and its version, where the input is IR or source.
    pub compiler: Option<String>,
    /// When the model used an analysis again. A compiler's rows always have LLVM's statics.
    pub policy: Policy,
    /// What a sweep varies; empty without one.
    pub axes: Vec<SweepAxis>,
    /// Every ranking has one row for each of these.
    pub contenders: Vec<Contender>,
    /// Input by input and function by function, one for each point of the grid. The last axis changes fastest.
    pub rankings: Vec<Ranking>,
    /// One for each contender, in their order, over all rankings.
    pub summary: Vec<ContenderSummary>,
    /// What a user should know before trusting the figures.
    pub warnings: Vec<String>,
}

/// One way to compile the input.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Contender {
    /// The strategy, and whatever else tells it from the others.
    pub label: String,
    /// As the user named it; else the inputs' own, with commas between them if they differ.
    pub target: String,
    /// The release of LLVM or the profile file, as the user named it. Absent for the input's own.
    pub llvm: Option<String>,
    /// The strategy's name, `as written` or `no directives`.
    pub strategy: String,
    /// How instructions are assigned to groups.
    pub solver: Solver,
    /// The pre-RA scheduler asked for in the place of the input's own.
    pub scheduler: Option<String>,
    /// Whether the scheduler runs after register allocation.
    pub post_ra: bool,
    /// The waves per SIMD asked for in the place of the input's own request.
    pub occupancy: Option<u32>,
    /// Whether it is the reference of its target and release: no directives, and nothing else changed.
    pub is_reference: bool,
}

/// All contenders on one function, at one point of the grid.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Ranking {
    /// The name of the input that has the function.
    pub input: String,
    /// That input's own target, which its rows are for. Absent where targets were named.
    pub target: Option<String>,
    /// The function's name, mangled.
    pub function: String,
    /// The same, demangled and shortened; after the input's name, if another input has such a function too.
    pub short_name: String,
    /// The name of the loop's first block, in the input as written on the first target. Absent without a loop.
    pub hot_loop: Option<String>,
    /// A value for each axis.
    pub point: Vec<String>,
    /// Fastest first, and those that failed last.
    pub rows: Vec<ComparisonRow>,
    /// Where another memory latency within the range would rank them otherwise.
    pub flips: Vec<RankFlip>,
    /// On request, the exact search of each region of the hot loop, on each target.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub optima: Vec<Optimum>,
}

/// A contender that beats a better-ranked one of its target at another memory latency.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RankFlip {
    /// Its position in the comparison's `contenders`.
    pub contender: usize,
    /// That of the best-ranked one that it beats.
    pub overtakes: usize,
    /// In clocks: where it does so most clearly.
    pub memory_latency: u32,
    /// Its cycles there over the other's.
    pub against: f64,
}

/// One contender's result: either `figures` or an `error`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ComparisonRow {
    /// A position in the comparison's `contenders`.
    pub contender: usize,
    /// From 1, by clocks per thread. Equal rows share one.
    pub rank: Option<usize>,
    /// Its cycles over those of its target's reference.
    pub against_reference: Option<f64>,
    /// What it comes to.
    pub figures: Option<RowFigures>,
    /// Why it could not be compiled.
    pub error: Option<String>,
}

/// What one contender comes to.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RowFigures {
    /// The SIMD's, for one iteration of one wave or, without a loop, for the function.
    pub cycles: f64,
    /// The same in clocks, since a cycle is not equally long on all targets.
    pub clocks: f64,
    /// Those over the threads in a wave, each of which does the same work on every target.
    pub clocks_per_thread: f64,
    /// What a wave gets done in those cycles, which may differ between the points of a sweep.
    pub work: IterationWork,
    /// The memory latency and the bank conflicts that those are for.
    pub conditions: Conditions,
    /// `cycles` from cache hits to loaded memory. Empty where the run's latency is known, or none matters.
    pub latency_range: Vec<LatencyPoint>,
    /// The greater of the resource bound and the recurrence bound.
    pub bound: f64,
    /// `bound` over `cycles`: at 1, no order is faster.
    pub share_of_bound: f64,
    /// The share of the cycles in which the matrix unit works.
    pub matrix_use: Option<f64>,
    /// The registers that the function uses.
    pub registers: Usage,
    /// What did not fit into them.
    pub spills: Spills,
    /// Who gave it those registers.
    pub allocator: Allocator,
    /// Whether the code is the compiler's own. Otherwise it is the model's prediction.
    pub is_by_compiler: bool,
    /// Why it is the model's, although the input has a compiler.
    pub why_model: Option<String>,
    /// Why it is less safe than the input as written. Such a row has no rank.
    pub why_unsafe: Option<String>,
    /// The waves that fit on a SIMD.
    pub occupancy: u32,
    /// The waves that were simulated.
    pub waves: u32,
    /// The hot loop's groups that ask for instructions.
    pub groups: usize,
    /// Those of them that the final order does not meet.
    pub unmet_groups: usize,
    /// The same groups by status, as `run` and `explain` give them.
    pub group_tally: GroupTally,
    /// Why the row may not show what its name promises.
    pub remarks: Vec<String>,
    /// On request, its orders beside the best ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distance: Option<OptimalityGap>,
}

/// What one wave does in an iteration of the hot loop or, without one, on the main path, before any scheduling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct IterationWork {
    /// Of its matrix instructions.
    pub multiply_adds: u64,
    /// Its instructions, without directives and copies.
    pub instructions: usize,
}

impl Ranking {
    /// The figures of one contender, by its position in the comparison's `contenders`, unless it failed.
    pub fn figures(&self, contender: usize) -> Option<&RowFigures> {
        self.rows.iter().find(|row| row.contender == contender)?.figures.as_ref()
    }
}
