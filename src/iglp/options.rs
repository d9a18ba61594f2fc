//! What the scheduler tells the mutation: its phase, and the solver to use.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diagnostic::Diagnostic;

/// Models `AMDGPU::SchedulingPhase` (AMDGPUIGroupLP.h). Strategies 1 and 2 act on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SchedulingPhase {
    Initial,
    /// `PreRAReentry` in `UnclusteredHighRPStage`, where one mutation object serves all of a function's regions.
    Unclustered,
    /// `PreRAReentry` in the other stages.
    Reentry,
    PostRa,
}

/// How instructions are assigned to groups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Solver {
    /// Each instruction in turn takes its cheapest group, as in llc by default.
    #[default]
    Greedy,
    /// Branch and bound from the greedy answer, within a work budget.
    Exact,
}

impl Solver {
    /// Every solver.
    pub const ALL: &[Self] = &[Self::Greedy, Self::Exact];

    /// As `--solver` and the reports spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Greedy => "greedy",
            Self::Exact => "exact",
        }
    }

    /// What it does, in one line.
    pub fn description(self) -> &'static str {
        match self {
            Self::Greedy => "Each instruction in turn takes its cheapest group, as in llc by default",
            Self::Exact => "Branch and bound from the greedy answer, within a work budget",
        }
    }
}

impl fmt::Display for Solver {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Solver {
    type Err = Diagnostic;

    fn from_str(name: &str) -> Result<Self, Diagnostic> {
        let found = Self::ALL.iter().copied().find(|solver| solver.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| Diagnostic::unknown("solver", name, Self::ALL.iter().map(|solver| solver.name())))
    }
}
