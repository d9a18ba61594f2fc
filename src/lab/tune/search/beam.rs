//! The rounds of the search, each of which improves fewer points for longer.

use rayon::prelude::*;

use super::{AuditedPoint, PipelineSearch, PlannedLayout, SearchPoint, rank};
use crate::sim;

/// For each unit of budget, in scales: the instructions that go through our phases.
const SIFTED_PER_BUDGET: f64 = 1.6;
/// The pairs of group members that take our phases as long as one instruction does.
const PAIRS_PER_SIFTED: u64 = 100;
/// The same for the instructions that the simulator issues.
const ISSUES_PER_SIFTED: u64 = 25;
/// How many of the starting points are predicted whole.
const AUDITED_STARTS: usize = 8;
/// How many of the best points each round improves.
const BEAM_WIDTHS: [usize; 3] = [4, 2, 1];
/// The share of the predictions that goes to shortening the best pipeline, with all that the rounds have not needed.
const SHORTENING_SHARE: f64 = 0.325;

impl PipelineSearch<'_> {
    /// The best that it finds, best first, and one with fewer lines that is nearly as fast.
    pub(super) fn search(&self) -> (Vec<AuditedPoint>, Option<AuditedPoint>) {
        let mut starts = self.starting_points();
        self.keep_variety(&mut starts, |point| point);
        starts.truncate(AUDITED_STARTS);
        let mut beam = self.audited(starts);
        let mut left_behind = Vec::new();
        let work = f64::from(self.options.budget) * SIFTED_PER_BUDGET * self.scale() as f64;
        let mut work_left = work;
        for (round, width) in (1..).zip(BEAM_WIDTHS) {
            if beam.first().is_some_and(|best| !best.is_unmet && self.start.fills_matrix_unit(best.cost)) {
                break;
            }
            self.keep_variety(&mut beam, |audited| &audited.point);
            left_behind.extend(beam.split_off(width.min(beam.len())));
            // Each round gets the same share, so a narrower beam goes deeper.
            let share = work * (1.0 - SHORTENING_SHARE) / (BEAM_WIDTHS.len() * width) as f64;
            work_left -= share * width as f64;
            let steps: Vec<u64> = beam.iter().map(|audited| self.steps(&audited.point, share)).collect();
            self.progress.begin("refining", Some(steps.iter().sum()));
            let climb = |(task, (start, steps)): (usize, (AuditedPoint, u64))| {
                self.ranked(self.improve(start, steps, &mut self.random(round, task)))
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
        if !self.is_for_readers() {
            return (beam, None);
        }
        let shorter = self.shorter_form(&beam, work_left, &mut self.random(BEAM_WIDTHS.len() as u64 + 1, 0));
        (beam, shorter)
    }

    /// Moves the best point of each of two kinds up behind the first. One with a surplus has the faster plan, but takes
    /// more climbing to come true. One that is not planned for a revert does not depend on our allocation of the
    /// written order.
    fn keep_variety<Ranked>(&self, ranked: &mut [Ranked], point: impl Fn(&Ranked) -> &SearchPoint) {
        let kinds: [fn(&PlannedLayout) -> bool; 2] = [|it| it.model.has_surplus(), |it| !it.is_after_revert];
        for is_of_kind in kinds {
            let best = ranked.iter().position(|ranked| is_of_kind(self.layout(&point(ranked).candidate)));
            if let Some(position @ 2..) = best {
                ranked[1..=position].rotate_right(1);
            }
        }
    }

    /// How many of a point's neighbours so much work pays for.
    pub(super) fn steps(&self, point: &SearchPoint, work: f64) -> u64 {
        let instructions = self.layout(&point.candidate).excerpt.function.instructions.len() as u64;
        let issues = sim::rough_work(self.start.predictor.target, &point.code, self.start.evaluation.estimate.waves);
        work as u64 / (instructions + point.candidate.pairs() / PAIRS_PER_SIFTED + issues / ISSUES_PER_SIFTED)
    }
}
