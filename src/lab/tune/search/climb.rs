//! Local search among pipelines for fewer cycles.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashSet;

use super::candidate::TuneCandidate;
use super::mutate::{ANY_MUTATION, mutate};
use super::starts::LEFT_OUT;
use super::{AuditedPoint, PipelineSearch, SearchPoint};
use crate::iglp::SchedGroupMask;
use crate::lab::tune::plan::{OrderPlan, PlanLimits, PlanModel, Planner};

/// The annealing temperatures, in cycles, for a plan near one that is known. The planner's clock errs by several cycles,
/// so a plan that it finds a little worse may well be better.
const NEIGHBOUR_TEMPERATURES: [f64; 4] = [0.75, 1.5, 3.0, 6.0];
const NEIGHBOUR_MOVES: [u64; 5] = [8, 16, 32, 64, 128];
/// The fewest moves in which a plan can follow a change of its limits.
const MOVES_FOR_NEW_LIMITS: u64 = 64;
/// By how much each register becomes dearer for a point that lacks some, in cycles.
const DEARER_REGISTERS: f64 = 0.3;
// By how many cycles a step on a plateau may be worse than the last, and than the best.
const SLACK_TO_LAST: f64 = 0.2;
const SLACK_TO_BEST: f64 = 1.0;
/// The share of the steps that change the plan and not the groups.
const REPLANNING_SHARE: f64 = 0.55;
/// How many of a climb's last points are kept.
const KEPT_POINTS: usize = 3;

impl PipelineSearch<'_> {
    /// Hill climbing that accepts a slightly worse step, to cross the plateaus that equal orders make. Gives the last
    /// few points that were the best so far.
    ///
    /// What gains for the loop alone may lose in its function, by other registers or by a wait for a load from before
    /// the loop. So a step off the plateau is taken only if its audit beats the best's.
    pub(super) fn improve(&self, start: AuditedPoint, steps: u64, random: &mut ChaCha8Rng) -> Vec<AuditedPoint> {
        let layout = self.layout(&start.point.candidate);
        let [whole, excerpt] =
            [layout.whole, &*layout.excerpt].map(|slotted| slotted.function.instructions.len() as u64);
        let steps_per_audit = whole / excerpt;
        let mut present = start.point.clone();
        let mut seen = FxHashSet::from_iter([present.candidate.clone()]);
        let mut bests = vec![start];
        // A form of the best with fewer lines, and most likely the same order.
        let mut shorter: Option<SearchPoint> = None;
        let mut done = 0;
        while done < steps && !self.progress.is_cancelled() {
            done += 1;
            self.progress.advance(1);
            let (candidate, plan) = self.neighbour(&present, random);
            if !seen.insert(candidate.clone()) {
                continue;
            }
            let best = bests.last().expect("there is the start");
            let least = shorter.as_ref().unwrap_or(&best.point).cost;
            // Where the best is slower in its function than alone, one between those two costs may beat it.
            let worth_audit = least + (best.cost - best.point.cost).max(0.0) - SLACK_TO_LAST;
            let on_plateau = (present.cost + SLACK_TO_LAST).min(least + SLACK_TO_BEST);
            let Some(next) = self.point(candidate, plan, present.grouping, on_plateau.max(worth_audit)) else {
                continue;
            };
            if next.cost >= worth_audit || (next.cost - present.cost).abs() <= SLACK_TO_LAST {
                if next.cost < least {
                    shorter = Some(next.clone());
                }
                if next.cost <= on_plateau {
                    present = next;
                }
                continue;
            }
            let charged = steps_per_audit.min(steps - done);
            done += charged;
            self.progress.advance(charged);
            if let Some(audited) = self.audit(next).filter(|audited| audited.cost < best.cost) {
                present = audited.point.clone();
                shorter = None;
                keep(&mut bests, audited);
            }
        }
        bests.extend(shorter.and_then(|shorter| self.audit(shorter)));
        bests
    }

    /// The groups of a plan that is about as good, those that ask for the order that came out, or a mutation.
    fn neighbour(&self, point: &SearchPoint, random: &mut ChaCha8Rng) -> (TuneCandidate, Option<OrderPlan>) {
        let (mut candidate, mut plan) = (point.candidate.clone(), point.plan.clone());
        let model = &self.layout(&candidate).model;
        let has_groups = candidate.pipelines.iter().any(|pipeline| !pipeline.groups().is_empty());
        if let Some(plan) = &mut plan
            && random.random_bool(REPLANNING_SHARE)
        {
            replan(model, plan, point.lacks_registers, random);
            candidate.pipelines = model.pipelines_for(plan, point.grouping);
        } else if has_groups && !point.looks_obeyed && random.random_ratio(1, 10) {
            // A point has been through allocation before, so it has such an order.
            candidate = self.restated_after_allocation(point).unwrap_or(candidate);
        } else if !has_groups || random.random_ratio(1, 30) {
            let classes = SchedGroupMask::all() - LEFT_OUT[random.random_range(0..LEFT_OUT.len())];
            candidate.pipelines = model.pipelines_like(self.start.predictor.target, &point.code, classes);
        } else {
            mutate(&mut candidate.pipelines, ANY_MUTATION, random);
        }
        (candidate, plan)
    }
}

/// Anneals a plan briefly, now and then with fewer or more registers.
fn replan(model: &PlanModel, plan: &mut OrderPlan, lacks_registers: bool, random: &mut ChaCha8Rng) {
    let mut moves = NEIGHBOUR_MOVES[random.random_range(0..NEIGHBOUR_MOVES.len())];
    let temperature = NEIGHBOUR_TEMPERATURES[random.random_range(0..NEIGHBOUR_TEMPERATURES.len())];
    let (peak, limits) = (model.peak(plan), plan.limits);
    let fewer = PlanLimits { registers: peak - 2, ..limits };
    let new_limits = match random.random_range(0..8) {
        _ if lacks_registers => {
            Some(PlanLimits { per_live_register: limits.per_live_register + DEARER_REGISTERS, ..fewer })
        }
        0 => Some(fewer),
        1 | 2 if peak >= limits.registers - 2 => Some(PlanLimits { registers: peak + 3, ..limits }),
        _ => None,
    };
    let mut planner = Planner::new(model, random);
    if let Some(new_limits) = new_limits {
        *plan = planner.limited(plan, new_limits);
        moves = moves.max(MOVES_FOR_NEW_LIMITS);
    }
    planner.anneal(plan, moves, [temperature; 2]);
}

pub(super) fn keep<Point>(points: &mut Vec<Point>, point: Point) {
    if points.len() == KEPT_POINTS {
        points.remove(0);
    }
    points.push(point);
}
