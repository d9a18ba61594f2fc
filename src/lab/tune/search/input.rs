//! What a search starts from: the input that it has to beat, and the layouts that it may fill.

use std::sync::Arc;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::candidate::pairs;
use super::excerpt::{allocated_excerpt, drop_unused_instructions, loop_excerpt};
use super::{MOST_PAIRS, NEARLY_AS_CHEAP};
use crate::diagnostic::{ErrorKind, Result};
use crate::iglp::SchedGroupMask;
use crate::lab::tune::admission::{Evaluation, Requirements};
use crate::lab::tune::plan::{Grouping, PlanLimits, PlanModel, Planner, SlowMemory};
use crate::lab::tune::predict::Predictor;
use crate::lab::tune::runs::OtherRun;
use crate::lab::tune::slots::SlottedFunction;
use crate::program::{Budget, Function};
use crate::reuse::Phase;
use crate::sim;

/// With more registers than this to spare, the scheduler has no cause to revert a plan.
const NEAR_THE_LIMIT: i32 = 10;
/// How many list schedules make the plan that shows whether it does.
const PROBE_SCHEDULES: u64 = 20;

/// What the search has to beat.
pub struct SearchStart<'a> {
    pub predictor: Predictor<'a>,
    /// As it reaches the scheduler.
    pub function: &'a Function,
    /// Of its final code.
    pub evaluation: &'a Evaluation,
    pub requirements: Requirements<'a>,
}

impl SearchStart<'_> {
    /// The other runs that the search keeps in view. A gain seldom turns into a loss at a shorter latency, and one
    /// loop's directives seldom change another.
    pub(super) fn watched_runs(&self) -> impl Iterator<Item = OtherRun> {
        self.evaluation.other_runs.iter().map(|&(run, _)| run).filter(|&run| match run {
            OtherRun::MemoryLatency(clocks) => Some(clocks) > self.evaluation.estimate.memory_latency,
            OtherRun::Waves(_) => true,
            OtherRun::Loop(_) => false,
        })
    }

    /// Whether a loop with so many cycles has all but nothing left to gain.
    pub(super) fn fills_matrix_unit(&self, cycles: f64) -> bool {
        let estimate = &self.evaluation.estimate;
        estimate.matrix_use.is_some_and(|share| cycles <= NEARLY_AS_CHEAP * share * estimate.cycles)
    }

    /// The runs with a longer latency, for the one wave that the planner times.
    fn slow_runs(&self) -> Vec<SlowMemory> {
        let Evaluation { code, estimate, .. } = self.evaluation;
        let slow_run = |run: OtherRun| {
            let OtherRun::MemoryLatency(clocks) = run else { return None };
            let (_, conditions) = run.settings(code, 1);
            Some(SlowMemory {
                delay: ((clocks - estimate.memory_latency?) / estimate.clocks_per_cycle).into(),
                most_cycles: sim::cycles_under(self.predictor.target, code, 1, &conditions) as u64,
            })
        };
        self.watched_runs().filter_map(slow_run).collect()
    }
}

/// A layout, with one model of the orders that its pipelines can ask for.
pub struct PlannedLayout<'a> {
    pub whole: &'a SlottedFunction,
    pub excerpt: Arc<SlottedFunction>,
    pub model: PlanModel,
    /// The vector registers that the occupancy allows.
    pub registers: i32,
    /// Whether it is for pipelines that the pre-RA scheduler reverts. The excerpt is then allocated already.
    pub is_after_revert: bool,
}

impl<'a> PlannedLayout<'a> {
    /// The first has no surplus.
    pub fn all_of(start: &SearchStart, whole: &'a SlottedFunction) -> Result<Vec<Self>> {
        let (predictor, target) = (start.predictor, start.predictor.target);
        let unguided = predictor.compile_with(whole.filled(&[]), None)?;
        let excerpt = Arc::new(whole.with_function(loop_excerpt(target, &whole.function, &unguided)));
        let mut model = PlanModel::new(target, &excerpt, &predictor.compile_with(excerpt.filled(&[]), None)?);
        model.slow_runs = start.slow_runs();
        let attributes = &unguided.after(Phase::Allocation).attributes;
        // The scheduler reverts an order that has fewer waves than it aims at.
        let waves = attributes.occupancy.unwrap_or(1).max(start.requirements.min_occupancy);
        let budget = Budget::new(target, attributes);
        let addressable = budget.max_vector.min(budget.architected_vector.saturating_add(model.accumulators()));
        let registers = budget.vector_limit(waves).min(addressable).try_into().unwrap_or(i32::MAX);
        let with_surpluses: Vec<PlanModel> = model.with_surpluses().collect();
        let layout = |model| Self { whole, excerpt: excerpt.clone(), model, registers, is_after_revert: false };
        Ok([model].into_iter().chain(with_surpluses).map(layout).collect())
    }

    /// The same slots after allocation, if the pre-RA scheduler reverts a pipeline that overlaps work.
    ///
    /// It does so where the written order has all the registers that it may, as with the largest tiles. That order is
    /// then allocated, and the groups act only on the post-RA scheduler, among the false dependences that this leaves.
    pub fn after_revert(&self, start: &SearchStart) -> Result<Option<Self>> {
        if self.model.regions.is_empty() || self.model.written_peak() + NEAR_THE_LIMIT < self.registers {
            return Ok(None);
        }
        let (predictor, target) = (start.predictor, start.predictor.target);
        let limits = PlanLimits {
            registers: self.registers.max(self.model.written_peak()),
            per_live_register: 0.0,
            latency_margin: 0,
        };
        let plan = Planner::new(&self.model, &mut ChaCha8Rng::seed_from_u64(0)).begin(limits, PROBE_SCHEDULES);
        let pipelines = self.model.pipelines_for(&plan, Grouping::of(SchedGroupMask::all()));
        if pairs(&pipelines) > MOST_PAIRS {
            return Ok(None);
        }
        let probe = match predictor.compile_with(self.whole.filled(&pipelines), None) {
            // Another order may well fit, but this one leaves nothing to plan on.
            Err(error) if error.kind() == ErrorKind::Allocation => return Ok(None),
            result => result?,
        };
        let groups = probe.hot_groups(target);
        let mut grouped = groups.regions.iter().filter(|region| !region.pipelines.is_empty()).peekable();
        if grouped.peek().is_none() || !grouped.all(|region| region.is_reverted()) {
            return Ok(None);
        }
        let mut excerpt = self.whole.emptied(allocated_excerpt(&probe), &pipelines);
        drop_unused_instructions(&mut excerpt.function);
        let mut model = PlanModel::new(target, &excerpt, &predictor.compile_with(excerpt.filled(&[]), None)?);
        model.slow_runs.clone_from(&self.model.slow_runs);
        Ok(Some(Self { excerpt: Arc::new(excerpt), model, is_after_revert: true, ..*self }))
    }
}
