//! The points that the local search starts from: planned orders, and each `iglp_opt`.

use std::sync::atomic::Ordering;

use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::candidate::TuneCandidate;
use super::{PipelineSearch, PlannedLayout, SearchPoint};
use crate::iglp::{PipelineSpec, SchedGroupMask};
use crate::lab::tune::plan::{OrderPlan, PlanLimits, Planner};

/// For each unit of budget, in scales: the instructions that the planner times.
const PLANNED_PER_BUDGET: u64 = 24;
/// What each run of the planner leaves to spare. Allocation needs more registers than are live.
const MARGINS: [Margin; 4] = [
    Margin { registers: 10, cycles: 6 },
    Margin { registers: 4, cycles: 0 },
    Margin { registers: 20, cycles: 12 },
    Margin { registers: 36, cycles: 24 },
];
/// How many layouts are planned with more than the first margin.
const REPLANNED_LAYOUTS: usize = 2;
/// The classes that a pipeline may leave to the scheduler, which can then reorder a class within itself.
pub const LEFT_OUT: [SchedGroupMask; 4] = [
    SchedGroupMask::empty(),
    SchedGroupMask::SALU,
    SchedGroupMask::SALU.union(SchedGroupMask::VALU),
    SchedGroupMask::SALU.union(SchedGroupMask::VALU).union(SchedGroupMask::TRANS),
];
/// The annealing temperature at the start, in cycles.
const START_TEMPERATURE: f64 = 1.5;
const FEWEST_COOLING_STAGES: u64 = 16;
/// A longer stage would keep a cancelled search waiting.
const MOST_MOVES_IN_STAGE: u64 = 500;

#[derive(Clone, Copy)]
struct Margin {
    registers: i32,
    /// Where the memory is slow.
    cycles: u64,
}

impl PipelineSearch<'_> {
    /// Best first.
    pub(super) fn starting_points(&self) -> Vec<SearchPoint> {
        let [first_margin, other_margins @ ..] = MARGINS;
        let replanned = self.layouts.len().min(REPLANNED_LAYOUTS);
        let all_runs = (self.layouts.len() + replanned * other_margins.len()) as u64;
        self.progress.begin("planning", Some(all_runs));
        let work = u64::from(self.options.budget) * PLANNED_PER_BUDGET * self.scale() / all_runs;

        let first_runs: Vec<_> = self.layouts.iter().map(|layout| (layout, first_margin)).collect();
        let mut points = self.planned_points(&first_runs, 0, work);
        rank(&mut points);
        let mut promising: Vec<&PlannedLayout> = self.layouts.iter().collect();
        let place = |layout: &PlannedLayout| points.iter().position(|point| point.candidate.layout == layout.position);
        promising.sort_by_key(|layout| place(layout).unwrap_or(usize::MAX));
        let promising = promising.into_iter().take(replanned);
        let other_runs: Vec<_> = promising.flat_map(|layout| other_margins.map(|margin| (layout, margin))).collect();
        points.extend(self.planned_points(&other_runs, first_runs.len(), work));
        points.par_extend(self.layouts.par_iter().flat_map_iter(|layout| self.stock_points(layout)));
        rank(&mut points);
        // The best may all break hand-written code. One of those is enough to put to the compiler.
        if let Some(first_safe @ 2..) = points.iter().position(|point| !self.breaks_hand_written_code(point)) {
            points.drain(1..first_safe);
        }
        points
    }

    /// For each layout and margin, the best pipelines for one plan.
    fn planned_points(&self, runs: &[(&PlannedLayout, Margin)], first_task: usize, work: u64) -> Vec<SearchPoint> {
        let run = |(task, &(layout, margin)): (usize, &(&PlannedLayout, Margin))| {
            let plan = self.plan(layout, margin, work, &mut self.random(0, first_task + task));
            self.progress.advance(1);
            self.best_two(layout, Some(&plan), |classes| layout.model.pipelines_for(&plan, classes))
        };
        runs.par_iter().enumerate().flat_map_iter(run).collect()
    }

    /// The best of no groups and of each `iglp_opt` in every slot, and groups that ask for the order which that gives.
    fn stock_points(&self, layout: &PlannedLayout) -> Vec<SearchPoint> {
        let target = self.start.predictor.target;
        let point = |pipeline: PipelineSpec| {
            let candidate = TuneCandidate { layout: layout.position, pipelines: vec![pipeline; layout.model.slots] };
            self.point(candidate, None, SchedGroupMask::all(), f64::INFINITY)
        };
        let stock = [PipelineSpec::default()].into_iter().chain(self.options.strategies(target));
        let Some(best) = stock.filter_map(point).min_by(|a, b| a.cost.total_cmp(&b.cost)) else { return Vec::new() };
        let mut points =
            self.best_two(layout, None, |classes| layout.model.pipelines_like(target, &best.code, classes));
        points.push(best);
        points
    }

    /// Of the pipelines for one order, each of which leaves other classes to the scheduler.
    fn best_two(
        &self,
        layout: &PlannedLayout,
        plan: Option<&OrderPlan>,
        pipelines_for: impl Fn(SchedGroupMask) -> Vec<PipelineSpec>,
    ) -> Vec<SearchPoint> {
        let mut points = Vec::new();
        let mut previous = None;
        for left_out in LEFT_OUT {
            let classes = SchedGroupMask::all() - left_out;
            let candidate = TuneCandidate { layout: layout.position, pipelines: pipelines_for(classes) };
            // A loop without the class that is left out gives the same groups again.
            if previous.as_ref() != Some(&candidate) {
                previous = Some(candidate.clone());
                points.extend(self.point(candidate, plan.cloned(), classes, f64::INFINITY));
            }
        }
        rank(&mut points);
        points.truncate(2);
        points
    }

    /// List scheduling, and then annealing from [`START_TEMPERATURE`] down to zero.
    fn plan(&self, layout: &PlannedLayout, margin: Margin, work: u64, random: &mut ChaCha8Rng) -> OrderPlan {
        let moves = work / layout.model.instructions.len() as u64;
        let mut planner = Planner::new(&layout.model, random);
        // Where even the order with the least pressure is near the limit, the margin has to be a small one.
        let limits = |registers: i32| PlanLimits { registers, latency_margin: margin.cycles };
        let least_pressure = layout.model.peak(&planner.begin(limits(0), 0));
        let registers = (layout.registers - margin.registers).max(least_pressure - margin.registers / 4);
        let mut plan = planner.begin(limits(registers), (moves.isqrt() * 2).min(MOST_MOVES_IN_STAGE));
        let mut best = plan.clone();
        let stages = FEWEST_COOLING_STAGES.max(moves / MOST_MOVES_IN_STAGE);
        for stage in (0..stages).rev() {
            if self.progress.is_cancelled() {
                break;
            }
            let temperatures = [stage + 1, stage].map(|left| START_TEMPERATURE * left as f64 / stages as f64);
            let found = planner.anneal(&mut plan, moves / stages, temperatures);
            if found.cost() < best.cost() {
                best = found;
            }
        }
        self.orders.fetch_add(planner.timed_orders, Ordering::Relaxed);
        best
    }
}

fn rank(points: &mut Vec<SearchPoint>) {
    points.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    points.dedup_by(|a, b| a.candidate == b.candidate);
}
