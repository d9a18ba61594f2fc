//! The limit that an LDS has beside its units: its banks.

use std::hash::Hasher;

use rustc_hash::FxHasher;

/// The banks are faster than a cycle, so they count in parts of one.
const PARTS: u64 = 64;

/// The LDS's banks, which serve one access at a time in order of issue.
pub struct BankQueue {
    rate: u64,
    conflicts: f64,
    /// In parts of a cycle.
    free: u64,
}

impl BankQueue {
    pub fn new(rate: u32, conflicts: f64) -> Self {
        Self { rate: rate.into(), conflicts, free: 0 }
    }

    /// The cycle from which the result can go back, for an access that arrives in `arrival` and then takes `interval`.
    pub fn serve(&mut self, arrival: u64, interval: u32) -> u64 {
        let unhindered = u64::from(interval) * PARTS / self.rate;
        self.free = self.free.max(arrival * PARTS) + (unhindered as f64 * self.conflicts) as u64;
        // The latency has the time of an access without conflicts in it already.
        (self.free - unhindered) / PARTS
    }

    pub fn fingerprint(&self, now: u64, state: &mut FxHasher) {
        state.write_u64(self.free.saturating_sub(now * PARTS));
    }
}
