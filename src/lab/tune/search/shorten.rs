//! The search for a pipeline with fewer lines that is nearly as fast as the best.

use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashSet;

use super::candidate::TuneCandidate;
use super::climb::keep;
use super::mutate::{SHORTENING, mutate};
use super::starts::LEFT_OUT;
use super::{AuditedPoint, NEARLY_AS_CHEAP, PipelineSearch, SearchPoint};

const DRAWS_PER_MUTATION: usize = 20;
/// In one step.
const MOST_MUTATIONS: usize = 8;
/// After so many steps in a row that fail, few lines are left to save.
const MOST_FAILURES: u32 = 60;

impl PipelineSearch<'_> {
    /// `points` are best first. Absent if none with fewer lines is found.
    pub(super) fn shorter_form(
        &self,
        points: &[AuditedPoint],
        work: f64,
        random: &mut ChaCha8Rng,
    ) -> Option<AuditedPoint> {
        let best = points.first()?;
        let most = best.cost * NEARLY_AS_CHEAP;
        let is_near = |other: &AuditedPoint| other.cost <= most && !other.is_unmet && !other.looks_unsafe;
        let start = points.iter().filter(|near| is_near(near)).min_by_key(|near| near.point.candidate.lines())?;
        let steps = self.steps(&start.point, work);
        self.progress.begin("shortening", Some(steps));
        let shorter = self.shorten(&start.point, start.point.cost + most - start.cost, steps, random);
        let near = self.audited(shorter).into_iter().filter(is_near);
        let shortest = near.min_by_key(|short| short.point.candidate.lines());
        shortest.filter(|short| short.point.candidate.lines() < best.point.candidate.lines())
    }

    /// The last few of ever shorter pipelines that cost no more than `most`.
    fn shorten(&self, start: &SearchPoint, most: f64, steps: u64, random: &mut ChaCha8Rng) -> Vec<SearchPoint> {
        let mut shortest = vec![start.clone()];
        let mut seen = FxHashSet::default();
        let mut with_fewer_classes = self.with_fewer_classes(start);
        let mut mutations = 1;
        let mut failures = 0;
        for _ in 0..steps {
            if failures == MOST_FAILURES || self.progress.is_cancelled() {
                break;
            }
            failures += 1;
            self.progress.advance(1);
            let present = &shortest.last().expect("there is the start").candidate;
            with_fewer_classes.retain(|other| other.lines() < present.lines());
            let candidate = with_fewer_classes.pop().unwrap_or_else(|| with_fewer_lines(present, mutations, random));
            if candidate == *present || !seen.insert(candidate.clone()) {
                continue;
            }
            // Where the loop has cycles to spare most mutations hold, and one prediction can vouch for several.
            match self.point(candidate, None, start.grouping, most) {
                Some(found) => {
                    keep(&mut shortest, found);
                    failures = 0;
                    mutations = (mutations + 1).min(MOST_MUTATIONS);
                }
                None => mutations = mutations.div_ceil(2),
            }
        }
        shortest
    }

    /// The groups that ask for a point's order and leave more to the scheduler; the last leaves most.
    fn with_fewer_classes(&self, point: &SearchPoint) -> Vec<TuneCandidate> {
        let (model, target) = (&self.layout(&point.candidate).model, self.start.predictor.target);
        let without = |left_out| {
            let pipelines = model.pipelines_like(target, &point.code, point.candidate.classes() - left_out);
            TuneCandidate { pipelines, ..point.candidate }
        };
        LEFT_OUT.into_iter().map(without).collect()
    }
}

/// After up to so many mutations that each save a line. Counting lines costs little beside a prediction.
fn with_fewer_lines(candidate: &TuneCandidate, mutations: usize, random: &mut ChaCha8Rng) -> TuneCandidate {
    let mut shortest = candidate.clone();
    for _ in 0..mutations {
        let lines = shortest.lines();
        let shorter = (0..DRAWS_PER_MUTATION).find_map(|_| {
            let mut changed = shortest.clone();
            mutate(&mut changed.pipelines, SHORTENING, random);
            (changed.lines() < lines).then_some(changed)
        });
        shortest = shorter.unwrap_or(shortest);
    }
    shortest
}
