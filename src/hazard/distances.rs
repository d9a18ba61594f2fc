//! The wait states between two instructions, wherever they stand.

use super::history::IssueHistory;
use super::kinds::Classifier;
use super::table::{HazardTable, Purpose};
use crate::program::{Function, InstId};
use crate::target::Target;

pub struct Distances(HazardTable);

impl Distances {
    /// Takes an allocated function. Absent where the hardware interlocks everything.
    pub fn new(target: &Target, function: &Function) -> Option<Self> {
        HazardTable::new(target, function, &mut Classifier::new(&target.hazards), Purpose::Padding).map(Self)
    }

    /// What would be missing if the consumer came straight after the producer.
    pub fn between(&self, producer: InstId, consumer: InstId) -> u32 {
        let mut history = IssueHistory::new(&self.0);
        history.push(&self.0, producer);
        history.missing(&self.0, consumer)
    }
}
