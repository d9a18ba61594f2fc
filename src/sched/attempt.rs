//! The record of one scheduler's work on one region.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::zone::Zone;
use crate::dag::{Dag, Region};
use crate::iglp::{IglpRecord, Solver, Strategy};
use crate::liveness::Pressure;
use crate::program::{BlockId, InstId, RegionKey};
use crate::reuse::Phase;
use crate::target::{CandReason, SchedStage};

/// What a run asks of both schedulers.
#[derive(Clone, Copy, Debug, Default)]
pub struct SchedOptions<'a> {
    pub solver: Solver,
    /// The strategy that was installed in the function, if any.
    pub strategy: Option<&'a Strategy>,
    /// Whether each attempt keeps its graph.
    pub graphs: bool,
    /// Whether each attempt keeps its picks.
    pub trace: bool,
    /// As [`crate::iglp::IGroupLpMutation`] has it.
    pub junction_threshold: usize,
}

/// One stage's schedule of one region.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub region: RegionKey,
    pub block: BlockId,
    pub stage: SchedStage,
    /// The order that it started from, without debug instructions. A node of the graph is a position here.
    pub before: Vec<InstId>,
    /// The order that it found, even if that was then reverted.
    pub after: Vec<InstId>,
    /// Absent where the region has no directive.
    pub placement: Option<IglpRecord>,
    /// Present where the target schedules for occupancy.
    pub verdict: Option<PressureCheck>,
    /// With all mutations applied; only if [`SchedOptions::graphs`].
    #[serde(skip)]
    pub graph: Option<Dag>,
    /// Only if [`SchedOptions::trace`].
    #[serde(skip)]
    pub picks: Vec<Pick>,
}

impl Attempt {
    pub fn new(region: &Region, stage: SchedStage, before: Vec<InstId>, after: Vec<InstId>) -> Self {
        Self {
            region: region.key,
            block: region.block,
            stage,
            before,
            after,
            placement: None,
            verdict: None,
            graph: None,
            picks: Vec::new(),
        }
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
pub struct PressureCheck {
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

/// One step of the list scheduler, for the trace.
#[derive(Clone, Debug)]
pub struct Pick {
    pub instruction: InstId,
    pub end: Zone,
    /// That zone's cycle in the compiler's model.
    pub cycle: u32,
    /// The heuristic that decided; absent where there was only one candidate.
    pub rule: Option<CandReason>,
    /// The candidates that were level with it until then.
    pub rivals: Vec<InstId>,
    /// Whether it came from the pending queue, so that the zone had to wait for it.
    pub was_pending: bool,
}

/// The phase of a run to which a stage belongs.
pub fn phase_of(stage: SchedStage) -> Phase {
    match stage {
        SchedStage::Initial => Phase::PreRa,
        SchedStage::Unclustered | SchedStage::LowOccupancy | SchedStage::Rematerialize => Phase::Reentry,
        SchedStage::PostRa => Phase::PostRa,
    }
}
