//! `iterative-ilp`: the regions in order of pressure, each keeping its new order unless that costs a wave.

use cranelift_entity::EntityRef;

use super::revert::compare_pressure;
use super::scheduler::PreRaScheduler;
use crate::sched::attempt::{PressureCheck, Revert};
use crate::sched::region::RegionPolicy;
use crate::target::SchedStage;

/// Smaller regions are left as they are.
const SMALLEST_REGION: usize = 3;

impl PreRaScheduler<'_> {
    /// Models `GCNIterativeScheduler::scheduleILP` (GCNIterativeScheduler.cpp).
    pub(super) fn iterative_stage(&mut self) {
        let target = self.context.target;
        let regions = self.regions_by_pressure();
        let Some(&heaviest) = regions.first() else { return };
        let most = self.occupancy().waves(&self.regions[heaviest].pressure);
        let least = most.min(self.occupancy().least_allowed());
        let mut kept = most.min(self.occupancy().target);
        // Once a region has groups, LLVM never brings the other mutations back.
        let mut is_iglp_only = false;
        for index in regions {
            let state = &self.regions[index];
            is_iglp_only |= self.context.pass.directives_exclude_mutations && state.region.has_groups(self.function);
            let accesses = state.accesses(target, self.function);
            let policy =
                RegionPolicy { stage: SchedStage::Initial, is_iglp_only, accesses: Some(&accesses), pressure: None };
            let mut scheduled = self.context.schedule(self.function, &state.region, &policy, None);
            let order = scheduled.order.iter().map(|node| node.index());
            let after = state.upward_pressure(target, self.function, &accesses, order);
            let [waves_before, waves_after] = [state.pressure, after].map(|of| self.occupancy().waves(&of));
            let revert = (waves_after < least).then_some(Revert::Occupancy);
            scheduled.attempt.verdict =
                Some(PressureCheck { before: state.pressure, after, waves_before, waves_after, revert });
            if revert.is_none() {
                kept = kept.min(waves_after);
                super::slot_gaps::record(self.function, &state.region, &scheduled);
                state.install(target, self.function, &accesses, &scheduled);
            }
            self.record.attempts.push(scheduled.into_attempt(self.context.options));
        }
        self.occupancy_mut().aim_at(kept);
    }

    /// Measures the regions that are large enough, and lists them from the heaviest down.
    fn regions_by_pressure(&mut self) -> Vec<usize> {
        let mut sorted: Vec<usize> = Vec::new();
        for index in 0..self.regions.len() {
            let state = &mut self.regions[index];
            let count = state.instructions(self.function).count();
            if count < SMALLEST_REGION {
                continue;
            }
            let accesses = state.accesses(self.context.target, self.function);
            let pressure = state.upward_pressure(self.context.target, self.function, &accesses, 0..count);
            state.pressure = pressure;
            // The comparison is no total order, which the standard sorts require.
            let (occupancy, enough) = (self.occupancy(), self.occupancy().least_allowed());
            let is_no_lighter =
                |&other: &usize| compare_pressure(occupancy, &self.regions[other].pressure, &pressure, enough).is_ge();
            sorted.insert(sorted.partition_point(is_no_lighter), index);
        }
        sorted
    }
}
