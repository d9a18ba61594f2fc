//! The search by prediction: plan orders, turn them into pipelines, and improve those by local search.
//!
//! Three tiers judge a candidate, each far dearer than the last: the planner's clock times an order, our phases take
//! the loop alone to final code, and then the whole function.

mod beam;
mod candidate;
mod climb;
mod cost;
mod excerpt;
mod finalists;
mod input;
mod judge;
mod mutate;
mod obedience;
mod shorten;
mod spare;
mod starts;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicU64, Ordering};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use self::candidate::TuneCandidate;
pub use self::finalists::Finalists;
use self::input::PlannedLayout;
pub use self::input::SearchStart;
use self::judge::{Audit, Judge, Sifted};
pub use self::obedience::unmet_request;
use super::options::TuneOptions;
use super::plan::{Grouping, OrderPlan};
use super::slots::SlottedFunction;
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::{PipelineSpec, SchedGroupMask};
use crate::program::{Function, short_name};
use crate::progress::Progress;

/// What starting a compiler costs, in instructions. With the function's own it gives the *scale* of the budget, which
/// thus keeps in step with the time of a compile.
const COMPILE_OVERHEAD: u64 = 600;
const LARGEST_SCALE: u64 = 5_000;
/// A pipeline with more pairs of members would cost each compile of the kernel many seconds.
const MOST_PAIRS: u64 = 300_000;
/// The cycles that are worth one line less to read.
const CYCLES_PER_LINE: f64 = 0.02;
/// How many times the best cost a shorter pipeline may have. The compiler's allocation adds an error of its own.
const NEARLY_AS_CHEAP: f64 = 1.005;

/// How many candidates each tier has judged.
#[derive(Clone, Copy, Debug, Default)]
pub struct SearchCounts {
    /// By the planner's clock.
    pub orders: u64,
    /// By our phases.
    pub predictions: u64,
}

/// A candidate, with what is needed to find its neighbours.
#[derive(Clone)]
struct SearchPoint {
    candidate: TuneCandidate,
    /// Of the loop alone.
    cost: f64,
    /// Its loop's final code.
    code: Function,
    /// The order that the groups were last made from.
    plan: Option<OrderPlan>,
    grouping: Grouping,
    looks_obeyed: bool,
    /// Whether it spills or loses a wave.
    lacks_registers: bool,
}

/// A point with the cost of its whole function.
struct AuditedPoint {
    point: SearchPoint,
    cost: f64,
    looks_unsafe: bool,
    is_unmet: bool,
}

pub struct PipelineSearch<'a> {
    start: &'a SearchStart<'a>,
    options: &'a TuneOptions,
    progress: &'a dyn Progress,
    /// Absent where our phases cannot compile the input.
    judge: Option<Judge<'a>>,
    /// Those that have something to order.
    layouts: Vec<PlannedLayout<'a>>,
    orders: AtomicU64,
}

impl<'a> PipelineSearch<'a> {
    /// What our phases cannot compile is left out, with a warning.
    pub fn new(
        start: &'a SearchStart<'a>,
        layouts: &'a [SlottedFunction],
        options: &'a TuneOptions,
        progress: &'a dyn Progress,
        warnings: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut warn = |error: Diagnostic| {
            let name = short_name(&start.function.name);
            let warning = Diagnostic::new(format!("a part of the search for `{name}` is left out: {error}")).warning();
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        };
        let plan = |layout| {
            let models = PlannedLayout::all_of(start, layout)?;
            let reverted = if progress.is_cancelled() { Ok(None) } else { models[0].after_revert(start) };
            Ok((models, reverted))
        };
        let (judge, planned) =
            rayon::join(|| Judge::new(start), || layouts.par_iter().map(plan).collect::<Vec<Result<_>>>());
        let mut layouts = Vec::new();
        for planned in planned {
            let Ok((mut models, reverted)) = planned.map_err(&mut warn) else { continue };
            models.splice(1..1, reverted.map_err(&mut warn).ok().flatten());
            layouts.extend(models);
        }
        let judge = judge.map_err(warn).ok();
        let can_judge = |layout: &PlannedLayout| {
            judge.as_ref().is_some_and(|judge| judge.allocates_like_compiler || !layout.is_after_revert)
        };
        layouts.retain(|layout| can_judge(layout) && !layout.model.regions.is_empty());
        Self { start, options, progress, judge, layouts, orders: 0.into() }
    }

    pub fn has_regions(&self) -> bool {
        !self.layouts.is_empty()
    }

    pub fn counts(&self) -> SearchCounts {
        let predictions = self.judge.as_ref().map_or(0, |judge| judge.predictions.load(Ordering::Relaxed));
        SearchCounts { orders: self.orders.load(Ordering::Relaxed), predictions }
    }

    /// Searches. At most `room` of the result are to be compiled, or as many as the budget pays for.
    pub fn finalists(&self, room: Option<usize>) -> Finalists<'_> {
        let (points, shorter) = if self.has_regions() { self.search() } else { Default::default() };
        let room = if self.is_given_up() { Some(0) } else { room };
        Finalists::new(self, points, shorter, room)
    }

    /// Without those that have no prediction.
    fn audited(&self, points: Vec<SearchPoint>) -> Vec<AuditedPoint> {
        let points = points.into_par_iter().filter(|_| !self.is_given_up());
        self.ranked(points.filter_map(|point| self.audit(point)).collect())
    }

    /// Best first. If the best is not obeyed, it brings along the groups that ask for the order which it gets.
    fn ranked(&self, mut audited: Vec<AuditedPoint>) -> Vec<AuditedPoint> {
        rank(&mut audited);
        let unmet = audited.first().filter(|best| best.is_unmet);
        audited.extend(unmet.and_then(|unmet| self.audit(self.restated(&unmet.point)?)));
        rank(&mut audited);
        audited
    }

    fn audit(&self, point: SearchPoint) -> Option<AuditedPoint> {
        let Audit { cost, looks_unsafe, is_unmet } =
            self.judge().audit(self.layout(&point.candidate).whole.filled(&point.candidate.pipelines))?;
        let cost = cost + CYCLES_PER_LINE * point.candidate.lines() as f64;
        Some(AuditedPoint { cost, point, looks_unsafe, is_unmet })
    }

    /// The groups that ask for the order which a point has, among the classes that it names.
    fn restated(&self, point: &SearchPoint) -> Option<SearchPoint> {
        let classes = point.candidate.classes();
        let model = &self.layout(&point.candidate).model;
        let pipelines = model.pipelines_like(self.start.predictor.target, &point.code, classes);
        let candidate = TuneCandidate { pipelines, ..point.candidate };
        self.point(candidate, None, Grouping::of(classes), f64::INFINITY)
    }

    /// The groups that ask for the order in which a point leaves allocation. They have places for its moves just where
    /// those are, and so keep the second scheduler from undoing what the first has done.
    fn restated_after_allocation(&self, point: &SearchPoint) -> Option<TuneCandidate> {
        let (predictor, layout) = (self.start.predictor, self.layout(&point.candidate));
        let allocated = predictor.allocate(layout.excerpt.filled(&point.candidate.pipelines)).ok()?;
        let pipelines = layout.model.pipelines_like(predictor.target, &allocated, point.grouping.classes);
        Some(TuneCandidate { pipelines, ..point.candidate })
    }

    /// An audited candidate's pipelines, with spare places only for the `kept` classes.
    fn final_pipelines(&self, candidate: &TuneCandidate, kept: SchedGroupMask) -> Vec<PipelineSpec> {
        if !self.is_for_readers() {
            return candidate.pipelines.clone();
        }
        let layout = self.layout(candidate).whole;
        let compiled = self.start.predictor.compile_with(layout.filled(&candidate.pipelines), None);
        spare::without_spare_places(layout, &candidate.pipelines, &compiled.expect("its audit has compiled it"), kept)
    }

    /// Absent where the candidate costs more than `most`, is too slow to compile, or has no prediction.
    fn point(
        &self,
        candidate: TuneCandidate,
        plan: Option<OrderPlan>,
        grouping: Grouping,
        most: f64,
    ) -> Option<SearchPoint> {
        if candidate.pairs() > MOST_PAIRS || self.is_given_up() {
            return None;
        }
        let for_lines = CYCLES_PER_LINE * candidate.lines() as f64;
        let Sifted { cost, code, looks_obeyed, lacks_registers } =
            self.judge().sift(self.layout(&candidate).excerpt.filled(&candidate.pipelines), most - for_lines)?;
        Some(SearchPoint { candidate, cost: cost + for_lines, code, plan, grouping, looks_obeyed, lacks_registers })
    }

    /// A caller that bounds the trials is short of time, and does not wait for the best so far to be found and compiled.
    fn is_given_up(&self) -> bool {
        self.options.most_trials.is_some() && self.progress.is_cancelled()
    }

    /// A caller that bounds the trials is a compiler's hook, as a rule, and nobody reads its pipelines.
    fn is_for_readers(&self) -> bool {
        self.options.most_trials.is_none()
    }

    fn breaks_hand_written_code(&self, point: &SearchPoint) -> bool {
        self.judge().looks_unsafe(|| self.layout(&point.candidate).whole.filled(&point.candidate.pipelines))
    }

    fn layout(&self, candidate: &TuneCandidate) -> &PlannedLayout<'a> {
        &self.layouts[candidate.layout]
    }

    fn judge(&self) -> &Judge<'a> {
        self.judge.as_ref().expect("a search without a judge has no layouts")
    }

    fn scale(&self) -> u64 {
        (self.start.function.instructions.len() as u64 + COMPILE_OVERHEAD).min(LARGEST_SCALE)
    }

    /// Each task of each round has a stream of its own, so that the number of threads changes nothing.
    fn random(&self, round: u64, task: usize) -> ChaCha8Rng {
        const STREAMS_PER_ROUND: u64 = 1 << 32;
        let mut random = ChaCha8Rng::seed_from_u64(self.options.seed);
        random.set_stream(round * STREAMS_PER_ROUND + task as u64);
        random
    }
}

fn rank(points: &mut Vec<AuditedPoint>) {
    points.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    points.dedup_by(|a, b| a.point.candidate == b.point.candidate);
}
