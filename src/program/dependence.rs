//! The kinds of dependence, and those that an input states itself.

use cranelift_entity::SecondaryMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::InstId;

/// Why one instruction must, or should, follow another.
///
/// Models `SDep::Kind` and `SDep::OrderKind` (ScheduleDAG.h).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DepKind {
    /// Read after write.
    Data,
    /// Write after read.
    Anti,
    /// Write after write.
    Output,
    /// Two accesses may overlap: LLVM's `MayAliasMem`.
    Alias,
    /// One end has side effects or is an ordered access: LLVM's `Barrier`.
    Fence,
    /// The scheduler's own bookkeeping: a result that is used after the region, a cluster's users.
    Artificial,
    /// An IGLP directive asked for this order. To LLVM it is artificial too.
    Pipeline,
    /// A weak edge that asks for the two to be adjacent.
    Cluster,
    /// A weak edge that lets the allocator drop a copy.
    Copy,
}

impl DepKind {
    /// Whether the scheduler may break the edge.
    pub fn is_weak(self) -> bool {
        matches!(self, Self::Cluster | Self::Copy)
    }

    /// Whether the edge only steers the scheduler: the code would be right without it.
    pub fn is_artificial(self) -> bool {
        matches!(self, Self::Artificial | Self::Pipeline)
    }
}

/// What a file of graphs says of a function's instructions. It holds beside the dependences that their operands give.
#[derive(Clone, Debug, Default)]
pub struct StatedGraph {
    pub nodes: SecondaryMap<InstId, StatedNode>,
}

#[derive(Clone, Debug, Default)]
pub struct StatedNode {
    /// What the file calls it. Empty for an instruction that is not the file's.
    pub text: String,
    /// In the place of the target's.
    pub latency: Option<u32>,
    pub successors: Vec<StatedEdge>,
}

#[derive(Clone, Copy, Debug)]
pub struct StatedEdge {
    pub to: InstId,
    pub reason: DepKind,
    /// In the place of the target's.
    pub latency: Option<u32>,
}
