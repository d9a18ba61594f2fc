//! The work on one loop: the attributes, the stock choices, the search, and the choice of the best.

use super::admission::{Evaluation, Requirements};
use super::attributes::{AttributeSearch, AttributeSetting, ChosenAttributes, fastest_scheduler};
use super::choice::{self, Winner};
use super::listing::DirectiveEdits;
use super::options::{TuneForm, TuneOptions};
use super::predict::Predictor;
use super::proposal::{Proposal, ProposalKind};
use super::recompile::IrRecompiler;
use super::result::{BestCandidate, LoopTuning, Trial, TuneStop, Verdict};
use super::runs::OtherRuns;
use super::search::{Finalists, PipelineSearch, SearchCounts, SearchStart};
use super::slots::{SlotAnchor, SlotLayout, SlottedFunction};
use super::source::{shared_barrier, source_caveats};
use super::stock::StockTrials;
use super::survey::{self, Survey};
use super::trials::TrialRunner;
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::SchedGroupMask;
use crate::lab::hand_written::{BarrierRole, barrier_role, has_hand_written_code, hot_barriers};
use crate::program::{Function, short_name};
use crate::progress::Progress;
use crate::sim;

pub struct LoopTuner<'a> {
    pub predictor: Predictor<'a>,
    pub options: &'a TuneOptions,
    pub progress: &'a dyn Progress,
    pub recompiler: Option<&'a IrRecompiler<'a>>,
    /// From [`IrRecompiler::isolation`].
    pub isolation: &'a DirectiveEdits,
    /// As it reaches the scheduler, with this loop as its hot one.
    pub original: &'a Function,
    /// The function as written, once for each of its loops that matter.
    pub loops: &'a [Function],
    /// Of this loop among those.
    pub position: usize,
}

impl LoopTuner<'_> {
    pub fn tune(&self, warnings: &mut Vec<Diagnostic>) -> Result<LoopTuning> {
        let (target, original) = (self.predictor.target, self.original);
        let mut before = self.evaluate_as_written(warnings)?;
        let other_runs = OtherRuns::new(target, &before, self.loops, self.position);
        // No order and no attribute takes any work from that unit.
        if before.estimate.matrix_use.is_some_and(|share| share > 1.0 - self.options.least_gain) {
            warnings.extend(fault_warning(&before).filter(|_| self.position == 0));
            let (trials, counts, stop) = (Vec::new(), SearchCounts::default(), TuneStop::NearBound);
            return Ok(LoopTuning { before, trials, best: None, stop, counts, compiles: 0, patched_cycles: None });
        }
        other_runs.measure(target, &mut before);
        let role = barrier_role(original, &before.code);
        let keeps_phases = role == BarrierRole::Phases || sim::is_ping_pong(target, &before.code);
        let runner = TrialRunner {
            predictor: self.predictor,
            recompiler: self.recompiler,
            isolation: self.isolation,
            requirements: Requirements::new(&before, self.options),
            other_runs: &other_runs,
            progress: self.progress,
        };

        let mut trials = Vec::new();
        // Attributes are the whole function's, so they are chosen with its hottest loop.
        let attribute_search = (self.options.also_attributes && self.position == 0).then_some(AttributeSearch {
            runner: &runner,
            options: self.options,
            original,
        });
        let chosen = match &attribute_search {
            Some(search) => search.run(&mut trials)?,
            None => ChosenAttributes::none(before.clone()),
        };
        let attributes = &chosen.settings;

        let mut counts = SearchCounts::default();
        let mut has_regions = false;
        let mut winner = None;
        if let Some(survey) = self.survey(role, attributes)? {
            if !self.progress.is_cancelled() {
                let stock = StockTrials { runner: &runner, options: self.options, survey: &survey, original };
                trials.extend(stock.run(attributes, fastest_scheduler(&trials))?);
            }
            has_regions = true;
            if self.options.budget > 0 && !self.progress.is_cancelled() {
                let start = SearchStart {
                    predictor: self.predictor,
                    // The first layout stands in for the input, whose MIR with these attributes would take a compile.
                    function: &if attributes.is_empty() { original.clone() } else { survey.layouts[0].filled(&[]) },
                    evaluation: &chosen.evaluation,
                    requirements: runner.requirements.with(attributes),
                };
                let search = PipelineSearch::new(&start, &survey.layouts, self.options, self.progress, warnings);
                has_regions = search.has_regions();
                let room = self.options.most_trials.map(|most| (most as usize).saturating_sub(trials.len()).max(1));
                winner = self.try_finalists(&runner, search.finalists(room), attributes, keeps_phases, &mut trials)?;
                counts = search.counts();
            }
        }
        refuse_if_all_failed(original, &trials, ProposalKind::Stock, "stock choice")?;
        refuse_if_all_failed(original, &trials, ProposalKind::Search, "finalist")?;

        if winner.is_none() {
            winner = choice::winner(&runner, self.options, keeps_phases, &mut trials)?;
        }
        if let Some(plainer) = winner.as_ref().and_then(|winner| chosen.without_tied(&trials[winner.position].proposal))
            && self.may_add_a_trial(&trials)
        {
            trials.extend(runner.trials(vec![plainer])?);
            winner = choice::winner(&runner, self.options, keeps_phases, &mut trials)?;
        }

        let best = winner.map(|Winner { position, unmet }| {
            let Trial { proposal, verdict } = &trials[position];
            self.best_candidate(proposal, verdict.evaluation().expect("the winner has compiled"), unmet)
        });
        let stop = if self.progress.is_cancelled() {
            TuneStop::Interrupted
        } else if has_regions {
            TuneStop::Budget
        } else {
            TuneStop::NothingToOrder
        };
        if self.position == 0 {
            warnings.extend(fault_warning(&before));
        }
        warnings.extend(failure_warnings(original, &trials));
        let compiles = trials.iter().filter(|trial| self.recompiler.is_some() && !trial.was_skipped()).count() as u64;
        Ok(LoopTuning { before, trials, best, stop, counts, compiles, patched_cycles: None })
    }

    /// Round by round, for as long as one promises to beat the winner so far. Gives the last winner.
    fn try_finalists(
        &self,
        runner: &TrialRunner,
        mut finalists: Finalists,
        attributes: &[AttributeSetting],
        keeps_phases: bool,
        trials: &mut Vec<Trial>,
    ) -> Result<Option<Winner>> {
        let mut winner = None;
        let mut round = finalists.first_round();
        while !round.is_empty() {
            round.iter_mut().for_each(|proposal| proposal.attributes = attributes.to_vec());
            let earlier = trials.len();
            trials.extend(runner.trials(round)?);
            // This rules out those that fail the last checks.
            winner = choice::winner(runner, self.options, keeps_phases, trials)?;
            let before = runner.requirements.before;
            // The first finalist is the shortest, and keeps its place against one that is hardly faster.
            let is_searched = |winner: &Winner| trials[winner.position].proposal.kind == ProposalKind::Search;
            let margin = if winner.as_ref().is_some_and(is_searched) { choice::NEARLY_AS_FAST } else { 1.0 };
            let to_beat = |layout: &SlotLayout| {
                choice::cycles_to_beat(before, trials, keeps_phases && !layout.drops_barriers) / margin
            };
            round = finalists.next_round(&trials[earlier..], to_beat);
        }
        Ok(winner)
    }

    fn may_add_a_trial(&self, trials: &[Trial]) -> bool {
        !self.progress.is_cancelled() && self.options.most_trials.is_none_or(|most| trials.len() < most as usize)
    }

    fn evaluate_as_written(&self, warnings: &mut Vec<Diagnostic>) -> Result<Evaluation> {
        let Some(recompiler) = self.recompiler else {
            let compiled = self.predictor.compile(self.original.clone())?;
            compiled.add_warnings_to(warnings);
            return Ok(Evaluation::predicted(self.predictor.target, &compiled));
        };
        let with_accesses = recompiler.has_hand_written_code();
        recompiler.evaluate(self.original, &DirectiveEdits::default(), self.predictor, with_accesses)
    }

    /// Absent where no directive can reach the loop.
    fn survey(&self, role: BarrierRole, attributes: &[AttributeSetting]) -> Result<Option<Survey>> {
        if self.progress.is_cancelled() || !self.has_work_to_order() {
            return Ok(None);
        }
        if let Some(recompiler) = self.recompiler {
            let base = Proposal::of_attributes(attributes.to_vec()).edits(&self.original.name).and(self.isolation);
            return survey::survey(recompiler, self.original, &base, role, self.options);
        }
        // A strategy file replaces the loop's directives, so it cannot keep a barrier.
        if role == BarrierRole::Unchecked && hot_barriers(self.original) > 0 {
            return Ok(None);
        }
        let installed = |anchor| SlottedFunction::as_installed(self.predictor.target, self.original.clone(), anchor);
        let stock = installed(SlotAnchor::FirstMatrix)?;
        let layouts = vec![installed(SlotAnchor::BlockEnd)?];
        Ok(Some(Survey { stock: stock.layout.clone(), stock_function: Some(stock), layouts }))
    }

    /// Libraries bring along kernels of an instruction or two, on which no compile is worth spending.
    fn has_work_to_order(&self) -> bool {
        let (target, function) = (self.predictor.target, self.original);
        let code = function.hot_blocks().into_iter().flat_map(|block| function.members(block));
        code.filter(|&id| !SchedGroupMask::taking(target, function, &function[id]).is_empty()).count() > 1
    }

    fn best_candidate(&self, proposal: &Proposal, evaluation: &Evaluation, unmet: Option<String>) -> BestCandidate {
        let has_tied_copies = self.options.form != TuneForm::Ir;
        let caveats = self
            .recompiler
            .map(|recompiler| source_caveats(recompiler.ir, &self.original.name, proposal, has_tied_copies));
        let source_caveats = caveats.unwrap_or_default();
        let may_break_other_code = self.recompiler.is_some_and(|recompiler| {
            let removed = proposal.layout.removed.iter().copied().collect();
            recompiler.may_need_barriers() && shared_barrier(recompiler.ir, &removed).is_some()
        });
        BestCandidate {
            proposal: proposal.clone(),
            evaluation: evaluation.clone(),
            unmet,
            keeps_a_barrier: proposal.layout.leaves_a_barrier(hot_barriers(self.original) > 0),
            is_for_ir_only: !source_caveats.is_empty() && has_hand_written_code(self.original) || may_break_other_code,
            source_caveats,
        }
    }
}

/// Otherwise the report would say that nothing better was found, where nothing was tried.
fn refuse_if_all_failed(original: &Function, trials: &[Trial], kind: ProposalKind, what: &str) -> Result<()> {
    let tried = trials.iter().filter(|trial| trial.proposal.kind == kind && !trial.was_skipped());
    let verdicts = || tried.clone().map(|trial| &trial.verdict);
    match verdicts().next() {
        Some(Verdict::Failed(error)) if verdicts().all(|verdict| verdict.evaluation().is_none()) => {
            let message = format!("no {what} for `{}` compiles: {error}", short_name(&original.name));
            Err(Diagnostic::new(message).of_kind(error.kind()))
        }
        _ => Ok(()),
    }
}

fn fault_warning(before: &Evaluation) -> Option<Diagnostic> {
    let name = &before.code.name;
    let fault = before.safety.faults_of(name).first()?;
    let message = format!("`{}` is unsafe as written: {fault}", short_name(name));
    Some(Diagnostic::new(message).help("`tune` adds no fault, but need not remove one; see `run --verify`").warning())
}

/// One for each different failure, in the compiler's own words.
fn failure_warnings(original: &Function, trials: &[Trial]) -> Vec<Diagnostic> {
    let mut failures = Vec::<(&Diagnostic, usize)>::new();
    for trial in trials {
        let Verdict::Failed(error) = &trial.verdict else { continue };
        match failures.iter_mut().find(|(known, _)| *known == error) {
            Some((_, count)) => *count += 1,
            None => failures.push((error, 1)),
        }
    }
    let name = short_name(&original.name);
    let tried = trials.iter().filter(|trial| !trial.was_skipped()).count();
    let warn = |(error, count): (&Diagnostic, usize)| {
        let message = format!("{count} of {tried} candidates for `{name}` did not compile: {error}");
        Diagnostic::new(message).of_kind(error.kind()).help("the result is the best of the rest").warning()
    };
    failures.into_iter().map(warn).collect()
}
