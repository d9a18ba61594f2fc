//! What LLVM believes about a machine, which drives the scheduler.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// How instructions wait for a unit.
///
/// Models `MCProcResourceDesc::BufferSize` (MCSchedule.h): 0, 1, or more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Queueing {
    /// Held for the whole of an instruction's cycles; the next user is not ready until then.
    Reserved,
    /// Issues in order, so unready operands stall it.
    InOrder,
    /// Buffers what it is given, so it never stalls issue.
    OutOfOrder,
}

/// A unit in the compiler's model.
///
/// Models `MCProcResourceDesc` (MCSchedule.h).
#[derive(Clone, Debug)]
pub struct ProcResource {
    pub name: String,
    /// At least 1.
    pub count: u32,
    pub queueing: Queueing,
}

/// An opcode's cost in the compiler's model. The default is that of an opcode outside the model.
///
/// Models `MCSchedClassDesc` (MCSchedule.h).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SchedClass {
    /// False where the model has no entry for the opcode.
    pub modelled: bool,
    /// By register definition, implicit ones included; may stop short.
    pub latencies: SmallVec<[u32; 2]>,
    pub micro_ops: u32,
    /// Positions in [`CompilerModel::units`], ascending, each with the cycles that it is held.
    pub units: SmallVec<[(usize, u32); 2]>,
    /// By register read: cycles added to the latency of the value that it reads; may stop short.
    pub read_delays: SmallVec<[i32; 2]>,
    pub begins_group: bool,
    pub ends_group: bool,
}

/// Models `MCSchedModel` (MCSchedule.h).
#[derive(Clone, Debug)]
pub struct CompilerModel {
    /// Where the figures come from, or that they are estimates.
    pub source: String,
    /// Micro-ops in a cycle; at least 1.
    pub issue_width: u32,
    /// Micro-ops in flight: 0 and 1 are in order, more is out of order.
    pub buffer: u32,
    /// The latency of a load that has no entry in the model.
    pub load_latency: u32,
    /// In LLVM's order, which breaks ties between equally busy units.
    pub units: Vec<ProcResource>,
    pub scheduling: super::Scheduling,
}
