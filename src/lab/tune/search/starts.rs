//! The points that the local search starts from: planned orders, and each `iglp_opt`.

use std::ops::Range;
use std::sync::atomic::Ordering;

use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::candidate::TuneCandidate;
use super::{PipelineSearch, PlannedLayout, SearchPoint};
use crate::iglp::{PipelineSpec, SchedGroupMask};
use crate::lab::tune::plan::{Grouping, OrderPlan, PlanLimits, Planner, SurplusPlaces};

/// For each unit of budget, in scales: the instructions that the planner times.
const PLANNED_PER_BUDGET: u64 = 32;
/// For each unit of budget, the most moves for an instruction. A short loop's plans gain nothing from more.
const MOST_MOVES_PER_BUDGET: f64 = 0.2;
/// What each run of the planner leaves to spare. Allocation needs more registers than are live.
const MARGINS: [Margin; 5] = [
    Margin { registers: 10, per_live_register: 0.5, cycles: 6 },
    Margin { registers: 4, per_live_register: 0.5, cycles: 0 },
    Margin { registers: 20, per_live_register: 1.0, cycles: 12 },
    Margin { registers: 36, per_live_register: 1.8, cycles: 24 },
    Margin { registers: 14, per_live_register: 0.7, cycles: 0 },
];
/// The share of a plan's cycles that a surplus has to save, since its pipelines are met only roughly.
const LEAST_SURPLUS_GAIN: f64 = 0.05;
const SURPLUS_PLACES: [SurplusPlaces; 4] = [
    SurplusPlaces::InTurn { spare_matrix_places: 0 },
    SurplusPlaces::None,
    SurplusPlaces::InTurn { spare_matrix_places: 1 },
    SurplusPlaces::InTurn { spare_matrix_places: 4 },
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
    /// As in [`PlanLimits`].
    per_live_register: f64,
    /// Where the memory is slow.
    cycles: u64,
}

struct LayoutPlan {
    /// Among the search's.
    layout: usize,
    order: OrderPlan,
}

impl PipelineSearch<'_> {
    /// Best first.
    pub(super) fn starting_points(&self) -> Vec<SearchPoint> {
        let (with_surplus, mut plain): (Vec<usize>, Vec<usize>) =
            (0..self.layouts.len()).partition(|&layout| self.layouts[layout].model.has_surplus());
        let replanned = plain.len().min(REPLANNED_LAYOUTS);
        let plain_runs = (plain.len() + replanned * (MARGINS.len() - 1)) as u64;
        self.progress.begin("planning", Some(plain_runs));
        let work = u64::from(self.options.budget) * PLANNED_PER_BUDGET * self.scale() / plain_runs;

        let first_plans = self.plans(&plain, 0..1, work);
        let mut points = self.planned_points(&first_plans);
        rank(&mut points);
        let stock_points: Vec<_> = plain.par_iter().flat_map_iter(|&layout| self.stock_points(layout)).collect();
        let place = |layout: usize| points.iter().position(|point| point.candidate.layout == layout);
        plain.sort_by_key(|&layout| place(layout).unwrap_or(usize::MAX));
        plain.truncate(replanned);

        let best = first_plans.iter().find(|plan| plan.layout == plain[0]).expect("each layout has a plan");
        let mut plans = self.faster_plans(best, with_surplus, work);
        let promising: Vec<usize> = plain.into_iter().chain(plans.iter().map(|plan| plan.layout)).collect();
        plans.extend(self.plans(&promising, 1..MARGINS.len(), work));
        points.extend(self.planned_points(&plans));
        points.extend(stock_points);
        rank(&mut points);
        // The best may all break hand-written code. One of those is enough to put to the compiler.
        if let Some(first_safe @ 2..) = points.iter().position(|point| !self.breaks_hand_written_code(point)) {
            points.drain(1..first_safe);
        }
        points
    }

    /// For each of the layouts, one with each of these [`MARGINS`].
    fn plans(&self, layouts: &[usize], margins: Range<usize>, work: u64) -> Vec<LayoutPlan> {
        let plan = |layout: usize, margin: usize| {
            let random = &mut self.random(0, layout * MARGINS.len() + margin);
            let order = self.plan(&self.layouts[layout], MARGINS[margin], work, random);
            // How many have a surplus is not known at the start.
            self.progress.advance(u64::from(!self.layouts[layout].model.has_surplus()));
            LayoutPlan { layout, order }
        };
        let plans_of = |&layout: &usize| margins.clone().into_par_iter().map(move |margin| plan(layout, margin));
        layouts.par_iter().flat_map(plans_of).collect()
    }

    /// Plans with a surplus that are clearly faster than one with the same slots and none.
    fn faster_plans(&self, plain: &LayoutPlan, mut with_surplus: Vec<usize>, work: u64) -> Vec<LayoutPlan> {
        with_surplus.retain(|&layout| std::ptr::eq(self.layouts[layout].whole, self.layouts[plain.layout].whole));
        let mut plans = self.plans(&with_surplus, 0..1, work);
        plans.retain(|plan| (plan.order.cycles as f64) < plain.order.cycles as f64 * (1.0 - LEAST_SURPLUS_GAIN));
        plans
    }

    /// The best pipelines for each plan.
    fn planned_points(&self, plans: &[LayoutPlan]) -> Vec<SearchPoint> {
        let points = |LayoutPlan { layout, order }: &LayoutPlan| {
            self.best_two(*layout, Some(order), |grouping| self.layouts[*layout].model.pipelines_for(order, grouping))
        };
        plans.par_iter().flat_map_iter(points).collect()
    }

    /// The best of no groups and of each `iglp_opt` in every slot, and groups that ask for the order which that gives.
    fn stock_points(&self, position: usize) -> Vec<SearchPoint> {
        let layout = &self.layouts[position];
        if layout.is_after_revert {
            return Vec::new();
        }
        let target = self.start.predictor.target;
        let point = |pipeline: PipelineSpec| {
            let candidate = TuneCandidate { layout: position, pipelines: vec![pipeline; layout.model.slots] };
            self.point(candidate, None, Grouping::of(SchedGroupMask::all()), f64::INFINITY)
        };
        let stock = [PipelineSpec::default()].into_iter().chain(self.options.strategies(target));
        let Some(best) = stock.filter_map(point).min_by(|a, b| a.cost.total_cmp(&b.cost)) else { return Vec::new() };
        let mut points =
            self.best_two(position, None, |grouping| layout.model.pipelines_like(target, &best.code, grouping.classes));
        points.push(best);
        points
    }

    /// Of the pipelines for one order, each of which leaves other classes to the scheduler.
    fn best_two(
        &self,
        position: usize,
        plan: Option<&OrderPlan>,
        pipelines_for: impl Fn(Grouping) -> Vec<PipelineSpec>,
    ) -> Vec<SearchPoint> {
        let mut points = Vec::new();
        let mut seen = FxHashSet::default();
        for left_out in LEFT_OUT {
            for surplus_places in SURPLUS_PLACES {
                let grouping = Grouping { classes: SchedGroupMask::all() - left_out, surplus_places };
                let candidate = TuneCandidate { layout: position, pipelines: pipelines_for(grouping) };
                // A loop without a surplus, or without the class that is left out, gives the same groups again.
                if seen.insert(candidate.clone()) {
                    points.extend(self.point(candidate, plan.cloned(), grouping, f64::INFINITY));
                }
            }
        }
        // The first names most classes, so a move that is not where the plan has it does most harm there.
        if let Some(first) = points.first().filter(|first| !first.looks_obeyed && plan.is_some())
            && let Some(restated) = self.restated_after_allocation(first)
        {
            points.extend(self.point(restated, plan.cloned(), first.grouping, f64::INFINITY));
        }
        rank(&mut points);
        points.truncate(2);
        points
    }

    /// List scheduling, and then annealing from [`START_TEMPERATURE`] down to zero.
    fn plan(&self, layout: &PlannedLayout, margin: Margin, work: u64, random: &mut ChaCha8Rng) -> OrderPlan {
        let length = layout.model.instructions.len() as u64;
        let moves =
            (work / length).min((MOST_MOVES_PER_BUDGET * f64::from(self.options.budget) * length as f64) as u64);
        let mut planner = Planner::new(&layout.model, random);
        let Margin { per_live_register, cycles: latency_margin, .. } = margin;
        let limits = |registers: i32| PlanLimits { registers, per_live_register, latency_margin };
        // Where even the order with the least pressure is near the limit, the margin has to be a small one.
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
