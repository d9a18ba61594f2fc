//! Wait states as LLVM's post-RA scheduler sees them.

use super::clause::SoftClause;
use super::history::IssueHistory;
use super::kinds::Classifier;
use super::table::{HazardTable, Purpose};
use crate::program::{Function, InstId};
use crate::target::Target;

/// Tells a top-down scheduler which instructions would need a nop if issued now.
/// Models `GCNHazardRecognizer` (GCNHazardRecognizer.cpp).
///
/// It keeps LLVM's quirks: only a short window is remembered, and it is cut to length by
/// instructions but not by idle cycles; of the instructions issued in one cycle, only the last is
/// recorded; a bundle is never blocked; and a nop counts almost twice.
pub struct HazardRecognizer {
    table: HazardTable,
    history: IssueHistory,
    clause: SoftClause,
    issued: Option<InstId>,
}

impl HazardRecognizer {
    /// Serves every region of the function. `None` where the target has no wait states.
    pub fn new(target: &Target, function: &Function) -> Option<Self> {
        let table = HazardTable::new(target, function, &mut Classifier::new(&target.hazards), Purpose::Scheduling)?;
        Some(Self { history: IssueHistory::new(&table), table, clause: SoftClause::default(), issued: None })
    }

    /// Models `getHazardType`.
    pub fn blocks(&self, id: InstId) -> bool {
        self.missing(id) > 0
    }

    /// Takes effect at the next [`Self::advance`]. Models `EmitInstruction`.
    pub fn issue(&mut self, id: InstId) {
        self.issued = Some(id);
    }

    /// Ends one cycle. Models `AdvanceCycle` and `processBundle`.
    pub fn advance(&mut self) {
        let Some(id) = self.issued.take() else {
            return self.idle(1);
        };
        let members = self.table.members(id).len();
        for position in 0..members {
            let member = self.table.members(id)[position];
            // A bundle is never held back, but the nops that it will need inside count as time passed.
            self.idle(u64::from(self.missing(member)).min(self.table.window - 1));
            self.record(member, 0);
        }
        let facts = self.table.facts(id);
        if members == 0 && facts.emits_code {
            // A nop gives its own states, and then all but one of them again as idle cycles.
            self.record(id, u64::from(facts.states).min(self.table.window).saturating_sub(1));
        }
    }

    /// Forgets everything, as LLVM does at the start of each region.
    pub fn reset(&mut self) {
        self.issued = None;
        self.idle(1);
        self.history.clear();
    }

    fn missing(&self, id: InstId) -> u32 {
        self.history.missing(&self.table, id).max(self.clause.refuses(&self.table, id).into())
    }

    fn record(&mut self, id: InstId, idle_after: u64) {
        self.history.push(&self.table, id);
        self.clause.push(&self.table, id);
        self.idle(idle_after);
        self.history.keep(self.table.window);
    }

    fn idle(&mut self, cycles: u64) {
        if cycles > 0 {
            self.history.idle(cycles);
            self.clause.end();
        }
    }
}
