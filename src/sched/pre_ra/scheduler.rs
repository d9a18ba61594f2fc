//! What all stages before allocation share: the function's regions, and one attempt at one of them.

use std::borrow::Cow;

use cranelift_entity::EntityRef;

use super::occupancy::OccupancyState;
use super::region_state::RegionState;
use super::revert::check_scheduling;
use crate::dag::regions_in_visiting_order;
use crate::liveness::Liveness;
use crate::program::{Function, InstId};
use crate::reuse::{Memo, Phase, Site, Store};
use crate::sched::attempt::{Attempt, SchedOptions, phase_of};
use crate::sched::passes::strategy_pass;
use crate::sched::pressure::{PressureLimits, PressureSets};
use crate::sched::region::{RegionPolicy, SchedContext};
use crate::target::{Picker, SchedStage, Target};

/// What the stages did to a function.
#[derive(Clone, Debug, Default)]
pub struct PreRaRecord {
    /// In the order in which they were made; those of [`SchedStage::Initial`] come first.
    pub attempts: Vec<Attempt>,
    /// Defs that were rematerialised at their one use, outside their region.
    pub sunk: Vec<InstId>,
    /// Whether they were moved back, since they gained no wave.
    pub is_rolled_back: bool,
}

/// Schedules a function in place, one stage at a time. The later stages are in `stages.rs`.
///
/// Models `GCNScheduleDAGMILive` (GCNSchedStrategy.cpp).
pub struct PreRaScheduler<'a> {
    pub(super) context: SchedContext<'a>,
    pub(super) function: &'a mut Function,
    pub(super) liveness: &'a mut Memo<Liveness>,
    /// Absent where the target does not schedule for occupancy.
    pub(super) occupancy: Option<OccupancyState>,
    /// Only the usual strategy has any.
    pub(super) has_later_stages: bool,
    /// In visiting order.
    pub(super) regions: Vec<RegionState>,
    pub(super) record: PreRaRecord,
    sets: PressureSets<'a>,
    /// Whether the regions know what is live around them, which no new order changes.
    has_live_regs: bool,
}

impl<'a> PreRaScheduler<'a> {
    /// Runs the first stage. `liveness` stays valid for the function, or is cleared.
    ///
    /// Models `OccInitialScheduleStage` (GCNSchedStrategy.cpp).
    pub fn begin(
        target: &'a Target,
        function: &'a mut Function,
        options: &'a SchedOptions<'a>,
        liveness: &'a mut Memo<Liveness>,
        store: &'a mut Store,
    ) -> Self {
        let sets = PressureSets::new(target);
        let regions = match target.compiler.scheduling.pre_ra.picker {
            Picker::Off => Vec::new(),
            Picker::Rules | Picker::DecoderGroups | Picker::Ilp => regions_in_visiting_order(target, function),
        };
        let mut occupancy = OccupancyState::new(target, function, &sets);
        let strategy = strategy_pass(&target.compiler.scheduling, function);
        let has_later_stages = strategy.is_none();
        if let Some(occupancy) = &mut occupancy {
            occupancy.may_lose_waves = strategy.is_some();
        }
        let pass = strategy.map_or(Cow::Borrowed(&target.compiler.scheduling.pre_ra), Cow::Owned);
        let mut scheduler = Self {
            context: SchedContext { target, options, store, pass },
            occupancy,
            has_later_stages,
            function,
            liveness,
            regions: regions.into_iter().map(RegionState::new).collect(),
            record: PreRaRecord::default(),
            sets,
            has_live_regs: false,
        };
        scheduler.begin_stage(SchedStage::Initial);
        if scheduler.context.pass.picker == Picker::Ilp && scheduler.occupancy.is_some() {
            scheduler.iterative_stage();
        } else {
            (0..scheduler.regions.len()).for_each(|index| scheduler.schedule_region(SchedStage::Initial, index));
        }
        scheduler
    }

    pub fn function(&self) -> &Function {
        self.function
    }

    /// Leaves the occupancy that the stages settled on in the function, where the allocator finds it.
    pub fn finish(self) -> PreRaRecord {
        if let Some(occupancy) = &self.occupancy {
            self.function.attributes.occupancy = Some(occupancy.target);
        }
        self.record
    }

    /// Each stage that takes a region asks the store for liveness once, so that the reuse report counts it.
    pub(super) fn begin_stage(&mut self, stage: SchedStage) {
        let liveness = obtain_liveness(self.context.store, self.liveness, self.function, phase_of(stage));
        if !self.has_live_regs {
            RegionState::find_live_regs(&mut self.regions, self.function, liveness);
            self.has_live_regs = true;
        }
    }

    /// After an instruction has left its region.
    pub(super) fn invalidate_liveness(&mut self) {
        self.liveness.invalidate();
        self.has_live_regs = false;
    }

    /// Schedules one region, and installs the new order unless it is reverted.
    ///
    /// Models `GCNSchedStage::initGCNRegion` and `finalizeGCNRegion` (GCNSchedStrategy.cpp), and the schedule between.
    pub(super) fn schedule_region(&mut self, stage: SchedStage, index: usize) {
        let target = self.context.target;
        let scheduling = &target.compiler.scheduling;
        let state = &mut self.regions[index];
        let accesses = state.accesses(target, self.function);
        // Even a region that is too small to schedule has a pressure, which may hold back the function's occupancy.
        if stage == SchedStage::Initial && self.occupancy.is_some() {
            state.measure_pressure(target, self.function, &accesses);
        }
        if !state.region.has_choice() {
            return;
        }
        let limits = if let Some(occupancy) = &self.occupancy {
            Some(occupancy.pressure_limits(stage, state.has_excess_pressure))
        } else {
            // `GenericScheduler::initPolicy` saves time by not tracking a region that is too small to spill.
            let is_large = state.instructions(self.function).count() >= scheduling.pressure.smallest_region;
            (is_large && !scheduling.pressure.sets.is_empty()).then(|| PressureLimits::Generic(self.sets.limits()))
        };
        let excludes = self.context.pass.directives_exclude_mutations && state.region.has_groups(self.function);
        let policy = RegionPolicy {
            stage,
            is_iglp_only: excludes || stage == SchedStage::Unclustered,
            accesses: Some(&accesses),
            pressure: limits.map(|limits| (limits, &self.sets)),
        };
        let mut scheduled = self.context.schedule(self.function, &state.region, &policy, None);
        state.has_high_pressure |= scheduled.has_high_pressure;
        if let Some(occupancy) = &mut self.occupancy {
            let after =
                state.max_pressure(target, self.function, &accesses, scheduled.order.iter().map(|node| node.index()));
            let minimum = occupancy.minimum;
            let check = check_scheduling(occupancy, stage, state, &scheduled, after);
            if check.revert.is_none() {
                state.pressure = after;
            }
            scheduled.attempt.verdict = Some(check);
            let is_at_minimum = occupancy.waves(&state.pressure) == occupancy.minimum;
            if occupancy.minimum < minimum {
                self.regions.iter_mut().for_each(|other| other.is_at_minimum = false);
            }
            self.regions[index].is_at_minimum = is_at_minimum;
        }
        super::slot_gaps::record(self.function, &self.regions[index].region, &scheduled);
        if scheduled.attempt.revert().is_none() {
            self.regions[index].install(target, self.function, &accesses, &scheduled);
        }
        self.record.attempts.push(scheduled.into_attempt(self.context.options));
    }
}

/// The function's liveness, through the store. Its work is counted in instructions.
pub fn obtain_liveness<'m>(
    store: &mut Store,
    memo: &'m mut Memo<Liveness>,
    function: &Function,
    phase: Phase,
) -> &'m Liveness {
    let site = Site { function: &function.name, region: None, phase };
    let work = || function.instructions.values().filter(|instruction| !instruction.is_debug()).count() as u64;
    store.obtain("liveness", site, memo, || (Liveness::new(function), work()))
}
