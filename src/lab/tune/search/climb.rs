//! Local search among pipelines: for fewer cycles, and then for fewer lines.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashSet;

use super::candidate::TuneCandidate;
use super::mutate::{ANY_MUTATION, SHORTENING, mutate};
use super::starts::LEFT_OUT;
use super::{NEARLY_AS_CHEAP, PipelineSearch, SearchPoint};
use crate::iglp::SchedGroupMask;
use crate::lab::tune::plan::{OrderPlan, PlanLimits, Planner};

/// The annealing temperature, in cycles, for a plan about as good as one that is known.
const NEIGHBOUR_TEMPERATURE: f64 = 1.0;
// By how many cycles a step may be worse than the last, and than the best.
const SLACK_TO_LAST: f64 = 0.2;
const SLACK_TO_BEST: f64 = 1.0;
/// The share of the steps that change the plan and not the groups.
const REPLANNING_SHARE: f64 = 0.55;
/// How many of a climb's last points are predicted whole.
const KEPT_POINTS: usize = 3;
const DRAWS_PER_STEP: usize = 20;

impl PipelineSearch<'_> {
    /// Hill climbing that accepts a slightly worse step, to cross the plateaus that equal orders make. Gives the last
    /// few points that were the best so far.
    pub(super) fn improve(&self, start: &SearchPoint, steps: u64, random: &mut ChaCha8Rng) -> Vec<SearchPoint> {
        let mut present = start.clone();
        let mut bests = Vec::<SearchPoint>::new();
        let mut seen = FxHashSet::from_iter([start.candidate.clone()]);
        for _ in 0..steps {
            if self.progress.is_cancelled() {
                break;
            }
            self.progress.advance(1);
            let (candidate, plan) = self.neighbour(&present, random);
            if !seen.insert(candidate.clone()) {
                continue;
            }
            let least = bests.last().unwrap_or(start).cost;
            let most = (present.cost + SLACK_TO_LAST).min(least + SLACK_TO_BEST);
            let Some(next) = self.point(candidate, plan, present.classes, most) else { continue };
            // The audit will see a fault that comes with fewer lines alone.
            let saves_cycles = next.cost < least - SLACK_TO_LAST;
            if saves_cycles && self.breaks_hand_written_code(&next) {
                continue;
            }
            present = next;
            if present.cost < least {
                // One that is only shorter most likely has the same order as the last.
                bests.pop_if(|_| !saves_cycles);
                keep(&mut bests, present.clone());
            }
        }
        bests
    }

    /// The last few of ever shorter pipelines that are nearly as fast.
    pub(super) fn shorten(&self, best: &SearchPoint, steps: u64, random: &mut ChaCha8Rng) -> Vec<SearchPoint> {
        let mut shortest = Vec::<SearchPoint>::new();
        let mut seen = FxHashSet::default();
        for _ in 0..steps {
            if self.progress.is_cancelled() {
                break;
            }
            self.progress.advance(1);
            let present = &shortest.last().unwrap_or(best).candidate;
            let lines = present.lines();
            // Counting lines costs little beside a prediction, so a step may draw many mutations.
            let shorter = (0..DRAWS_PER_STEP).find_map(|_| {
                let mut candidate = present.clone();
                mutate(&mut candidate.pipelines, SHORTENING, random);
                (candidate.lines() < lines && seen.insert(candidate.clone())).then_some(candidate)
            });
            if let Some(found) =
                shorter.and_then(|found| self.point(found, None, best.classes, best.cost * NEARLY_AS_CHEAP))
            {
                keep(&mut shortest, found);
            }
        }
        shortest
    }

    /// The groups of a plan that is about as good, those that ask for the order that came out, or a mutation.
    fn neighbour(&self, point: &SearchPoint, random: &mut ChaCha8Rng) -> (TuneCandidate, Option<OrderPlan>) {
        let (mut candidate, mut plan) = (point.candidate.clone(), point.plan.clone());
        let model = &self.layout(&candidate).model;
        let has_groups = candidate.pipelines.iter().any(|pipeline| !pipeline.groups().is_empty());
        if let Some(plan) = &mut plan
            && random.random_bool(REPLANNING_SHARE)
        {
            let moves = 4 << random.random_range(0..5);
            let lowers_pressure = random.random_ratio(1, 8);
            let mut planner = Planner::new(model, random);
            if lowers_pressure {
                *plan = planner.limited(plan, PlanLimits { registers: model.peak(plan) - 2, ..plan.limits });
            }
            planner.anneal(plan, moves, [NEIGHBOUR_TEMPERATURE; 2]);
            candidate.pipelines = model.pipelines_for(plan, point.classes);
        } else if !has_groups || random.random_ratio(1, 30) {
            let classes = SchedGroupMask::all() - LEFT_OUT[random.random_range(0..LEFT_OUT.len())];
            candidate.pipelines = model.pipelines_like(self.start.predictor.target, &point.code, classes);
        } else {
            mutate(&mut candidate.pipelines, ANY_MUTATION, random);
        }
        (candidate, plan)
    }
}

fn keep(points: &mut Vec<SearchPoint>, point: SearchPoint) {
    if points.len() == KEPT_POINTS {
        points.remove(0);
    }
    points.push(point);
}
