//! Which of the trials wins.

use super::admission::{Evaluation, Objection};
use super::options::TuneOptions;
use super::proposal::ProposalKind;
use super::result::{Trial, Verdict};
use super::trials::TrialRunner;
use crate::diagnostic::Result;

/// The simulator's mean error against thread traces, as a share of the cycles.
pub const MODEL_ERROR: f64 = 0.05;
/// A shorter pipeline is worth this many times the cycles.
pub const NEARLY_AS_FAST: f64 = 1.01;

pub struct Winner {
    /// Among the trials.
    pub position: usize,
    /// What `explain` would say against it.
    pub unmet: Option<String>,
}

/// Absent if no trial beats the input.
///
/// A pipeline of the search that the compiler does not obey is fast by luck, and is ruled out. A stock choice is the
/// user's to have in any case, so it still wins where nothing else is as fast.
pub fn winner(
    runner: &TrialRunner,
    options: &TuneOptions,
    keeps_phases: bool,
    trials: &mut [Trial],
) -> Result<Option<Winner>> {
    let before = runner.requirements.before.estimate.cycles;
    let is_gain = |cycles: f64| cycles < before && cycles <= before * (1.0 - options.least_gain);
    let mut unmet_stock = Vec::<Winner>::new();
    loop {
        if keeps_phases {
            keep_phases(runner.requirements.before, trials);
        }
        let is_eligible = |position: usize, cycles: f64| {
            is_gain(cycles) && unmet_stock.iter().all(|other| other.position != position)
        };
        let Some(position) = shortest_of_the_fastest(trials, is_eligible) else {
            unmet_stock.retain(|stock| trials[stock.position].admitted_cycles().is_some());
            let cycles = |stock: &Winner| trials[stock.position].admitted_cycles().expect("it is admitted");
            return Ok(unmet_stock.into_iter().min_by(|one, other| cycles(one).total_cmp(&cycles(other))));
        };
        if trials[position].verdict.evaluation().is_some_and(|evaluation| evaluation.is_provisional) {
            runner.complete(&mut trials[position])?;
            continue;
        }
        if options.most_trials.is_some() || runner.progress.is_cancelled() {
            return Ok(Some(Winner { position, unmet: None }));
        }
        match runner.unmet_request(&trials[position].proposal)? {
            None => return Ok(Some(Winner { position, unmet: None })),
            Some(unmet) if trials[position].proposal.kind == ProposalKind::Stock => {
                unmet_stock.push(Winner { position, unmet: Some(unmet) });
            }
            Some(unmet) => trials[position].rule_out(Objection::Unmet(unmet)),
        }
    }
}

/// Of the eligible trials that lose to no stock choice and are nearly as fast as any, the one with the fewest lines.
fn shortest_of_the_fastest(trials: &[Trial], is_eligible: impl Fn(usize, f64) -> bool) -> Option<usize> {
    let admitted =
        || trials.iter().enumerate().filter_map(|(position, trial)| Some((position, trial.admitted_cycles()?)));
    let limit = |(position, cycles): (usize, f64)| match trials[position].proposal.kind {
        ProposalKind::Stock => cycles,
        ProposalKind::Attributes | ProposalKind::Search => cycles * NEARLY_AS_FAST,
    };
    let most = admitted().map(limit).fold(f64::INFINITY, f64::min);
    let near = admitted().filter(|&(position, cycles)| cycles <= most && is_eligible(position, cycles));
    let lines = |position: usize| trials[position].proposal.lines();
    near.min_by(|one, other| lines(one.0).cmp(&lines(other.0)).then(one.1.total_cmp(&other.1))).map(|found| found.0)
}

/// What a further finalist has to beat for its compile to matter. One that `has_phases` to keep wins over those that
/// give them up, unless they gain more than the model can be wrong by.
pub fn cycles_to_beat(before: &Evaluation, trials: &[Trial], has_phases: bool) -> f64 {
    // A search whose finalists all fail is an error, so any other is worth a try.
    let mut finalists = trials.iter().filter(|trial| trial.proposal.kind == ProposalKind::Search);
    if finalists.all(|trial| trial.verdict.evaluation().is_none()) {
        return f64::INFINITY;
    }
    let counted = |trial: &Trial| {
        let handicap = if has_phases && trial.proposal.layout.drops_barriers { MODEL_ERROR } else { 0.0 };
        Some(trial.admitted_cycles()? / (1.0 - handicap))
    };
    trials.iter().filter_map(counted).fold(before.estimate.cycles, f64::min)
}

/// Rules out each trial that deletes a barrier between the loop's phases, unless it gains more than the model can be
/// wrong by over all that keep them.
pub fn keep_phases(before: &Evaluation, trials: &mut [Trial]) {
    let keeping = trials.iter().filter(|trial| !trial.proposal.layout.drops_barriers);
    let fewest = keeping.filter_map(Trial::admitted_cycles).fold(before.estimate.cycles, f64::min);
    for trial in trials.iter_mut().filter(|trial| trial.proposal.layout.drops_barriers) {
        if trial.admitted_cycles().is_some_and(|cycles| cycles > (1.0 - MODEL_ERROR) * fewest) {
            trial.rule_out(Objection::LostPhases);
        }
    }
}

impl Trial {
    pub(super) fn admitted_cycles(&self) -> Option<f64> {
        match &self.verdict {
            Verdict::Admitted(evaluation) => Some(evaluation.estimate.cycles),
            Verdict::RuledOut(..) | Verdict::Failed(_) => None,
        }
    }

    pub fn was_skipped(&self) -> bool {
        matches!(self.verdict, Verdict::RuledOut(_, Objection::PredictedSlower))
    }

    fn rule_out(&mut self, objection: Objection) {
        let evaluation = self.verdict.evaluation().expect("only what has compiled is ruled out").clone();
        self.verdict = Verdict::RuledOut(evaluation, objection);
    }
}
