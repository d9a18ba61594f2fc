//! What a simulation is asked, and what it answers.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::program::InstId;

/// The most waves that are simulated on one SIMD.
pub const MAX_WAVES: u32 = 32;

/// What to simulate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SimulationSettings {
    /// The waves that share the SIMD, from 1 to [`MAX_WAVES`]. An out-of-order core runs one.
    pub waves: u32,
    /// Whether to fill [`Estimate::timeline`].
    pub timeline: bool,
}

impl Default for SimulationSettings {
    fn default() -> Self {
        Self { waves: 1, timeline: false }
    }
}

/// A model's estimate of the hot loop in its steady state or, without a loop, of one pass through the function.
///
/// Cycle counts are the SIMD's, for each iteration that one of its waves completes. They fall as
/// more waves hide each other's stalls, and each wave sees `waves` times as many go by.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Estimate {
    /// Above zero, and the sum of `issue_cycles` and all `stalls`.
    pub cycles: f64,
    /// The length of a cycle in clocks.
    pub clocks_per_cycle: u32,
    /// The waves that were simulated.
    pub waves: u32,
    /// The SIMDs that they were simulated on, with so many on each.
    pub simds: u32,
    /// Whether half of each workgroup ran a barrier behind the other half.
    pub is_ping_pong: bool,
    /// The clocks that a load from memory took; absent where the code has no such access.
    pub memory_latency: Option<u32>,
    /// How many times as long LDS accesses held the banks as they would without conflicts. Absent where the code has no
    /// such access, or the target no model of banks.
    pub lds_conflicts: Option<f64>,
    /// False where the function has no loop.
    pub is_loop: bool,
    /// Why the simulation stopped.
    pub stop: SimulationStop,
    /// The numbers of the blocks that were simulated, in the order in which they run.
    pub blocks: Vec<u32>,
    /// The instructions that they issue.
    pub instructions: usize,
    /// No order of these instructions is faster than the busiest unit.
    pub resource_bound: f64,
    /// The name of that unit; `issue` where the limit is how fast instructions can be issued.
    pub binding_unit: String,
    /// No order is faster than the slowest cycle of true dependences or, without a loop, their longest chain.
    pub recurrence_bound: f64,
    /// The share of the cycles in which the matrix unit works, from 0 to 1; absent without matrix instructions.
    pub matrix_use: Option<f64>,
    /// The units that have work, busiest first.
    pub units: Vec<UnitUse>,
    /// The cycles in which instructions issue.
    pub issue_cycles: f64,
    /// All other cycles by cause, largest first.
    pub stalls: Vec<Stall>,
    /// The instructions that stall longest, worst first.
    pub worst: Vec<StalledInstruction>,
    /// What kind of model this is.
    pub note: String,
    /// On request, one iteration of wave 0 and all that the other waves of its SIMD issue meanwhile, in order of issue.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub timeline: Vec<TimelineEntry>,
}

impl Estimate {
    /// The greater of the two lower bounds.
    pub fn bound(&self) -> f64 {
        self.resource_bound.max(self.recurrence_bound)
    }

    /// The cycles lost to one cause, on all units or counters together.
    pub fn cycles_lost_to(&self, cause: StallCause) -> f64 {
        self.stalls.iter().filter(|stall| stall.cause == cause).fold(0.0, |sum, stall| sum + stall.cycles)
    }
}

/// The estimate at another memory latency.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LatencyPoint {
    /// In clocks, from a load's issue to its arrival.
    pub memory_latency: u32,
    /// As [`Estimate::cycles`].
    pub cycles: f64,
}

/// Why a simulation stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SimulationStop {
    /// The machine's state repeated, and exactly one period was measured.
    Period,
    /// No period showed within the budget, so the figures are means over the later half of the run.
    Budget,
    /// The code ran to its end: it has no loop, or nothing in the loop takes time.
    End,
}

/// The work of one kind of unit.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct UnitUse {
    /// Its name in the target.
    pub name: String,
    /// The cycles for which it is held, by all SIMDs that share it, averaged over the units of its kind.
    pub busy: f64,
    /// `busy` over all cycles, from 0 to 1.
    pub share: f64,
}

/// Why an instruction could not issue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum StallCause {
    /// A wait for a counter of memory operations to fall.
    Counter,
    /// A register's value was not ready.
    Operand,
    /// Its unit was busy.
    Unit,
    /// The queue before its unit was full.
    Queue,
    /// Nops that keep a hazard's distance.
    WaitStates,
    /// Another wave of the workgroup had not reached the barrier.
    Barrier,
    /// Another wave had the issue port.
    OtherWave,
    /// Fetching after a taken branch.
    Branch,
    /// A decoder group closed with slots to spare.
    Decoder,
    /// The last results were still on their way when the function ended.
    Drain,
    /// The hardware keeps it at a distance from an earlier instruction.
    Distance,
    /// The compute unit had as many bytes on their way from memory as it can.
    InFlight,
}

impl StallCause {
    /// The cause in a few words, with the counter or unit that a [`Stall`] names.
    pub fn describe(self, resource: Option<&str>) -> String {
        let resource = resource.unwrap_or("unit").replace('_', " ");
        match self {
            Self::Counter => format!("wait for {resource}"),
            Self::Operand => format!("{resource} result"),
            Self::Unit => format!("{resource} busy"),
            Self::Queue => format!("{resource} queue full"),
            Self::WaitStates => "wait states".to_owned(),
            Self::Barrier => "barrier".to_owned(),
            Self::OtherWave => "another wave issuing".to_owned(),
            Self::Branch => "taken branch".to_owned(),
            Self::Decoder => "short decoder group".to_owned(),
            Self::Drain => "last results".to_owned(),
            Self::Distance => format!("{resource} distance"),
            Self::InFlight => "too many bytes in flight".to_owned(),
        }
    }
}

/// Cycles lost to one cause.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Stall {
    /// Why they were lost.
    pub cause: StallCause,
    /// The counter, the distance, the busy unit, or the unit that was producing the operand.
    pub resource: Option<String>,
    /// How many were lost.
    pub cycles: f64,
}

impl Stall {
    /// Such as "wait for vmcnt" or "matrix busy".
    pub fn describe(&self) -> String {
        self.cause.describe(self.resource.as_deref())
    }
}

/// Prints [`Stall::describe`].
impl fmt::Display for Stall {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.describe())
    }
}

/// A wave of the compute unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WavePlace {
    /// Its SIMD, from 0.
    pub simd: u32,
    /// Its place among that SIMD's waves, from 0 for the oldest.
    pub wave: u32,
}

impl fmt::Display for WavePlace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "wave {} of SIMD {}", self.wave, self.simd)
    }
}

/// What one instruction loses to one cause.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct StalledInstruction {
    /// Its id in the function.
    #[schemars(with = "u32")]
    pub(crate) instruction: InstId,
    /// Its opcode's name.
    pub opcode: String,
    /// The cause and the loss.
    #[serde(flatten)]
    pub stall: Stall,
    /// The instruction whose result or unit it waited for.
    #[schemars(with = "Option<u32>")]
    pub(crate) waited_for: Option<InstId>,
    /// That instruction's opcode.
    pub waited_for_opcode: Option<String>,
    /// The wave that issued it, unless that is the stalled one. Of several, the one that cost most.
    pub waited_for_wave: Option<WavePlace>,
}

/// One instruction of one wave. Times are cycles from the start of the timeline.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TimelineEntry {
    /// Its id in the function.
    #[schemars(with = "u32")]
    pub(crate) instruction: InstId,
    /// The wave of the first SIMD that issued it, from 0.
    pub wave: u32,
    /// The unit that ran it; waits and nops have none.
    pub unit: Option<String>,
    /// When it left the wave or the decoder.
    pub issue: u64,
    /// When its unit took it.
    pub start: u64,
    /// When it let go of the unit.
    pub release: u64,
    /// When its result was ready.
    pub end: u64,
    /// The cycles that it lost just before `issue`.
    pub stall: Option<Stall>,
    /// The instruction whose result or unit it waited for.
    #[schemars(with = "Option<u32>")]
    pub(crate) waited_for: Option<InstId>,
    /// The wave that issued it, unless that is the stalled one.
    pub waited_for_wave: Option<WavePlace>,
}
