//! The two limits that a compute unit has beside its units: the bytes in flight to memory, and the LDS's banks.

use std::collections::VecDeque;
use std::hash::Hasher;

use rustc_hash::FxHasher;

use crate::sim::issue::Reservation;
use crate::sim::record::Issuer;

/// The requests to memory that have not come back. They come back in order.
pub struct InFlight {
    most_bytes: u64,
    /// The youngest requests wait in their unit's queue, where they do not count.
    queue: usize,
    /// Each with its bytes, oldest first.
    requests: VecDeque<(Reservation<Issuer>, u64)>,
    /// Of those beyond the queue.
    bytes: u64,
    /// The request that must be back before the queue has room for another.
    pub gate: Reservation<Issuer>,
}

impl InFlight {
    pub fn new(most_bytes: u32, queue: usize) -> Self {
        Self { most_bytes: most_bytes.into(), queue, requests: VecDeque::new(), bytes: 0, gate: Reservation::default() }
    }

    pub fn add(&mut self, request: Reservation<Issuer>, bytes: u32) {
        self.requests.push_back((request, bytes.into()));
        let Some(leaving) = self.requests.len().checked_sub(self.queue + 1) else { return };
        self.bytes += self.requests[leaving].1;
        while self.bytes > self.most_bytes {
            let (oldest, bytes) = self.requests.pop_front().expect("the bytes are those of some requests");
            self.bytes -= bytes;
            if oldest.until > self.gate.until {
                self.gate = oldest;
            }
        }
    }

    pub fn fingerprint(&self, now: u64, state: &mut FxHasher) {
        state.write_u64(self.gate.until.saturating_sub(now));
        for (request, _) in self.requests.iter().skip_while(|(request, _)| request.until <= now) {
            state.write_u64(request.until.saturating_sub(now));
        }
    }
}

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
