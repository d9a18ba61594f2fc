//! The scored form of rematerialisation: the best defs move first, in rounds, until every region meets the target.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::remat_score::{PressureTarget, RematCandidate, candidates};
use super::scheduler::{PreRaScheduler, obtain_liveness};
use crate::reuse::Phase;
use crate::sched::attempt::Revert;
use crate::target::SchedStage;

impl PreRaScheduler<'_> {
    /// Aims at one more wave, unless vector registers spill or the function has all the waves that it may.
    ///
    /// Models `PreRARematStage` (GCNSchedStrategy.cpp).
    pub(super) fn scored_remat_stage(&mut self) {
        let budget = &self.occupancy().budget.clone();
        let minimum = self.occupancy().minimum;
        let no_spills = PressureTarget { budget, scalar: budget.max_scalar, vector: budget.max_vector };
        let spills_vectors = self.regions.iter().any(|state| no_spills.excess(&state.pressure)[1..] != [0; 3]);
        let waves = (!spills_vectors && minimum < budget.max_waves).then_some(minimum + 1);
        let for_waves =
            |waves| PressureTarget { budget, scalar: budget.scalar_share(waves), vector: budget.vector_limit(waves) };
        let target = waves.map_or(no_spills, for_waves);
        if self.regions.len() < 2 || self.regions.iter().all(|state| target.is_met_by(&state.pressure)) {
            return;
        }
        let liveness = obtain_liveness(self.context.store, self.liveness, self.function, Phase::Reentry);
        let mut candidates = candidates(self.context.target, self.function, &self.regions, liveness);
        candidates.retain(|candidate| candidate.score(target, &self.regions, false).is_some());
        if candidates.is_empty() {
            return;
        }
        let before = self.snapshot();
        let affected = self.sink_in_rounds(candidates, target, waves.is_none());
        self.invalidate_liveness();
        self.begin_stage(SchedStage::Rematerialize);
        let each = self.regions.iter().map(|state| self.occupancy().waves(&state.pressure));
        let reached = each.fold(budget.max_waves, u32::min);
        self.occupancy_mut().aim_at(waves.unwrap_or(budget.min_waves));
        let Some(waves) = waves else {
            affected.into_iter().for_each(|index| self.schedule_region(SchedStage::Rematerialize, index));
            return;
        };

        let sunk = self.snapshot();
        let first_attempt = self.record.attempts.len();
        self.occupancy_mut().remat_target = Some(waves);
        let keeps_waves = affected.into_iter().all(|index| {
            self.schedule_region(SchedStage::Rematerialize, index);
            self.occupancy().minimum >= waves
        });
        if keeps_waves {
            return;
        }
        // The new orders go. The moves stay only if they gain the wave on their own.
        for verdict in self.record.attempts[first_attempt..].iter_mut().filter_map(|attempt| attempt.verdict.as_mut()) {
            verdict.revert = Some(Revert::Occupancy);
        }
        self.record.is_rolled_back = reached < waves;
        self.restore(if reached < waves { before } else { sunk });
        self.occupancy_mut().aim_at(if reached < waves { minimum } else { reached });
        self.invalidate_liveness();
    }

    /// Returns the regions whose pressure has changed. Within a round, pressure is only estimated.
    fn sink_in_rounds(
        &mut self,
        candidates: Vec<RematCandidate>,
        target: PressureTarget<'_>,
        is_for_spills: bool,
    ) -> BTreeSet<usize> {
        let mut affected = BTreeSet::new();
        let mut left: Vec<usize> = (0..candidates.len()).collect();
        while !left.is_empty() {
            let score = |position: usize| candidates[position].score(target, &self.regions, is_for_spills);
            left.retain(|&position| score(position).is_some());
            left.sort_by_cached_key(|&position| (score(position), Reverse(position)));
            let mut unsure = BTreeSet::new();
            // A best candidate that no longer helps shows that the scores are stale.
            while let Some(best) =
                left.pop_if(|&mut best| candidates[best].score(target, &self.regions, false).is_some())
            {
                let RematCandidate { def, regions, .. } = &candidates[best];
                self.sink(def, regions.iter().map(|region| region.index));
                let class = self.function.virtuals[def.register];
                for region in regions {
                    self.regions[region.index].pressure.change(&self.context.target.registers, class, def.lanes, 0);
                    affected.insert(region.index);
                    unsure.extend((!region.is_sure).then_some(region.index));
                }
            }
            unsure.into_iter().for_each(|index| self.measure_region(index));
        }
        affected
    }
}
