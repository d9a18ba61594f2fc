//! The stages that schedule regions again: when each runs, and which regions it takes.
//!
//! Their limits on pressure are in `occupancy.rs`, and their reasons to revert in `revert.rs`.

use super::occupancy::OccupancyState;
use super::remat::{RematGoal, RematPlan, Rematerialization};
use super::scheduler::{PreRaScheduler, obtain_liveness};
use crate::profile::RematChoice;
use crate::reuse::Phase;
use crate::target::SchedStage;

impl PreRaScheduler<'_> {
    /// Runs the stages after the first.
    ///
    /// Models `GCNScheduleDAGMILive::runSchedStages` (GCNSchedStrategy.cpp).
    pub fn reenter(&mut self) {
        // Each of them trades something for occupancy.
        if self.occupancy.is_none() || !self.has_later_stages {
            return;
        }
        for stage in &self.context.target.compiler.scheduling.reentry {
            match stage {
                SchedStage::Unclustered => self.unclustered_high_rp_stage(),
                SchedStage::LowOccupancy => self.clustered_low_occ_stage(),
                SchedStage::Rematerialize => match self.context.target.profile.scheduler.remat {
                    RematChoice::Constants => self.constant_remat_stage(),
                    RematChoice::InOrder => self.pre_ra_remat_stage(),
                    RematChoice::Scored => self.scored_remat_stage(),
                },
                SchedStage::Initial | SchedStage::PostRa => {}
            }
        }
    }

    /// Takes the regions that would spill, and those that stand between the function and one more wave.
    ///
    /// Models `UnclusteredHighRPStage` (GCNSchedStrategy.cpp).
    fn unclustered_high_rp_stage(&mut self) {
        if !self.regions.iter().any(|state| state.has_high_pressure) {
            return;
        }
        let initial = self.occupancy().minimum;
        let has_room = initial < self.occupancy().budget.max_waves;
        let is_by_pressure = self.context.target.profile.scheduler.limiting_regions_by_pressure;
        let mut has_begun = false;
        if !is_by_pressure {
            has_begun = true;
            self.begin_unclustered(has_room);
        }
        for index in 0..self.regions.len() {
            let occupancy = self.occupancy();
            let state = &self.regions[index];
            // The first region that fails to reach the extra wave lowers the minimum again, and ends the hope of it.
            let may_gain_wave = if has_begun { occupancy.minimum > initial } else { has_room };
            let is_limiting =
                if is_by_pressure { occupancy.waves(&state.pressure) == initial } else { state.is_at_minimum };
            let limits_occupancy = may_gain_wave && is_limiting;
            if !(state.has_excess_pressure || limits_occupancy) || !state.region.has_choice() {
                continue;
            }
            // A stage that takes no region must leave the occupancy as it was.
            if !has_begun {
                has_begun = true;
                self.begin_unclustered(has_room);
            }
            self.schedule_region(SchedStage::Unclustered, index);
        }
        let occupancy = self.occupancy.as_ref().expect("it was there above");
        for state in self.regions.iter_mut().filter(|_| occupancy.minimum > initial) {
            state.is_at_minimum = occupancy.waves(&state.pressure) == occupancy.minimum;
        }
    }

    fn begin_unclustered(&mut self, has_room: bool) {
        if has_room {
            let occupancy = self.occupancy_mut();
            occupancy.raise_to(occupancy.minimum + 1);
        }
        self.begin_stage(SchedStage::Unclustered);
    }

    /// Once a wave is lost anyway, the regions that held back for it may use its registers.
    ///
    /// Models `ClusteredLowOccStage` (GCNSchedStrategy.cpp).
    fn clustered_low_occ_stage(&mut self) {
        let has_lost_wave = self.occupancy().minimum < self.occupancy().budget.occupancy;
        if !has_lost_wave || !self.regions.iter().any(|state| state.has_high_pressure) {
            return;
        }
        self.begin_stage(SchedStage::LowOccupancy);
        for index in 0..self.regions.len() {
            if self.regions[index].has_high_pressure {
                self.schedule_region(SchedStage::LowOccupancy, index);
            }
        }
    }

    /// Moves cheap defs to their one use, and takes the regions whose pressure that changes.
    ///
    /// Models `PreRARematStage` (GCNSchedStrategy.cpp).
    fn pre_ra_remat_stage(&mut self) {
        let Some(goal) = RematGoal::new(self.context.target, self.occupancy(), &self.regions) else { return };
        let liveness = obtain_liveness(self.context.store, self.liveness, self.function, Phase::Reentry);
        let Some(plan) = goal.plan(self.context.target, self.function, &self.regions, liveness) else { return };
        let affected = self.rematerialize(&plan);

        let measured = plan.moves.iter().flat_map(|remat| remat.measured_regions(&self.regions));
        let waves = measured.map(|state| self.occupancy().waves(&state.pressure));
        let reached = waves.fold(self.occupancy().budget.max_waves, u32::min);
        let occupancy = self.occupancy_mut();
        if reached > occupancy.minimum {
            occupancy.raise_to(reached);
        }
        occupancy.remat_target = plan.target_waves;
        for index in affected {
            self.schedule_region(SchedStage::Rematerialize, index);
        }

        // Moves that were to gain a wave and did not are rolled back. Those against spilling always stay.
        if plan.target_waves.is_some_and(|target| reached.max(self.occupancy().minimum) < target) {
            for remat in &plan.moves {
                remat.roll_back(self.function, &mut self.regions);
            }
            self.invalidate_liveness();
            self.record.is_rolled_back = true;
        }
        self.record.sunk.extend(plan.moves.iter().map(|remat| remat.instruction));
    }

    /// Makes the moves, and returns the regions that they affect, ascending and with their pressure up to date.
    fn rematerialize(&mut self, plan: &RematPlan) -> Vec<usize> {
        for remat in &plan.moves {
            remat.apply(self.function, &mut self.regions);
        }
        self.invalidate_liveness();
        self.begin_stage(SchedStage::Rematerialize);
        let mut affected: Vec<usize> = plan.moves.iter().flat_map(Rematerialization::affected_regions).collect();
        affected.sort_unstable();
        affected.dedup();
        for &index in &affected {
            self.measure_region(index);
        }
        affected
    }

    pub(super) fn occupancy(&self) -> &OccupancyState {
        self.occupancy.as_ref().expect("these stages run only where the target schedules for occupancy")
    }

    pub(super) fn occupancy_mut(&mut self) -> &mut OccupancyState {
        self.occupancy.as_mut().expect("these stages run only where the target schedules for occupancy")
    }
}
