//! The record of what the directives of one region asked for, and of what they got.

use serde::{Deserialize, Serialize};

use super::mask::SchedGroupMask;
use crate::program::InstId;
use crate::reuse::Counts;

/// Saved runs hold this, so its fields keep their names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct IglpRecord {
    /// One for each sync id, in the order in which they were solved.
    pub pipelines: Vec<FilledPipeline>,
    /// The `sched_barrier`s, from the bottom up.
    pub fences: Vec<SchedBarrier>,
    /// The `iglp_opt` that counted.
    pub strategy: Option<StrategyUse>,
    /// The `iglp_opt`s that did not.
    pub ignored: Vec<Ignored>,
    /// Whether strategy 1 or 2 has turned the written groups round, so that the last one runs first.
    pub reversed: bool,
    pub stop: SolverStop,
    /// The groups need more than [`Self::MAX_EDGES`], so none was added. Such a run is refused.
    #[serde(skip)]
    pub has_too_many_edges: bool,
}

impl IglpRecord {
    /// Of those that no others imply. Each takes about 80 bytes.
    pub const MAX_EDGES: usize = 10_000_000;
}

/// The groups that share a sync id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FilledPipeline {
    pub sync: i32,
    /// In the order in which they are to run.
    pub groups: Vec<FilledGroup>,
    /// Instructions that some group's mask matched, but that none took.
    pub left_out: Vec<InstId>,
    /// One for each member that could not be put before all members of the later groups.
    pub conflicts: Vec<Conflict>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FilledGroup {
    pub mask: SchedGroupMask,
    /// As written. LLVM takes -1 as no room, and any other negative size as no limit.
    pub size: i32,
    /// The `sched_group_barrier` or `iglp_opt` that made it.
    pub directive: InstId,
    /// Whether a strategy made it. Strategies make more groups than they expect to fill.
    pub from_strategy: bool,
    /// How many instructions in its scope match its mask.
    pub candidates: u32,
    /// In region order.
    pub members: Vec<InstId>,
}

/// Orderings that would have closed a cycle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conflict {
    pub member: GroupMember,
    /// The members of later groups that precede it. Those that do so by dependences alone come
    /// first, and the list stops at [`Conflict::LISTED`].
    pub preceded_by: Vec<GroupMember>,
    /// How many there are in all.
    pub count: u32,
}

impl Conflict {
    pub const LISTED: usize = 16;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GroupMember {
    pub instruction: InstId,
    /// A position in [`FilledPipeline::groups`].
    pub group: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SchedBarrier {
    pub directive: InstId,
    /// As written: what may cross.
    pub mask: SchedGroupMask,
    /// Instructions that it should hold, but that other edges already force across it.
    pub escaped: Vec<InstId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StrategyUse {
    pub directive: InstId,
    /// The operand of the `iglp_opt`.
    pub id: i64,
    /// Absent where no strategy has this id, which crashes llc.
    pub name: Option<String>,
    /// The counts that shaped its groups.
    pub counts: Counts,
    /// Why it made no groups.
    pub failed: Option<Precondition>,
    /// Whether it was shaped by counts other than the region's own.
    pub stale: bool,
}

/// A test of the region's shape that failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Precondition {
    pub needs: String,
    pub found: String,
}

/// An `iglp_opt` that is not the lowest directive of its region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ignored {
    pub directive: InstId,
    /// The nearest directive below it.
    pub because_of: InstId,
}

/// Why the solver stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SolverStop {
    /// No instruction matched any group.
    #[default]
    NothingToPlace,
    /// The greedy solver has been through every instruction, and the exact one was not needed or asked.
    Greedy,
    /// The exact solver has found an assignment that costs nothing, where greedy's had a cost.
    Perfect,
    /// The exact solver has tried all that could have been cheaper.
    Exhausted,
    /// The exact solver ran out of its work budget, and gives the best that it had.
    Budget,
}
