//! What a search starts from: the input that it has to beat, and the layouts that it may fill.

use std::sync::Arc;

use super::NEARLY_AS_CHEAP;
use super::excerpt::loop_excerpt;
use crate::diagnostic::Result;
use crate::lab::tune::admission::{Evaluation, Requirements};
use crate::lab::tune::plan::{PlanModel, SlowMemory};
use crate::lab::tune::predict::Predictor;
use crate::lab::tune::runs::OtherRun;
use crate::lab::tune::slots::SlottedFunction;
use crate::program::{Budget, Function};
use crate::reuse::Phase;
use crate::sim;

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

    /// The run with the longest latency, for the one wave that the planner times.
    fn slow_memory(&self) -> Option<SlowMemory> {
        let Evaluation { code, estimate, .. } = self.evaluation;
        let latency = |run: OtherRun| if let OtherRun::MemoryLatency(clocks) = run { Some(clocks) } else { None };
        let clocks = self.watched_runs().filter_map(latency).max()?;
        let (_, conditions) = OtherRun::MemoryLatency(clocks).settings(code, 1);
        Some(SlowMemory {
            delay: ((clocks - estimate.memory_latency?) / estimate.clocks_per_cycle).into(),
            most_cycles: sim::cycles_under(self.predictor.target, code, 1, &conditions) as u64,
        })
    }
}

/// A layout, with one model of the orders that its pipelines can ask for.
pub struct PlannedLayout<'a> {
    pub whole: &'a SlottedFunction,
    pub excerpt: Arc<SlottedFunction>,
    pub model: PlanModel,
    /// The vector registers that the occupancy allows.
    pub registers: i32,
}

impl<'a> PlannedLayout<'a> {
    /// The first has no surplus.
    pub fn all_of(start: &SearchStart, whole: &'a SlottedFunction) -> Result<Vec<Self>> {
        let (predictor, target) = (start.predictor, start.predictor.target);
        let unguided = predictor.compile_with(whole.filled(&[]), None)?;
        let excerpt = Arc::new(whole.with_function(loop_excerpt(target, &whole.function, &unguided)));
        let mut model = PlanModel::new(target, &excerpt, &predictor.compile_with(excerpt.filled(&[]), None)?);
        model.slow_memory = start.slow_memory();
        let attributes = &unguided.after(Phase::Allocation).attributes;
        // The scheduler reverts an order that has fewer waves than it aims at.
        let waves = attributes.occupancy.unwrap_or(1).max(start.requirements.min_occupancy);
        let budget = Budget::new(target, attributes);
        let addressable = budget.max_vector.min(budget.architected_vector.saturating_add(model.accumulators()));
        let registers = budget.vector_limit(waves).min(addressable).try_into().unwrap_or(i32::MAX);
        let with_surpluses: Vec<PlanModel> = model.with_surpluses().collect();
        let layout = |model| Self { whole, excerpt: excerpt.clone(), model, registers };
        Ok([model].into_iter().chain(with_surpluses).map(layout).collect())
    }
}
