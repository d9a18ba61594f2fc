//! The search by prediction: plan orders, turn them into pipelines, and improve those by local search.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::candidate::TuneCandidate;
use super::evaluate::CandidateEvaluator;
use super::mutate::mutate;
use super::options::TuneOptions;
use super::plan::{OrderPlan, PlanModel, Planner};
use super::slots::STOCK_LAYOUT;
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::{PipelineSpec, SchedGroupMask};
use crate::program::{Budget, Function, short_name};
use crate::reuse::Phase;

// For each unit of budget: the instructions that the planner times, and those that go through our phases.
const PLANNED_PER_BUDGET: u64 = 300_000;
const PREDICTED_PER_BUDGET: u64 = 8_000;
/// What a prediction costs apart from its instructions, in instructions.
const PREDICTION_OVERHEAD: u64 = 100;
/// A pipeline with more pairs of members would cost each compile of the kernel many seconds.
const MOST_PAIRS: u64 = 300_000;
/// The registers that each run of the planner leaves free. Allocation needs some more than are live.
const REGISTER_MARGINS: [i32; 4] = [4, 10, 20, 36];
/// The classes that a pipeline may leave to the scheduler, which can then reorder a class within itself.
const LEFT_OUT: [SchedGroupMask; 4] = [
    SchedGroupMask::empty(),
    SchedGroupMask::SALU,
    SchedGroupMask::SALU.union(SchedGroupMask::VALU),
    SchedGroupMask::SALU.union(SchedGroupMask::VALU).union(SchedGroupMask::TRANS),
];
/// The cycles that are worth one line less to read.
const CYCLES_PER_LINE: f64 = 0.02;
/// How many of the best points each round improves.
const BEAM_WIDTHS: [usize; 3] = [8, 4, 2];
// The annealing temperature in cycles: at the start, and for a plan about as good as one that is known.
const START_TEMPERATURE: f64 = 0.6;
const NEIGHBOUR_TEMPERATURE: f64 = 1.0;
const COOLING_STAGES: u64 = 16;
// By how many cycles a step of the local search may be worse than the last, and than the best.
const SLACK_TO_LAST: f64 = 0.2;
const SLACK_TO_BEST: f64 = 1.0;
/// The share of the local search's steps that change the plan and not the groups.
const REPLANNING_SHARE: f64 = 0.35;

/// A candidate, with what is needed to find its neighbours.
#[derive(Clone)]
pub struct SearchPoint {
    pub candidate: TuneCandidate,
    /// Predicted.
    pub cost: f64,
    /// The order that the groups were last made from.
    plan: Option<OrderPlan>,
    /// The classes that they name.
    classes: SchedGroupMask,
}

pub struct PipelineSearch<'a> {
    evaluator: &'a CandidateEvaluator<'a>,
    options: &'a TuneOptions,
    /// The layouts that have something to order.
    layouts: Vec<PlannedLayout>,
}

struct PlannedLayout {
    /// Among the evaluator's.
    position: usize,
    model: PlanModel,
    /// The vector registers that the occupancy allows.
    registers: i32,
}

impl PlannedLayout {
    fn new(evaluator: &CandidateEvaluator, position: usize) -> Result<Self> {
        let unguided = evaluator.predict(&TuneCandidate { layout: position, pipelines: Vec::new() })?;
        let model = PlanModel::new(evaluator.predictor.target, &evaluator.layouts[position], &unguided);
        let attributes = &unguided.after(Phase::Allocation).attributes;
        // The scheduler reverts an order that has fewer waves than it aims at.
        let waves = attributes.occupancy.unwrap_or(1).max(evaluator.requirements.min_occupancy);
        let budget = Budget::new(evaluator.predictor.target, attributes);
        let addressable = budget.max_vector.min(budget.architected_vector.saturating_add(model.accumulators()));
        let registers = budget.vector_limit(waves).min(addressable).try_into().unwrap_or(i32::MAX);
        Ok(Self { position, model, registers })
    }
}

impl<'a> PipelineSearch<'a> {
    /// A layout that our phases cannot compile is left out, with a warning.
    pub fn new(
        evaluator: &'a CandidateEvaluator<'a>,
        options: &'a TuneOptions,
        warnings: &mut Vec<Diagnostic>,
    ) -> Self {
        let for_groups = (STOCK_LAYOUT + 1..evaluator.layouts.len()).into_par_iter();
        let planned: Vec<_> = for_groups.map(|position| PlannedLayout::new(evaluator, position)).collect();
        let mut layouts = Vec::new();
        for layout in planned {
            match layout {
                Ok(layout) if layout.model.regions.is_empty() => {}
                Ok(layout) => layouts.push(layout),
                Err(error) => {
                    let name = short_name(&evaluator.original.name);
                    let warning = Diagnostic::new(format!("a part of the search for `{name}` is left out: {error}"));
                    let warning = warning.warning();
                    if !warnings.contains(&warning) {
                        warnings.push(warning);
                    }
                }
            }
        }
        Self { evaluator, options, layouts }
    }

    pub fn has_regions(&self) -> bool {
        !self.layouts.is_empty()
    }

    /// The best that it finds, best first. `known` is the best schedule so far.
    pub fn run(&self, known: &Function) -> Vec<SearchPoint> {
        let mut points = self.planned_points();
        points.extend(self.stock_points(known));
        let sizes = self.evaluator.layouts.iter().map(|layout| layout.function.instructions.len() as u64);
        let size = sizes.max().expect("a search has layouts");
        let predictions = u64::from(self.options.budget) * PREDICTED_PER_BUDGET / (size + PREDICTION_OVERHEAD);
        // Each round gets the same share, so a narrower beam goes deeper.
        let steps_of = |width: usize| predictions / (BEAM_WIDTHS.len() * width) as u64;
        let all_steps = BEAM_WIDTHS.iter().map(|&width| steps_of(width) * width as u64).sum();
        self.evaluator.progress.begin("refining", Some(all_steps));
        for (round, width) in (1..).zip(BEAM_WIDTHS) {
            rank(&mut points);
            let improve = |(task, point)| self.improve(point, steps_of(width), &mut self.random(round, task));
            points.par_iter_mut().take(width).enumerate().for_each(improve);
        }
        rank(&mut points);
        points
    }

    /// For each layout and register margin, the best pipelines for one plan.
    fn planned_points(&self) -> Vec<SearchPoint> {
        let runs = self.layouts.iter().flat_map(|layout| REGISTER_MARGINS.map(|margin| (layout, margin)));
        let runs: Vec<_> = runs.collect();
        self.evaluator.progress.begin("planning", Some(runs.len() as u64));
        // Two layouts share the budget; more get more, since a plan that is cut too short is worth nothing.
        let shares = runs.len().clamp(1, 2 * REGISTER_MARGINS.len()) as u64;
        let work = u64::from(self.options.budget) * PLANNED_PER_BUDGET / shares;
        let run = |(task, &(layout, margin)): (usize, &(&PlannedLayout, i32))| {
            let plan = self.plan(layout, margin, work, &mut self.random(0, task));
            self.evaluator.progress.advance(1);
            self.best_two(layout, Some(&plan), |classes| layout.model.pipelines_for(&plan, classes))
        };
        runs.par_iter().enumerate().flat_map_iter(run).collect()
    }

    /// For each layout, groups that ask for the best order so far, and the best `iglp_opt` in every slot.
    fn stock_points(&self, known: &Function) -> Vec<SearchPoint> {
        let of_layout = |layout: &PlannedLayout| {
            let mut strategies = Vec::new();
            for strategy in &self.evaluator.predictor.target.profile.iglp.strategies {
                let pipelines = vec![PipelineSpec::Strategy(strategy.id()); layout.model.slots];
                let candidate = TuneCandidate { layout: layout.position, pipelines };
                strategies.extend(self.point(candidate, None, SchedGroupMask::all()));
            }
            let like_known = |classes| layout.model.pipelines_like(self.evaluator.predictor.target, known, classes);
            let mut points = self.best_two(layout, None, like_known);
            points.extend(strategies.into_iter().min_by(|a, b| a.cost.total_cmp(&b.cost)));
            points
        };
        self.layouts.par_iter().flat_map_iter(of_layout).collect()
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
                points.extend(self.point(candidate, plan.cloned(), classes));
            }
        }
        rank(&mut points);
        points.truncate(2);
        points
    }

    /// List scheduling, and then annealing from [`START_TEMPERATURE`] down to zero.
    fn plan(&self, layout: &PlannedLayout, margin: i32, work: u64, random: &mut ChaCha8Rng) -> OrderPlan {
        let moves = work / layout.model.instructions.len() as u64;
        let mut planner = Planner::new(&layout.model, random);
        // Where even the order with the least pressure is near the limit, the margin has to be a small one.
        let least_pressure = layout.model.peak(&planner.begin(0, 0));
        let limit = (layout.registers - margin).max(least_pressure - margin / 4);
        let mut plan = planner.begin(limit, moves.isqrt() * 2);
        let mut best = plan.clone();
        for stage in (0..COOLING_STAGES).rev() {
            if self.evaluator.progress.is_cancelled() {
                break;
            }
            let temperatures = [stage + 1, stage].map(|left| START_TEMPERATURE * left as f64 / COOLING_STAGES as f64);
            let found = planner.anneal(&mut plan, moves / COOLING_STAGES, temperatures);
            if found.cost() < best.cost() {
                best = found;
            }
        }
        best
    }

    /// Hill climbing that accepts a slightly worse step, to cross the plateaus that equal orders make.
    fn improve(&self, best: &mut SearchPoint, steps: u64, random: &mut ChaCha8Rng) {
        let mut present = best.clone();
        let mut seen = FxHashSet::from_iter([best.candidate.clone()]);
        for _ in 0..steps {
            if self.evaluator.progress.is_cancelled() {
                return;
            }
            self.evaluator.progress.advance(1);
            let (candidate, plan) = self.neighbour(&present, random);
            if !seen.insert(candidate.clone()) {
                continue;
            }
            let Some(next) = self.point(candidate, plan, present.classes) else { continue };
            if next.cost <= (present.cost + SLACK_TO_LAST).min(best.cost + SLACK_TO_BEST) {
                present = next;
                if present.cost < best.cost {
                    best.clone_from(&present);
                }
            }
        }
    }

    /// The groups of a plan that is about as good, those that ask for the order that came out, or a mutation.
    fn neighbour(&self, point: &SearchPoint, random: &mut ChaCha8Rng) -> (TuneCandidate, Option<OrderPlan>) {
        let SearchPoint { mut candidate, mut plan, classes, .. } = point.clone();
        let layout = self.layouts.iter().find(|layout| layout.position == candidate.layout);
        let model = &layout.expect("every point is of a planned layout").model;
        let has_groups = candidate.pipelines.iter().any(|pipeline| !pipeline.groups().is_empty());
        if let Some(plan) = &mut plan
            && random.random_bool(REPLANNING_SHARE)
        {
            let moves = 4 << random.random_range(0..5);
            let lowers_pressure = random.random_ratio(1, 8);
            let mut planner = Planner::new(model, random);
            if lowers_pressure {
                *plan = planner.limited(plan, model.peak(plan) - 2);
            }
            planner.anneal(plan, moves, [NEIGHBOUR_TEMPERATURE; 2]);
            candidate.pipelines = model.pipelines_for(plan, classes);
        } else if !has_groups || random.random_ratio(1, 30) {
            let classes = SchedGroupMask::all() - LEFT_OUT[random.random_range(0..LEFT_OUT.len())];
            // Unlike a forecast, a whole prediction refuses a function past the limits. The step is then lost.
            if let Ok(compiled) = self.evaluator.predict(&candidate) {
                candidate.pipelines =
                    model.pipelines_like(self.evaluator.predictor.target, compiled.after(Phase::PostRa), classes);
            }
        } else {
            mutate(&mut candidate.pipelines, random);
        }
        (candidate, plan)
    }

    /// Absent where the candidate is too slow to compile, or has no prediction.
    fn point(&self, candidate: TuneCandidate, plan: Option<OrderPlan>, classes: SchedGroupMask) -> Option<SearchPoint> {
        if candidate.pairs() > MOST_PAIRS {
            return None;
        }
        let cost = self.evaluator.predicted_cost(&candidate)? + CYCLES_PER_LINE * candidate.lines() as f64;
        Some(SearchPoint { candidate, cost, plan, classes })
    }

    /// Each task of each round has a stream of its own, so that the number of threads changes nothing.
    fn random(&self, round: u64, task: usize) -> ChaCha8Rng {
        const STREAMS_PER_ROUND: u64 = 1 << 32;
        let mut random = ChaCha8Rng::seed_from_u64(self.options.seed);
        random.set_stream(round * STREAMS_PER_ROUND + task as u64);
        random
    }
}

fn rank(points: &mut Vec<SearchPoint>) {
    points.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    points.dedup_by(|a, b| a.candidate == b.candidate);
}
