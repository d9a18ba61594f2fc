//! The record of one scheduler's work on one region.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::dag::{Dag, Region};
use crate::iglp::{Placement, Solver, Strategy};
use crate::liveness::Pressure;
use crate::profile::Profile;
use crate::program::{BlockId, InstId, RegionKey};
use crate::target::{Rule, Stage};

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings<'a> {
    pub profile: &'a Profile,
    pub solver: Solver,
    /// The strategy that was installed in the function, if any.
    pub strategy: Option<&'a Strategy>,
    /// Whether each attempt keeps its graph.
    pub graphs: bool,
    /// Whether each attempt keeps its picks.
    pub trace: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub region: RegionKey,
    pub block: BlockId,
    pub stage: Stage,
    /// The order that it started from, without debug instructions. A node of the graph is a position here.
    pub before: Vec<InstId>,
    /// The order that it found, even if that was then reverted.
    pub after: Vec<InstId>,
    /// Absent where the region has no directive.
    pub placement: Option<Placement>,
    /// Present where the target schedules for occupancy.
    pub verdict: Option<Verdict>,
    /// With all mutations applied; only if [`Settings::graphs`].
    #[serde(skip)]
    pub graph: Option<Dag>,
    /// Only if [`Settings::trace`].
    #[serde(skip)]
    pub picks: Vec<Pick>,
}

impl Attempt {
    pub fn new(region: &Region, stage: Stage, before: Vec<InstId>, after: Vec<InstId>) -> Self {
        let (region, block) = (region.key, region.block);
        Self { region, block, stage, before, after, placement: None, verdict: None, graph: None, picks: Vec::new() }
    }

    pub fn revert(&self) -> Option<Revert> {
        self.verdict?.revert
    }

    /// The order that it left behind.
    pub fn kept(&self) -> &[InstId] {
        if self.revert().is_some() { &self.before } else { &self.after }
    }
}

/// What a new order does to the registers, and whether it stays.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Verdict {
    pub before: Pressure,
    pub after: Pressure,
    pub waves_before: u32,
    pub waves_after: u32,
    pub revert: Option<Revert>,
}

/// Why the previous order came back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Revert {
    /// The new one allows fewer waves than the function has, or than the stage aimed at.
    Occupancy,
    /// It would spill, and no less than the old one.
    Spilling,
    /// It stalls more than its lower pressure is worth.
    Stalls,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum End {
    Top,
    Bottom,
}

#[derive(Clone, Debug)]
pub struct Pick {
    pub instruction: InstId,
    pub end: End,
    /// That end's cycle in the compiler's model.
    pub cycle: u32,
    /// Absent where it was the only choice.
    pub rule: Option<Rule>,
    /// Those that were level with it until that rule.
    pub rivals: Vec<InstId>,
    /// Whether its unit was still busy.
    pub was_pending: bool,
}
