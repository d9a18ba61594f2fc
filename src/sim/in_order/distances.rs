//! The distances from issue to issue that are running, for one wave or for one SIMD.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use crate::sim::estimate::StallCause;
use crate::sim::issue::Reservation;
use crate::sim::opcode_model::{Distances, OpcodeModel};
use crate::sim::record::{Earliest, Issuer, StallReason};
use crate::target::HardwareModel;

#[derive(Clone)]
pub struct DistanceTimers {
    /// Those that are kept here.
    kept: Distances,
    /// Those of them that have ever been started.
    started: Distances,
    /// By distance: when it ends, and what started it.
    timers: Vec<Reservation<Issuer>>,
}

impl DistanceTimers {
    pub fn new(hardware: &HardwareModel, whole_simd: bool) -> Self {
        let positions = (0..).zip(hardware.distances.values());
        let kept = positions.filter(|(_, distance)| distance.whole_simd == whole_simd);
        let kept = kept.fold(0, |set: Distances, (position, _): (u32, _)| set | 1 << position);
        Self { kept, started: 0, timers: vec![Reservation::default(); hardware.distances.len()] }
    }

    /// Delays an instruction until the distances that end at it have run.
    #[inline]
    pub fn hold(&self, model: &OpcodeModel, earliest: &mut Earliest) {
        let mut awaited = model.ends & self.started;
        while awaited != 0 {
            let position = awaited.trailing_zeros() as usize;
            let Reservation { until, owner } = self.timers[position];
            earliest.not_before(until, || StallReason::on(StallCause::Distance, Some(position), owner));
            awaited &= awaited - 1;
        }
    }

    /// Starts the distances of an instruction that issues now.
    #[inline]
    pub fn issue(&mut self, model: &OpcodeModel, now: u64, owner: Issuer) {
        for &(position, cycles) in &model.starts {
            let (bit, until) = (self.kept & 1 << position, now + u64::from(cycles));
            let timer = &mut self.timers[position as usize];
            if bit != 0 && until > timer.until {
                *timer = Reservation { until, owner };
                self.started |= bit;
            }
        }
    }

    pub fn fingerprint(&self, now: u64, state: &mut FxHasher) {
        for timer in &self.timers {
            state.write_u64(timer.until.saturating_sub(now));
        }
    }
}
