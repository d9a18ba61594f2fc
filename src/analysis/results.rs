//! What the analyses report.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::choices::{AnalysisVariant, KernelAnalysis};

/// What the analyses found. The lists of one that did not run are empty.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct AnalysisResults {
    /// The variant of each analysis that ran.
    pub variants: IndexMap<KernelAnalysis, AnalysisVariant>,
    /// Exact counts of the work done, and of what came of it.
    pub counters: IndexMap<&'static str, u64>,
    pub calls: Vec<InlineRecord>,
    pub loads: Vec<LoadRecord>,
    pub disjoint: Vec<DisjointPairs>,
    pub pairs: Vec<DependencePair>,
    pub stale: Vec<StaleReuse>,
    pub rewrites: Vec<StrengthRewrite>,
    /// Where an analysis ran out of budget and left the rest unproved.
    pub stopped: Vec<String>,
}

impl AnalysisResults {
    pub(super) fn count(&mut self, counters: impl IntoIterator<Item = (&'static str, u64)>) {
        for (name, amount) in counters {
            *self.counters.entry(name).or_default() += amount;
        }
    }

    /// What a user should hear even without asking for the results.
    /// Drops the rows of other functions. The counters stay those of the whole module.
    pub fn keep_functions(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.calls.retain(|row| is_wanted(&row.function));
        self.loads.retain(|row| is_wanted(&row.function));
        self.disjoint.retain(|row| is_wanted(&row.function));
        self.pairs.retain(|row| is_wanted(&row.function));
        self.stale.retain(|row| is_wanted(&row.function));
        self.rewrites.retain(|row| is_wanted(&row.function));
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let wrong = self.stale.iter().filter(|stale| stale.used != stale.fresh);
        wrong.map(StaleReuse::to_string).chain(self.stopped.iter().cloned())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(into = "&'static str")]
#[schemars(with = "String")]
pub enum InlineDecision {
    Inlined,
    TooCostly,
    Noinline,
    Recursive,
    NoBody,
    OverBudget,
}

impl From<InlineDecision> for &'static str {
    fn from(decision: InlineDecision) -> Self {
        match decision {
            InlineDecision::Inlined => "inlined",
            InlineDecision::TooCostly => "too-costly",
            InlineDecision::Noinline => "noinline",
            InlineDecision::Recursive => "recursive",
            InlineDecision::NoBody => "no-body",
            InlineDecision::OverBudget => "over-budget",
        }
    }
}

/// What became of one call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct InlineRecord {
    pub function: String,
    pub line: u32,
    pub callee: String,
    /// The callee's size, as LLVM IR.
    pub instructions: u64,
    pub cost: i64,
    /// With the bonus, and scaled as LLVM prints it.
    pub threshold: i64,
    pub bonus: u32,
    pub decision: InlineDecision,
}

/// What one load of a global or a local may see.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct LoadRecord {
    pub function: String,
    pub line: u32,
    pub object: String,
    pub interfering_writes: usize,
    /// The lines of the first few of them.
    pub write_lines: Vec<u32>,
    /// What it was replaced by.
    pub constant: Option<i64>,
    /// Why it was not.
    pub kept_because: Option<&'static str>,
}

/// How many pairs of accesses to one object need no memory edge.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct DisjointPairs {
    pub function: String,
    pub object: String,
    pub pairs: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", tag = "kind", content = "distances")]
pub enum DependenceResult {
    /// They never overlap; of an access with itself, no two iterations do.
    Independent,
    /// They may. For each loop around both, outermost first: how many iterations later the second must run.
    Dependent(Vec<Option<i64>>),
}

impl fmt::Display for DependenceResult {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self::Dependent(distances) = self else { return formatter.write_str("independent") };
        let known: Vec<_> = distances.iter().map(|d| d.map_or("*".to_owned(), |d| d.to_string())).collect();
        write!(formatter, "may depend, distance ({})", known.join(", "))
    }
}

/// Two accesses through one pointer in one loop nest, of which one writes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct DependencePair {
    pub function: Arc<str>,
    pub lines: [u32; 2],
    /// As `a[i][j]` where delinearized, else as `a + bytes`.
    pub accesses: [Arc<str>; 2],
    /// The array that they were split by, as `[*][n]`.
    pub shape: Option<String>,
    /// How many of the two splits came from the cache.
    pub cached: u64,
    pub verdict: DependenceResult,
    /// Whether they need no memory edge.
    pub apart: bool,
    /// The distance at which a store is certain to feed a load of its own loop.
    pub carried: Option<u32>,
}

/// A pair that was judged on splits made for other pairs, by different sizes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct StaleReuse {
    pub function: String,
    pub lines: [u32; 2],
    pub shapes: [String; 2],
    pub used: DependenceResult,
    pub fresh: DependenceResult,
}

impl fmt::Display for StaleReuse {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { function, lines: [first, second], shapes: [one, other], used, fresh } = self;
        write!(
            formatter,
            "stale reuse in `{function}`: line {first} was split as {one} and line {second} as {other}, \
             which gives \"{used}\"; afresh it is \"{fresh}\""
        )
    }
}

/// `value` is now computed as `basis + bump`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct StrengthRewrite {
    pub function: String,
    pub line: u32,
    pub value: String,
    pub basis: String,
    pub bump: String,
}
