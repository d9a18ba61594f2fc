//! What became of a group, in the form that every report gives.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

/// Whether the final order has a group's instructions in the group's turn.
///
/// A pipeline is met if the order has, group after group, as many instructions of each class as asked. Others may
/// stand between them, and two of one class may trade places. A copy or a spill that register allocation adds never
/// counts. Where a pipeline is not met, as few groups as possible are blamed: without them, the rest are met.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum GroupStatus {
    /// The final order has it in its turn.
    Met,
    /// The solver gave it fewer instructions than its size.
    Unfilled,
    /// The pre-RA scheduler reverted every order of its region.
    Reverted,
    /// It was filled, but no scheduler put its pipeline in order.
    OutOfOrder,
    /// Its whole pipeline was met before register allocation, and the post-RA scheduler undid that.
    UndonePostRa,
    /// It has slots that no instruction is left for, and the final order meets its pipeline apart from such slots.
    SpareSlots,
}

impl GroupStatus {
    /// Whether the order is as asked, as far as there are instructions for it.
    pub(crate) fn is_honoured(self) -> bool {
        matches!(self, Self::Met | Self::SpareSlots)
    }
}

/// A group that asks for instructions, and its status.
///
/// One without a positive size asks for none, and neither does a strategy's group that the solver left empty.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct GroupOutcome {
    /// The `N` of `bb.N`, as the function came in.
    pub block: u32,
    /// What the compiler's assembly calls that block, else `bb.N`.
    pub block_name: String,
    /// The sync id of its pipeline.
    pub sync: i32,
    /// Its place in that pipeline, from 1, in the order in which the groups are to run.
    pub number: usize,
    /// Its mask in words, such as `ds_read` or `valu|trans`.
    pub mask: String,
    /// How many instructions it asks for: a written group its size, and a strategy's group those that it got.
    pub size: usize,
    /// What became of it.
    pub status: GroupStatus,
}

/// How many groups have each status. It displays as `30 of 36 met, 6 undone after allocation`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct GroupTally {
    /// All groups that ask for instructions; the sum of the other fields.
    pub asked: usize,
    /// Those that the final order has in their turn.
    pub met: usize,
    /// Those that got fewer instructions than their size.
    pub unfilled: usize,
    /// Those whose region's orders were all reverted.
    pub reverted: usize,
    /// Those that were filled, and never put in order.
    pub out_of_order: usize,
    /// Those that the post-RA scheduler took out of their turn.
    pub undone_post_ra: usize,
    /// Those that are met apart from slots that no instruction is left for. They do not count as unmet.
    pub spare_slots: usize,
}

/// The groups of some regions after one phase.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "Groups")]
#[non_exhaustive]
pub struct PhaseGroups {
    /// How many ask for instructions.
    pub asked: usize,
    /// How many of those have not been left unfilled.
    pub filled: usize,
    /// The instructions of those filled groups that the phase's order does not meet.
    pub conflicts: usize,
}

impl GroupTally {
    /// The groups that are not met, for whatever reason.
    pub fn unmet(&self) -> usize {
        self.asked - self.met - self.spare_slots
    }
}

impl FromIterator<GroupStatus> for GroupTally {
    fn from_iter<I: IntoIterator<Item = GroupStatus>>(statuses: I) -> Self {
        let mut tally = Self::default();
        for status in statuses {
            tally.asked += 1;
            match status {
                GroupStatus::Met => tally.met += 1,
                GroupStatus::Unfilled => tally.unfilled += 1,
                GroupStatus::Reverted => tally.reverted += 1,
                GroupStatus::OutOfOrder => tally.out_of_order += 1,
                GroupStatus::UndonePostRa => tally.undone_post_ra += 1,
                GroupStatus::SpareSlots => tally.spare_slots += 1,
            }
        }
        tally
    }
}

impl fmt::Display for GroupTally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} of {} met", self.met + self.spare_slots, self.asked)?;
        if self.spare_slots > 0 {
            write!(formatter, " ({} with spare slots)", self.spare_slots)?;
        }
        let unmet = [
            (self.unfilled, "unfilled"),
            (self.reverted, "reverted"),
            (self.out_of_order, "out of order"),
            (self.undone_post_ra, "undone after allocation"),
        ];
        for (count, words) in unmet {
            if count > 0 {
                write!(formatter, ", {count} {words}")?;
            }
        }
        Ok(())
    }
}
