//! What belongs to a run, and neither to its code nor to its processor.

use crate::diagnostic::{Diagnostic, Result};
use crate::target::MAX_MEMORY_LATENCY;

/// Every lane of a wave on one bank.
const MAX_LDS_CONFLICTS: f64 = 64.0;

/// What is known of a run. The simulator says what it takes in the place of anything that is not.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RunConditions {
    pub workgroup_waves: Option<u32>,
    /// In clocks, from a load's issue to its arrival.
    pub memory_latency: Option<u32>,
    /// How many times as long an LDS access holds the banks as it would without conflicts.
    pub lds_conflicts: Option<f64>,
}

impl RunConditions {
    pub fn validate(&self) -> Result<()> {
        if let Some(clocks) = self.memory_latency.filter(|clocks| !(1..=MAX_MEMORY_LATENCY).contains(clocks)) {
            let message = format!("a memory latency is from 1 to {MAX_MEMORY_LATENCY} clocks, not {clocks}");
            return Err(Diagnostic::new(message));
        }
        if let Some(factor) = self.lds_conflicts.filter(|factor| !(1.0..=MAX_LDS_CONFLICTS).contains(factor)) {
            let message = format!("a factor for bank conflicts is from 1 to {MAX_LDS_CONFLICTS}, not {factor}");
            return Err(Diagnostic::new(message).help("1 means no conflicts, and 2 that every access is two-way"));
        }
        Ok(())
    }
}
