//! Which of the search's candidates the compiler gets, in the light of what it has made of the earlier ones.
//!
//! Where it bears the prediction out, one or two are enough. Where its allocator differs from ours, the candidates that
//! are alike tend to fail alike, so others go first.

use super::{AuditedPoint, PipelineSearch};
use crate::iglp::SchedGroupMask;
use crate::lab::tune::choice::MODEL_ERROR;
use crate::lab::tune::proposal::{Proposal, ProposalKind};
use crate::lab::tune::result::Trial;
use crate::lab::tune::slots::SlotLayout;

const MOST_FINALISTS: usize = 8;
/// The plain compiles that the finalists may take as long as: with any budget, and for each unit of it.
const LEAST_COMPILES: f64 = 4.0;
const COMPILES_PER_BUDGET: f64 = 0.04;
/// The pairs of group members that take the compiler as long as one instruction does.
const PAIRS_PER_INSTRUCTION: f64 = 6.0;
/// A further compile has to promise this share of the cycles.
const LEAST_PROMISE: f64 = 0.003;
/// How many times its predicted cycles a finalist counts for if it is ruled out.
const RULED_OUT: f64 = 1.1;
/// A finalist that is still faster than this share of its predicted cost had a penalty, and tells no more of others.
const LEAST_SHARE: f64 = 0.8;

/// A candidate's layout, and the classes that its groups name. Those are absent after a revert, where all candidates
/// have one allocation.
type Kind = (usize, Option<SchedGroupMask>);

pub struct Finalists<'a> {
    search: &'a PipelineSearch<'a>,
    /// Those that are compiled whatever they promise.
    first_round: Vec<AuditedPoint>,
    /// Their costs are corrected after each round.
    waiting: Vec<AuditedPoint>,
    /// With their predicted costs.
    last_round: Vec<(Kind, f64)>,
    room: usize,
    compiles_left: f64,
}

impl<'a> Finalists<'a> {
    /// `points` are best first, and `shorter` is nearly as fast.
    pub(super) fn new(
        search: &'a PipelineSearch<'a>,
        mut points: Vec<AuditedPoint>,
        shorter: Option<AuditedPoint>,
        room: Option<usize>,
    ) -> Self {
        // The compiler will most likely not obey these either, and then they cannot win.
        if search.options.most_trials.is_none() {
            points.sort_by_key(|audited| (audited.looks_unsafe, audited.is_unmet));
        }
        // A fault may be our allocator's alone, so the compiler gets to see one such candidate, if that is the fastest.
        let fastest =
            (0..points.len()).min_by(|&one, &other| points[one].point.cost.total_cmp(&points[other].point.cost));
        let suspect = fastest.filter(|&at| at > 0 && points[at].looks_unsafe).map(|at| points.remove(at));
        // If the shorter form is as fast as predicted it wins, and the best needs no compile.
        if let Some(shorter) = shorter {
            points.retain(|other| other.point.candidate != shorter.point.candidate);
            points.insert(0, shorter);
        }
        let waiting = points.split_off(points.len().min(1));
        points.extend(suspect);
        let room = room.unwrap_or(MOST_FINALISTS);
        Self {
            search,
            first_round: points,
            waiting,
            last_round: Vec::new(),
            room: if search.progress.is_cancelled() { room.min(1) } else { room },
            compiles_left: LEAST_COMPILES + COMPILES_PER_BUDGET * f64::from(search.options.budget),
        }
    }

    pub fn first_round(&mut self) -> Vec<Proposal> {
        let mut round = Vec::new();
        for audited in std::mem::take(&mut self.first_round) {
            if self.room > 0 && (round.is_empty() || self.compiles(&audited) <= self.compiles_left) {
                round.push(self.take(audited, SchedGroupMask::empty()));
            }
        }
        round
    }

    /// Takes the trials of the last round, and the cycles that a version with some slots has to beat. Empty if no
    /// other is worth its compile.
    pub fn next_round(&mut self, last: &[Trial], to_beat: impl Fn(&SlotLayout) -> f64) -> Vec<Proposal> {
        self.correct_costs(last);
        if self.room == 0 || self.search.progress.is_cancelled() {
            return Vec::new();
        }
        self.waiting.sort_by(|one, other| one.cost.total_cmp(&other.cost));
        // To give up a clear gain would waste the whole search, so that is compiled whatever it takes.
        let is_worth_it = |audited: &AuditedPoint| {
            let least = if self.compiles(audited) <= self.compiles_left { LEAST_PROMISE } else { MODEL_ERROR };
            audited.cost < to_beat(&self.search.layout(&audited.point.candidate).whole.layout) * (1.0 - least)
        };
        let next = self.waiting.iter().position(is_worth_it).map(|position| self.waiting.remove(position));
        // The compiler has fallen short of a prediction, most likely by moves that our allocator does without.
        let moves = SchedGroupMask::VALU | SchedGroupMask::SALU;
        next.map(|audited| self.take(audited, moves)).into_iter().collect()
    }

    fn correct_costs(&mut self, last: &[Trial]) {
        assert_eq!(last.len(), self.last_round.len(), "each finalist has a trial");
        for (nth, (trial, (kind, predicted))) in last.iter().zip(self.last_round.drain(..)).enumerate() {
            // A prediction that is too slow, as for another release, is most likely so for all.
            if let Some(evaluation) = trial.verdict.evaluation().filter(|_| nth == 0) {
                let share = (evaluation.estimate.cycles / predicted).clamp(LEAST_SHARE, 1.0);
                self.waiting.iter_mut().for_each(|other| other.cost *= share);
            }
            // Half of a shortfall is taken to be the candidate's own. So is all beyond `RULED_OUT`, as from spills.
            let shortfall = trial.admitted_cycles().map_or(RULED_OUT, |cycles| cycles / predicted);
            let error = shortfall.clamp(1.0, RULED_OUT).sqrt();
            self.waiting
                .iter_mut()
                .filter(|other| kind_of(self.search, other) == kind)
                .for_each(|other| other.cost *= error);
        }
    }

    /// Only the groups for the `kept` classes keep their spare places.
    fn take(&mut self, audited: AuditedPoint, kept: SchedGroupMask) -> Proposal {
        self.room -= 1;
        self.compiles_left -= self.compiles(&audited);
        self.last_round.push((kind_of(self.search, &audited), audited.cost));
        let candidate = &audited.point.candidate;
        self.search.layout(candidate).whole.proposal(ProposalKind::Search, self.search.final_pipelines(candidate, kept))
    }

    /// As how many plain compiles its own counts.
    fn compiles(&self, audited: &AuditedPoint) -> f64 {
        1.0 + audited.point.candidate.pairs() as f64 / PAIRS_PER_INSTRUCTION / self.search.scale() as f64
    }
}

fn kind_of(search: &PipelineSearch, audited: &AuditedPoint) -> Kind {
    let candidate = &audited.point.candidate;
    (candidate.layout, (!search.layout(candidate).is_after_revert).then(|| candidate.classes()))
}
