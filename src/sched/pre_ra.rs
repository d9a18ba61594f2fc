//! The scheduler before register allocation: every region once, then the stages that take some again.

use cranelift_entity::EntityRef;

use super::area::{Area, peak};
use super::occupancy::Occupancy;
use super::region::{Context, Plan, phase_of};
use super::sinking::{self, Sunk};
use super::strain::Limits;
use super::weights::Weights;
use super::{Attempt, Settings};
use crate::dag::regions_in_visiting_order;
use crate::iglp::Entry;
use crate::liveness::Liveness;
use crate::program::{Function, InstId};
use crate::reuse::{Memo, Phase, Site, Store};
use crate::target::{Picker, Stage, Target};

#[derive(Clone, Debug, Default)]
pub struct PreRa {
    /// In the order in which they were made; those of [`Stage::Initial`] come first.
    pub attempts: Vec<Attempt>,
    /// Definitions that were moved out of their region, to their one use.
    pub sunk: Vec<InstId>,
}

/// Schedules a function in place, one stage at a time.
pub struct Stages<'a> {
    context: Context<'a>,
    function: &'a mut Function,
    liveness: &'a mut Memo<Liveness>,
    weights: Weights<'a>,
    occupancy: Option<Occupancy>,
    areas: Vec<Area>,
    /// Whether the areas know what is live around them, which no new order changes.
    is_surrounded: bool,
    record: PreRa,
}

impl<'a> Stages<'a> {
    /// Runs the first stage. `liveness` stays valid for the function, or is cleared.
    pub fn begin(
        target: &'a Target,
        function: &'a mut Function,
        settings: &'a Settings<'a>,
        liveness: &'a mut Memo<Liveness>,
        store: &'a mut Store,
    ) -> Self {
        let weights = Weights::new(target);
        let is_on = target.compiler.scheduling.pre_ra.picker != Picker::Off;
        let areas = regions_in_visiting_order(target, function).into_iter().filter(|_| is_on).map(Area::new).collect();
        let (occupancy, context) = (Occupancy::new(target, function, &weights), Context { target, settings, store });
        let mut stages = Self {
            context,
            function,
            liveness,
            weights,
            occupancy,
            areas,
            is_surrounded: false,
            record: PreRa::default(),
        };
        stages.surround(Stage::Initial);
        (0..stages.areas.len()).for_each(|area| stages.attempt(Stage::Initial, area));
        stages
    }

    pub fn function(&self) -> &Function {
        self.function
    }

    /// Runs the stages that take regions again.
    pub fn reenter(&mut self) {
        for stage in &self.context.target.compiler.scheduling.reentry {
            match stage {
                Stage::Unclustered => self.relieve_pressure(),
                Stage::LowOccupancy => self.use_lost_occupancy(),
                Stage::Rematerialize => self.sink_definitions(),
                Stage::Initial | Stage::PostRa => None,
            };
        }
    }

    pub fn finish(self) -> PreRa {
        if let Some(occupancy) = &self.occupancy {
            self.function.attributes.occupancy = Some(occupancy.aimed);
        }
        self.record
    }

    /// Takes the regions that would spill, and those that stand between the function and one more wave.
    fn relieve_pressure(&mut self) -> Option<()> {
        self.areas.iter().any(|area| area.is_high).then_some(())?;
        let Occupancy { required: initial, ref budget, .. } = *self.occupancy.as_ref()?;
        let hoped = if budget.max_waves > initial { initial + 1 } else { initial };
        let mut has_begun = false;
        for index in 0..self.areas.len() {
            let (area, occupancy) = (&self.areas[index], self.occupancy.as_mut()?);
            let can_gain = if has_begun { occupancy.required } else { hoped } > initial;
            let is_chosen = area.is_excess || can_gain && occupancy.waves(&area.pressure) == initial;
            if !is_chosen || area.region.span.len() < 2 {
                continue;
            }
            if !std::mem::replace(&mut has_begun, true) {
                if hoped > initial {
                    occupancy.raise_to(hoped);
                }
                self.surround(Stage::Unclustered);
            }
            self.attempt(Stage::Unclustered, index);
        }
        Some(())
    }

    /// Once a wave is lost anyway, regions that held back for it may use its registers.
    fn use_lost_occupancy(&mut self) -> Option<()> {
        let occupancy = self.occupancy.as_ref()?;
        let high: Vec<usize> = (0..self.areas.len()).filter(|&area| self.areas[area].is_high).collect();
        (occupancy.required < occupancy.budget.occupancy && !high.is_empty()).then_some(())?;
        self.surround(Stage::LowOccupancy);
        high.into_iter().for_each(|area| self.attempt(Stage::LowOccupancy, area));
        Some(())
    }

    fn sink_definitions(&mut self) -> Option<()> {
        let target = self.context.target;
        let goal = sinking::Goal::new(self.occupancy.as_ref()?, &self.areas)?;
        let liveness = obtain_liveness(self.context.store, self.liveness, self.function, Phase::Reentry);
        let plan = goal.choose(target, self.function, &self.areas, liveness)?;
        let sunk: Vec<Sunk> = plan.definitions;
        sunk.iter().for_each(|definition| definition.sink(self.function, &mut self.areas));
        self.liveness.invalidate();
        self.is_surrounded = false;
        self.surround(Stage::Rematerialize);
        let mut affected: Vec<usize> = sunk.iter().flat_map(Sunk::areas).collect();
        affected.sort_unstable();
        affected.dedup();
        for &area in &affected {
            let mentions = self.areas[area].mentions(target, self.function);
            self.areas[area].measure(target, self.function, &mentions);
        }
        let occupancy = self.occupancy.as_mut()?;
        let measured = sunk.iter().flat_map(|definition| definition.remeasured(&self.areas));
        let reached = measured.map(|area| occupancy.waves(&area.pressure)).fold(occupancy.budget.max_waves, u32::min);
        if reached > occupancy.required {
            occupancy.raise_to(reached);
        }
        occupancy.promised = plan.promised;
        affected.into_iter().for_each(|area| self.attempt(Stage::Rematerialize, area));
        if plan.promised.is_some_and(|promised| self.occupancy.iter().all(|now| reached.max(now.required) < promised)) {
            sunk.iter().for_each(|definition| definition.lift(self.function, &mut self.areas));
            self.liveness.invalidate();
            self.is_surrounded = false;
        }
        self.record.sunk.extend(sunk.iter().map(|definition| definition.instruction));
        Some(())
    }

    fn surround(&mut self, stage: Stage) {
        let liveness = obtain_liveness(self.context.store, self.liveness, self.function, phase_of(stage));
        if !std::mem::replace(&mut self.is_surrounded, true) {
            Area::surround(&mut self.areas, self.function, liveness);
        }
    }

    fn attempt(&mut self, stage: Stage, area: usize) {
        let (target, area) = (self.context.target, &mut self.areas[area]);
        let scheduling = &target.compiler.scheduling;
        let mentions = area.mentions(target, self.function);
        if stage == Stage::Initial && self.occupancy.is_some() {
            area.measure(target, self.function, &mentions);
        }
        if area.region.span.len() < 2 {
            return;
        }
        let is_large = area.instructions(self.function).count() >= scheduling.pressure.smallest_region;
        let limits = match &self.occupancy {
            Some(occupancy) => Some(occupancy.limits(stage, area)),
            None => (is_large && !scheduling.pressure.sets.is_empty()).then(|| Limits::Fixed(self.weights.limits())),
        };
        let has_groups = area.region.has_groups(self.function);
        let is_exclusive = stage == Stage::Unclustered || has_groups && scheduling.pre_ra.directives_exclude_mutations;
        let entry = match stage {
            Stage::Initial => Entry::Initial,
            Stage::Unclustered => Entry::Unclustered,
            _ => Entry::Reentry,
        };
        let limits = limits.map(|limits| (limits, &self.weights));
        let plan = Plan { stage, entry, is_exclusive, mentions: Some(&mentions), limits, recognizer: None };
        let mut scheduled = self.context.schedule(self.function, &area.region, plan);
        area.is_high |= scheduled.was_strained;
        if let Some(occupancy) = &mut self.occupancy {
            let after = peak(target, self.function, &mentions, scheduled.order.iter().map(|node| node.index()));
            let verdict = occupancy.judge(stage, area, &scheduled, after);
            area.pressure = if verdict.revert.is_some() { verdict.before } else { after };
            scheduled.attempt.verdict = Some(verdict);
        }
        if scheduled.attempt.revert().is_none() {
            area.install(target, self.function, &mentions, &scheduled.order, &scheduled.attempt.after);
        }
        self.record.attempts.push(scheduled.finish(self.context.settings));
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
