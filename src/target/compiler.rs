//! What LLVM believes about a machine, which drives the scheduler.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Queueing {
    /// Held for the whole of an instruction's cycles; the next user is not ready until then.
    Reserved,
    /// Issues in order, so unready operands stall it.
    InOrder,
    OutOfOrder,
}

#[derive(Clone, Debug)]
pub struct Unit {
    pub name: String,
    pub count: u32,
    pub queueing: Queueing,
}

/// An opcode's cost in the compiler's model. The default is that of an opcode outside the model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Timing {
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

#[derive(Clone, Debug)]
pub struct CompilerModel {
    /// Where the figures come from, or that they are estimates.
    pub source: String,
    pub issue_width: u32,
    /// Micro-ops in flight: 0 and 1 are in order, more is out of order.
    pub buffer: u32,
    /// The latency of a load that has no entry in the model.
    pub load_latency: u32,
    /// In LLVM's order, which breaks ties between equally busy units.
    pub units: Vec<Unit>,
    pub scheduling: super::Scheduling,
}
