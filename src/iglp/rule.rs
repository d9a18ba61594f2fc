//! The tests, beyond its mask, that a strategy's group puts to a candidate. The solver evaluates them.

use std::cell::{Cell, RefCell};

use super::region::NodeSet;
use crate::dag::NodeId;

/// Models `InstructionRule` and its subclasses (AMDGPUIGroupLP.cpp).
///
/// Some rules remember what they saw when first asked, as LLVM's `Cache` does, and that changes results. An offset
/// counts groups of the same pipeline, and is negative towards those that run earlier.
#[derive(Clone)]
pub enum InstructionRule {
    /// It is one of these. Models the rules that depend on the region alone: `IsCvt`, `IsFMA`, `IsPipeAdd`,
    /// `LessThanNSuccs`, `GreaterThanOrEqualToNSuccs`, `OccursAtOrAfterNode` and `OccursAfterExp`.
    Among(NodeSet),
    /// It comes before one of these, by dependences or by the order of the groups so far.
    /// Models `IsPipeExp`, `EnablesNthMFMA` and `EnablesInitialMFMA`.
    Precedes(NodeSet),
    /// It is this matrix instruction. Models `IsExactMFMA`.
    Is(NthInChain),
    /// It comes before this matrix instruction. Models `EnablesNthMFMAInChain`.
    Enables(NthInChain),
    /// The group at this offset is empty, or has a member to which the candidate is so related.
    Related(i64, MemberRelation),
    /// It feeds an instruction that the mask of the group at this offset matches. For strategy files.
    FeedsCandidateOf(i64),
    /// It is a permute, and feeds an LDS write that a permute fed when the group was still empty.
    /// Models `IsPermForDSW`.
    PermutesFor(RefCell<Vec<NodeId>>),
    /// It comes after a permute that leads straight to the group at this offset. Models `SharesPredWithPrevNthGroup`.
    AfterPermutesOf(i64, RefCell<Vec<NodeId>>),
    /// With it, the group's first operands have at most this many bits. A first member may have more.
    /// Models `VMEMSize`.
    WithinBits(u32),
}

/// What a candidate is to a member of another group. The last three are for strategy files.
#[derive(Clone, Copy, Debug)]
pub enum MemberRelation {
    /// It has a data edge from the member. Models `IsSuccOfPrevNthGroup`.
    Reader,
    /// It has any edge from the member. Models `IsSuccOfPrevGroup`.
    Successor,
    /// A path leads to it from the member. Models `IsReachableFromPrevNthGroup`.
    Descendant,
    /// It uses the member's result, directly or through other instructions.
    Consumer,
    /// It writes, for a loop's next iteration, a register that the member or one of its sources read.
    LoopCarriedProducer,
    /// Both are matrix instructions, and one accumulates onto the other's result.
    SameChain,
}

/// The matrix instruction that lies some steps down a chain from its first one.
#[derive(Clone)]
pub struct NthInChain {
    pub seed: NodeId,
    pub steps: usize,
    /// Kept from the first time that it is found.
    pub found: Cell<Option<NodeId>>,
}

/// The pairs of nodes between which a strategy's rules look for edges that the solver itself added.
///
/// LLVM's rules read the DAG while the solver edits it. Here the solver keeps only reachability, and these edges.
pub struct WatchedEdges {
    pub from: NodeSet,
    pub to: NodeSet,
}
