//! The run of memory instructions that the hardware would replay as one after a page fault.

use std::collections::VecDeque;

use super::table::HazardTable;
use crate::program::InstId;
use crate::target::PhysicalRegister;

/// Models `GCNHazardRecognizer::checkSoftClauseHazards` (GCNHazardRecognizer.cpp).
#[derive(Default)]
pub struct SoftClause {
    /// Oldest first, and no more than the compiler remembers.
    members: VecDeque<InstId>,
    /// How many more members may be forgotten before no two of the rest conflict.
    conflict_lasts: usize,
}

impl SoftClause {
    pub fn end(&mut self) {
        self.members.clear();
        self.conflict_lasts = 0;
    }

    pub fn push(&mut self, table: &HazardTable, id: InstId) {
        if !self.continues_with(table, id) {
            self.end();
        }
        self.members.push_back(id);
        let latest = self.members.iter().rposition(|&member| conflict(table, member, id));
        self.conflict_lasts = self.conflict_lasts.max(latest.map_or(0, |position| position + 1));
        if self.members.len() as u64 > table.window {
            self.members.pop_front();
            self.conflict_lasts = self.conflict_lasts.saturating_sub(1);
        }
    }

    /// Whether a replay could go wrong with this instruction in the run.
    pub fn refuses(&self, table: &HazardTable, id: InstId) -> bool {
        self.continues_with(table, id)
            && self.members.iter().any(|&member| !table.written(member).is_empty())
            && (table.facts(id).stores
                || self.conflict_lasts > 0
                || self.members.iter().chain([&id]).any(|&member| conflict(table, member, id)))
    }

    fn continues_with(&self, table: &HazardTable, id: InstId) -> bool {
        self.members.back().is_some_and(|&last| table.facts(last).clause.meets(table.facts(id).clause))
    }
}

fn conflict(table: &HazardTable, first: InstId, second: InstId) -> bool {
    overlap(table.written(first), table.read(second)) || overlap(table.written(second), table.read(first))
}

fn overlap(these: &[PhysicalRegister], those: &[PhysicalRegister]) -> bool {
    these.iter().any(|this| those.iter().any(|&that| this.overlaps(that)))
}
