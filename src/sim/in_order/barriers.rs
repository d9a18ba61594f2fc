//! Workgroups that meet at barriers, and the half of one that starts a barrier behind.

use super::InOrderCore;
use super::wave::WaveState;
use crate::sim::estimate::StallCause;
use crate::sim::record::{Issuer, SimulationRecord, StallReason};
use crate::sim::trace::StepAction;

impl InOrderCore<'_> {
    pub(super) fn start(&mut self, record: &mut SimulationRecord) {
        let size = self.workgroups.waves as usize;
        let mut prompt = Vec::new();
        for index in 0..self.waves.len() {
            self.waves[index].prepare(self.trace, record);
            // The late half waits at its extra barrier, which the others' first one releases.
            if self.workgroups.is_staggered && index % size >= size / 2 {
                self.waves[index].state = WaveState::AtBarrier;
                self.waves[index].starts_late = true;
                self.simds[index % record.simds as usize].waves_at_barrier += 1;
            } else {
                prompt.push(index);
            }
        }
        if matches!(self.trace.steps[0].action, StepAction::Barrier) {
            for index in prompt {
                self.arrive_at_barrier(index);
            }
        }
    }

    /// The last wave of a workgroup to arrive releases them all.
    pub(super) fn arrive_at_barrier(&mut self, index: usize) {
        let simds = self.simds.len();
        self.waves[index].state = WaveState::AtBarrier;
        self.simds[index % simds].waves_at_barrier += 1;
        let size = self.workgroups.waves as usize;
        let first = index / size * size;
        let members = first..self.waves.len().min(first + size);
        let workgroup = &mut self.waves[members.clone()];
        if workgroup.iter().any(|wave| wave.state != WaveState::AtBarrier) {
            return;
        }
        let last = workgroup.iter().max_by_key(|wave| wave.ready.cycle).expect("this wave is in it");
        let release = last.ready.cycle + u64::from(self.hardware.barrier_delay);
        // What made the last wave late says more than the barrier at which it stands.
        let late = if last.longest_stall.0 > 0 { Issuer { step: last.longest_stall.1, ..last.at } } else { last.at };
        for wave in workgroup {
            let by = (wave.at.wave != late.wave).then_some(late);
            wave.state = WaveState::Running;
            wave.ready.not_before(release, || StallReason { by, ..StallReason::plain(StallCause::Barrier) });
            wave.longest_stall = (0, 0);
            let simd = &mut self.simds[wave.at.wave as usize % simds];
            simd.waves_at_barrier -= 1;
            simd.turn = simd.turn.min((release, 0));
        }
        // A wave that has only now started may have a barrier as its first step.
        let is_barrier_first = matches!(self.trace.steps[0].action, StepAction::Barrier);
        for index in members {
            if std::mem::take(&mut self.waves[index].starts_late) && is_barrier_first {
                self.arrive_at_barrier(index);
            }
        }
    }
}
