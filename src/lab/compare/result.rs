//! What a comparison finds. Every cycle figure is a model's estimate.

use schemars::JsonSchema;
use serde::Serialize;

use super::Axis;
use crate::compile::Allocator;
use crate::iglp::Solver;
use crate::lab::{OptimalityGap, Optimum};
use crate::program::Usage;
use crate::regalloc::Spills;
use crate::reuse::Policy;

/// Ways to compile one input, ranked by their estimated cycles.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Comparison {
    pub input: String,
    pub policy: Policy,
    /// What a sweep varies; empty without one.
    pub axes: Vec<Axis>,
    /// Every ranking has one row for each of these.
    pub contenders: Vec<Contender>,
    /// Function by function, one for each point of the grid. The last axis changes fastest.
    pub rankings: Vec<Ranking>,
    pub warnings: Vec<String>,
}

/// One way to compile the input.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Contender {
    /// The strategy, and whatever else tells it from the others.
    pub label: String,
    /// As the user named it.
    pub target: String,
    pub strategy: String,
    pub solver: Solver,
    /// Whether the scheduler runs after register allocation.
    pub post_ra: bool,
    /// The waves per SIMD asked for in the place of the input's own request.
    pub occupancy: Option<u32>,
    /// Whether it is its target's reference: no directives, and nothing else changed.
    pub is_reference: bool,
}

/// All contenders on one function, at one point of the grid.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Ranking {
    pub function: String,
    /// A value for each axis.
    pub point: Vec<String>,
    /// Fastest first, and those that failed last.
    pub rows: Vec<Row>,
    /// On request, the exact search of each region of the hot loop, on each target.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub optima: Vec<Optimum>,
}

/// Has either `figures` or an `error`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Row {
    /// A position in the comparison's `contenders`.
    pub contender: usize,
    /// From 1, by clocks per thread. Equal rows share one.
    pub rank: Option<usize>,
    /// Its cycles over those of its target's reference.
    pub against_reference: Option<f64>,
    pub figures: Option<Figures>,
    pub error: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Figures {
    /// The SIMD's, for one iteration of one wave or, without a loop, for the function.
    pub cycles: f64,
    /// The same in clocks, since a cycle is not equally long on all targets.
    pub clocks: f64,
    /// Those over the threads in a wave, each of which does the same work on every target.
    pub clocks_per_thread: f64,
    /// The greater of the resource bound and the recurrence bound.
    pub bound: f64,
    /// `bound` over `cycles`: at 1, no order is faster.
    pub share_of_bound: f64,
    /// The share of the cycles in which the matrix unit works.
    pub matrix_use: Option<f64>,
    pub registers: Usage,
    pub spills: Spills,
    pub allocator: Allocator,
    /// The waves that fit on a SIMD.
    pub occupancy: u32,
    /// The waves that were simulated.
    pub waves: u32,
    /// The hot loop's groups, apart from a strategy's spare ones.
    pub groups: usize,
    /// Those that are short of members, or that the final order does not have in turn.
    pub unmet_groups: usize,
    /// Why the row may not show what its name promises.
    pub remarks: Vec<String>,
    /// On request, its orders beside the best ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distance: Option<OptimalityGap>,
}

impl Ranking {
    /// The figures of one contender, unless it failed.
    pub fn figures(&self, contender: usize) -> Option<&Figures> {
        self.rows.iter().find(|row| row.contender == contender)?.figures.as_ref()
    }
}
