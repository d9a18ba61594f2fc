//! The limit on the bytes that a compute unit has in flight to memory.

use std::collections::VecDeque;
use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::issue::Reservation;
use crate::target::{HardwareModel, IssueCost};

/// The requests to memory that have not come back. They come back in order.
#[derive(Clone)]
pub struct InFlight<Owner = ()> {
    most_bytes: u64,
    /// The youngest requests wait in their unit's queue, where they do not count.
    queue: usize,
    /// Each with its bytes, oldest first.
    requests: VecDeque<(Reservation<Owner>, u64)>,
    /// Of those beyond the queue.
    bytes: u64,
    /// The request that must be back before the queue has room for another.
    pub gate: Reservation<Owner>,
}

impl<Owner: Copy + Default> InFlight<Owner> {
    /// For code with these costs, in which each request stands for one of each of so many SIMDs. Absent where the
    /// target has no such limit, or the code no request.
    pub fn new<'a>(hardware: &HardwareModel, costs: impl Iterator<Item = &'a IssueCost>, simds: u32) -> Option<Self> {
        Some(Self {
            most_bytes: (hardware.memory.in_flight_bytes?.get() / simds).into(),
            // Of the SIMDs' requests, the last sets the pace, and the others' have taken places before it.
            queue: ((memory_queue(hardware, costs)? + 1) / simds).saturating_sub(1) as usize,
            requests: VecDeque::new(),
            bytes: 0,
            gate: Reservation::default(),
        })
    }

    /// Forgets all requests.
    pub fn clear(&mut self) {
        self.requests.clear();
        self.bytes = 0;
        self.gate = Reservation::default();
    }

    pub fn add(&mut self, request: Reservation<Owner>, bytes: u32) {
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

/// The places in the queue before the unit whose requests count as in flight, if there is any such request.
pub fn memory_queue<'a>(hardware: &HardwareModel, costs: impl Iterator<Item = &'a IssueCost>) -> Option<u32> {
    let requests = costs.filter(|cost| cost.bytes > 0);
    requests.map(|cost| cost.unit().map_or(0, |unit| hardware.units[unit].queue.into())).max()
}
