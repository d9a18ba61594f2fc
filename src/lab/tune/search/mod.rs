//! The search by prediction: plan orders, turn them into pipelines, and improve those by local search.
//!
//! Three tiers judge a candidate, each far dearer than the last: the planner's clock times an order, our phases take
//! the loop alone to final code, and then the whole function.

mod candidate;
mod climb;
mod cost;
mod excerpt;
mod input;
mod judge;
mod mutate;
mod obedience;
mod starts;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicU64, Ordering};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use self::candidate::TuneCandidate;
use self::input::PlannedLayout;
pub use self::input::SearchStart;
use self::judge::{Audit, Judge};
pub use self::obedience::unmet_request;
use super::options::TuneOptions;
use super::plan::OrderPlan;
use super::slots::SlottedFunction;
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::SchedGroupMask;
use crate::program::{Function, short_name};
use crate::progress::Progress;
use crate::sim;

/// What starting a compiler costs, in instructions. With the function's own it gives the *scale* of the budget, which
/// thus keeps in step with the time of a compile.
const COMPILE_OVERHEAD: u64 = 600;
const LARGEST_SCALE: u64 = 5_000;
/// For each unit of budget, in scales: the instructions that go through our phases.
const SIFTED_PER_BUDGET: f64 = 1.9;
/// The pairs of group members that take our phases as long as one instruction does.
const PAIRS_PER_SIFTED: u64 = 100;
/// The same for the instructions that the simulator issues.
const ISSUES_PER_SIFTED: u64 = 25;
/// A pipeline with more pairs of members would cost each compile of the kernel many seconds.
const MOST_PAIRS: u64 = 300_000;
/// The cycles that are worth one line less to read.
const CYCLES_PER_LINE: f64 = 0.02;
/// How many of the best points each round improves.
const BEAM_WIDTHS: [usize; 3] = [4, 2, 1];
/// The share of the predictions that goes to shortening the best pipeline.
const SHORTENING_SHARE: f64 = 0.1;
/// How many times the best cost a shorter pipeline may have. The compiler's allocation adds an error of its own.
const NEARLY_AS_CHEAP: f64 = 1.005;
/// How many of the starting points are predicted whole.
const AUDITED_STARTS: usize = 8;
const MOST_FINALISTS: usize = 8;
/// The plain compiles that the finalists may take as long as: with any budget, and for each unit of it.
const LEAST_COMPILES: f64 = 4.0;
const COMPILES_PER_BUDGET: f64 = 0.03;
/// The pairs of group members that take the compiler as long as one instruction does.
const PAIRS_PER_INSTRUCTION: f64 = 6.0;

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
    /// The classes that they name.
    classes: SchedGroupMask,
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
        let plan = |(position, layout)| PlannedLayout::new(start, position, layout);
        let (judge, planned) = rayon::join(|| Judge::new(start), || layouts.par_iter().enumerate().map(plan).collect());
        let planned: Vec<Result<PlannedLayout>> = planned;
        let mut layouts: Vec<_> = planned.into_iter().filter_map(|layout| layout.map_err(&mut warn).ok()).collect();
        let judge = judge.map_err(warn).ok();
        layouts.retain(|layout| judge.is_some() && !layout.model.regions.is_empty());
        Self { start, options, progress, judge, layouts, orders: 0.into() }
    }

    pub fn has_regions(&self) -> bool {
        !self.layouts.is_empty()
    }

    pub fn counts(&self) -> SearchCounts {
        let predictions = self.judge.as_ref().map_or(0, |judge| judge.predictions.load(Ordering::Relaxed));
        SearchCounts { orders: self.orders.load(Ordering::Relaxed), predictions }
    }

    /// The candidates that are worth a compile, best first: at most `room`, or as many as the budget pays for.
    pub fn finalists(&self, room: Option<usize>) -> Vec<TuneCandidate> {
        if !self.has_regions() {
            return Vec::new();
        }
        let mut points = self.search();
        if self.is_given_up() {
            return Vec::new();
        }
        // The compiler will most likely not obey these either, and then they cannot win.
        if self.options.most_trials.is_none() {
            points.sort_by_key(|audited| (audited.looks_unsafe, audited.is_unmet));
        }
        // A fault may be our allocator's alone, so the compiler gets to see one such candidate, if that is the fastest.
        let fastest =
            (0..points.len()).min_by(|&one, &other| points[one].point.cost.total_cmp(&points[other].point.cost));
        if let Some(suspect @ 2..) = fastest.filter(|&position| points[position].looks_unsafe) {
            points[1..=suspect].rotate_right(1);
        }
        let most = if self.progress.is_cancelled() { 1 } else { room.unwrap_or(MOST_FINALISTS) };
        let mut compiles_left = LEAST_COMPILES + COMPILES_PER_BUDGET * f64::from(self.options.budget);
        let mut chosen = Vec::<AuditedPoint>::new();
        for audited in points {
            let compiles = 1.0 + audited.point.candidate.pairs() as f64 / PAIRS_PER_INSTRUCTION / self.scale() as f64;
            // A third with the same cost most likely has the same order.
            let is_third_alike = chosen.iter().filter(|earlier| (audited.cost - earlier.cost).abs() < 0.5).count() > 1;
            if chosen.len() < most && (chosen.is_empty() || compiles <= compiles_left && !is_third_alike) {
                compiles_left -= compiles;
                chosen.push(audited);
            }
        }
        chosen.into_iter().map(|audited| audited.point.candidate).collect()
    }

    /// The best that it finds, best first, but for a shorter form of the very best, which comes second.
    fn search(&self) -> Vec<AuditedPoint> {
        let mut starts = self.starting_points();
        starts.truncate(AUDITED_STARTS);
        let mut beam = self.audited(starts);
        let mut left_behind = Vec::new();
        let work = f64::from(self.options.budget) * SIFTED_PER_BUDGET * self.scale() as f64;
        for (round, width) in (1..).zip(BEAM_WIDTHS) {
            if beam.first().is_some_and(|best| !best.is_unmet && self.start.fills_matrix_unit(best.cost)) {
                break;
            }
            left_behind.extend(beam.split_off(width.min(beam.len())));
            // Each round gets the same share, so a narrower beam goes deeper.
            let share = work * (1.0 - SHORTENING_SHARE) / (BEAM_WIDTHS.len() * width) as f64;
            let steps: Vec<u64> = beam.iter().map(|audited| self.steps(&audited.point, share)).collect();
            self.progress.begin("refining", Some(steps.iter().sum()));
            // What gains for the loop alone may lose in its function, by a wait for a load from before the loop. So each
            // climb goes on from the best of its last few points.
            let climb = |(task, (start, steps)): (usize, (AuditedPoint, u64))| {
                let mut points = self.audited(self.improve(&start.point, steps, &mut self.random(round, task)));
                points.push(start);
                rank(&mut points);
                points
            };
            let climbs: Vec<Vec<AuditedPoint>> = beam.par_drain(..).zip(steps).enumerate().map(climb).collect();
            for mut points in climbs {
                left_behind.extend(points.split_off(1));
                beam.extend(points);
            }
            rank(&mut beam);
        }
        beam.extend(left_behind);
        rank(&mut beam);
        if let Some(AuditedPoint { point: best, cost, .. }) = beam.first() {
            let steps = self.steps(best, work * SHORTENING_SHARE);
            self.progress.begin("shortening", Some(steps));
            let shorter = self.shorten(best, steps, &mut self.random(BEAM_WIDTHS.len() as u64 + 1, 0));
            let near = self.audited(shorter).into_iter().filter(|short| short.cost <= cost * NEARLY_AS_CHEAP);
            let shortest = near.min_by_key(|short| short.point.candidate.lines());
            beam.splice(1..1, shortest);
        }
        beam
    }

    /// Best first, without those that have no prediction. If the best is not obeyed, it brings along the groups that
    /// ask for the order which it gets.
    fn audited(&self, points: Vec<SearchPoint>) -> Vec<AuditedPoint> {
        let points = points.into_par_iter().filter(|_| !self.is_given_up());
        let mut audited: Vec<AuditedPoint> = points.filter_map(|point| self.audit(point)).collect();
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
        let groups = point.candidate.pipelines.iter().flat_map(|pipeline| pipeline.groups());
        let classes: SchedGroupMask = groups.map(|group| group.mask).collect();
        let model = &self.layout(&point.candidate).model;
        let pipelines = model.pipelines_like(self.start.predictor.target, &point.code, classes);
        let candidate = TuneCandidate { pipelines, ..point.candidate };
        self.point(candidate, None, classes, f64::INFINITY)
    }

    /// How many of a point's neighbours so much work pays for.
    fn steps(&self, point: &SearchPoint, work: f64) -> u64 {
        let instructions = self.layout(&point.candidate).excerpt.function.instructions.len() as u64;
        let issues = sim::rough_work(self.start.predictor.target, &point.code, self.start.evaluation.estimate.waves);
        work as u64 / (instructions + point.candidate.pairs() / PAIRS_PER_SIFTED + issues / ISSUES_PER_SIFTED)
    }

    /// Absent where the candidate costs more than `most`, is too slow to compile, or has no prediction.
    fn point(
        &self,
        candidate: TuneCandidate,
        plan: Option<OrderPlan>,
        classes: SchedGroupMask,
        most: f64,
    ) -> Option<SearchPoint> {
        if candidate.pairs() > MOST_PAIRS || self.is_given_up() {
            return None;
        }
        let for_lines = CYCLES_PER_LINE * candidate.lines() as f64;
        let sifted =
            self.judge().sift(self.layout(&candidate).excerpt.filled(&candidate.pipelines), most - for_lines)?;
        Some(SearchPoint { candidate, cost: sifted.cost + for_lines, code: sifted.code, plan, classes })
    }

    /// A caller that bounds the trials is short of time, and does not wait for the best so far to be found and compiled.
    fn is_given_up(&self) -> bool {
        self.options.most_trials.is_some() && self.progress.is_cancelled()
    }

    fn breaks_hand_written_code(&self, point: &SearchPoint) -> bool {
        self.judge().looks_unsafe(|| self.layout(&point.candidate).whole.filled(&point.candidate.pipelines))
    }

    fn layout(&self, candidate: &TuneCandidate) -> &PlannedLayout<'a> {
        let layout = self.layouts.iter().find(|layout| layout.position == candidate.layout);
        layout.expect("every candidate is of a planned layout")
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
