//! The work on one function: the stock choices, the search, and the choice of the best.

use std::ops::RangeInclusive;

use super::admission::{Evaluation, Requirements};
use super::candidate::TuneCandidate;
use super::evaluate::CandidateEvaluator;
use super::listing::DirectiveEdits;
use super::options::TuneOptions;
use super::predict::Predictor;
use super::recompile::IrRecompiler;
use super::result::{BestCandidate, FunctionTuning, Trial, TuneStop};
use super::search::{PipelineSearch, SearchPoint};
use super::slots::{STOCK_LAYOUT, SlotAnchor, SlottedFunction};
use super::source_caveats::source_caveats;
use super::survey;
use crate::compiler::{Scheduler, Stop};
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::PipelineSpec;
use crate::lab::hand_written::{BarrierRole, barrier_role, has_hand_written_code, hot_barriers};
use crate::lab::safety_record::SafetyRecord;
use crate::program::{Function, short_name};
use crate::progress::Progress;
use crate::reuse::Phase;

// The compiler's work, counted in pairs of group members: what a unit of budget pays for, and what one instruction
// costs in any compile.
const PAIRS_PER_BUDGET: u64 = 2000;
const PAIRS_PER_INSTRUCTION: u64 = 6;
/// How many of the search's best are taken to final code.
const FINALISTS: RangeInclusive<usize> = 2..=8;

/// A shorter pipeline is worth this many times the cycles.
const NEARLY_AS_FAST: f64 = 1.01;

pub struct FunctionTuner<'a> {
    pub predictor: Predictor<'a>,
    pub options: &'a TuneOptions,
    pub progress: &'a dyn Progress,
    pub recompiler: Option<&'a IrRecompiler<'a>>,
}

impl FunctionTuner<'_> {
    pub fn tune(&self, original: &Function, warnings: &mut Vec<Diagnostic>) -> Result<FunctionTuning> {
        let before = self.evaluate_as_written(original, warnings)?;
        let role = barrier_role(original, &before.code);
        let layouts = if self.progress.is_cancelled() { Vec::new() } else { self.layouts(original, role)? };
        let evaluator = CandidateEvaluator {
            predictor: self.predictor,
            original,
            original_code: &before.code,
            layouts: &layouts,
            recompiler: self.recompiler,
            requirements: Requirements::new(&before, self.options),
            predicted_safety: self.predicted_safety(original),
            progress: self.progress,
            predictions: 0.into(),
            compiles: 0.into(),
        };
        let is_over = layouts.is_empty() || self.progress.is_cancelled();
        let stock_pipelines = if is_over { Vec::new() } else { self.stock_pipelines() };
        let as_candidate =
            |pipeline: &PipelineSpec| TuneCandidate { layout: STOCK_LAYOUT, pipelines: vec![pipeline.clone()] };
        let mut candidates: Vec<TuneCandidate> = stock_pipelines.iter().map(as_candidate).collect();
        let stock_count = candidates.len();
        let mut trials = evaluator.trials(&candidates)?;

        let mut has_regions = !layouts.is_empty();
        if has_regions && self.options.budget > 0 && !self.progress.is_cancelled() {
            let search = PipelineSearch::new(&evaluator, self.options, warnings);
            has_regions = search.has_regions();
            if has_regions {
                let best_stock = fastest(&before, &trials).map(|(position, _)| &candidates[position]);
                let points = search.run(&self.scheduled(&evaluator, best_stock)?);
                candidates.extend(self.finalists(points, original));
                trials.extend(evaluator.trials(&candidates[stock_count..])?);
            }
        }

        refuse_if_all_failed(original, &trials[..stock_count], "stock choice")?;
        refuse_if_all_failed(original, &trials[stock_count..], "finalist")?;
        let best = shortest_of_the_fastest(&before, &trials, stock_count, &candidates).map(|(position, evaluation)| {
            let TuneCandidate { layout, pipelines } = &candidates[position];
            let layout = &layouts[*layout];
            let edits = layout.edits(pipelines);
            let caveats = self.recompiler.map(|recompiler| source_caveats(&recompiler.ir, &original.name, &edits));
            let source_caveats = caveats.unwrap_or_default();
            BestCandidate {
                is_for_ir_only: !source_caveats.is_empty() && has_hand_written_code(original),
                source_caveats,
                evaluation: evaluation.clone(),
                is_stock: position < stock_count,
                kept: layout.kept,
                slots: layout.slots.iter().cloned().zip(pipelines.iter().cloned()).collect(),
                function: layout.filled(pipelines),
                edits,
            }
        });
        let stop = if self.progress.is_cancelled() {
            TuneStop::Interrupted
        } else if has_regions {
            TuneStop::Budget
        } else {
            TuneStop::NothingToOrder
        };
        let predictions = evaluator.predictions.into_inner();
        let compiles = evaluator.compiles.into_inner();
        warnings.extend(fault_warning(&before));
        warnings.extend(failure_warnings(original, &trials));
        let finalists = trials.split_off(stock_count);
        let stock = stock_pipelines.into_iter().zip(trials).collect();
        Ok(FunctionTuning { before, stock, finalists, best, stop, predictions, compiles })
    }

    fn evaluate_as_written(&self, original: &Function, warnings: &mut Vec<Diagnostic>) -> Result<Evaluation> {
        let Some(recompiler) = self.recompiler else {
            let compiled = self.predictor.compile(original.clone())?;
            compiled.add_warnings_to(warnings);
            return Ok(Evaluation::predicted(self.predictor.target, &compiled));
        };
        recompiler.evaluate(original, &DirectiveEdits::default(), self.predictor, recompiler.has_hand_written_code())
    }

    /// It only steers the search. So where our allocator fails, the search goes without, and the trials still hold.
    fn predicted_safety(&self, original: &Function) -> Option<SafetyRecord> {
        if !has_hand_written_code(original) {
            return None;
        }
        Some(SafetyRecord::of(self.predictor.target, &self.predictor.compile(original.clone()).ok()?))
    }

    /// None, or else [`STOCK_LAYOUT`] and at least one more.
    fn layouts(&self, original: &Function, role: BarrierRole) -> Result<Vec<SlottedFunction>> {
        if let Some(recompiler) = self.recompiler {
            return survey::layouts(recompiler, original, role);
        }
        // A strategy file replaces the loop's directives, so it cannot keep a barrier.
        if role == BarrierRole::Unchecked && hot_barriers(original) > 0 {
            return Ok(Vec::new());
        }
        let installed = |anchor| SlottedFunction::as_installed(self.predictor.target, original.clone(), anchor);
        Ok(vec![installed(SlotAnchor::FirstMatrix)?, installed(SlotAnchor::BlockEnd)?])
    }

    fn stock_pipelines(&self) -> Vec<PipelineSpec> {
        let strategies = self.predictor.target.profile.iglp.strategies.iter();
        let mut pipelines = vec![PipelineSpec::default()];
        pipelines.extend(strategies.map(|strategy| PipelineSpec::Strategy(strategy.id())));
        pipelines
    }

    /// A candidate, or else the input, as the post-RA scheduler leaves it. Final code no longer shows its regions.
    fn scheduled(&self, evaluator: &CandidateEvaluator, candidate: Option<&TuneCandidate>) -> Result<Function> {
        let original = evaluator.original;
        if let Some(recompiler) = self.recompiler {
            let edits = candidate.map(|found| evaluator.layouts[found.layout].edits(&found.pipelines));
            return recompiler.function_at(original, &edits.unwrap_or_default(), Stop::After(Scheduler::PostRa));
        }
        let compiled = match candidate {
            Some(candidate) => evaluator.predict(candidate)?,
            None => self.predictor.compile(original.clone())?,
        };
        Ok(compiled.after(Phase::PostRa).clone())
    }

    /// As many of the search's best as the compiler's share of the budget pays for. `points` has the best first.
    fn finalists(&self, points: Vec<SearchPoint>, original: &Function) -> Vec<TuneCandidate> {
        if self.progress.is_cancelled() {
            return points.into_iter().take(1).map(|point| point.candidate).collect();
        }
        let mut work_left = u64::from(self.options.budget) * PAIRS_PER_BUDGET;
        let mut chosen = Vec::<SearchPoint>::new();
        for point in points {
            let work = point.candidate.pairs() + PAIRS_PER_INSTRUCTION * original.instructions.len() as u64;
            let is_afforded = chosen.len() < *FINALISTS.start() || chosen.len() < *FINALISTS.end() && work <= work_left;
            // A third with the same prediction most likely has the same order.
            let is_third_alike = chosen.iter().filter(|earlier| point.cost - earlier.cost < 1.0).count() > 1;
            if is_afforded && !is_third_alike && chosen.iter().all(|earlier| earlier.candidate != point.candidate) {
                work_left = work_left.saturating_sub(work);
                chosen.push(point);
            }
        }
        chosen.into_iter().map(|point| point.candidate).collect()
    }
}

/// The first of the fastest admitted trials, with its position, if it beats the input.
fn fastest<'a>(before: &Evaluation, trials: &'a [Trial]) -> Option<(usize, &'a Evaluation)> {
    let mut best = None;
    let mut fewest = before.estimate.cycles;
    for (position, trial) in trials.iter().enumerate() {
        if let Trial::Admitted(evaluation) = trial
            && evaluation.estimate.cycles < fewest
        {
            fewest = evaluation.estimate.cycles;
            best = Some((position, evaluation));
        }
    }
    best
}

/// Of the admitted trials that beat the input, lose to no stock choice and are nearly as fast as any,
/// the one with the fewest lines.
fn shortest_of_the_fastest<'a>(
    before: &Evaluation,
    trials: &'a [Trial],
    stock_count: usize,
    candidates: &[TuneCandidate],
) -> Option<(usize, &'a Evaluation)> {
    let (_, best) = fastest(before, trials)?;
    let stock = fastest(before, &trials[..stock_count]).map_or(before, |(_, stock)| stock);
    let most = stock.estimate.cycles.min(best.estimate.cycles * NEARLY_AS_FAST);
    let is_near = |cycles: f64| cycles <= most && cycles < before.estimate.cycles;
    let near = trials.iter().enumerate().filter_map(|(position, trial)| match trial {
        Trial::Admitted(evaluation) if is_near(evaluation.estimate.cycles) => Some((position, evaluation)),
        _ => None,
    });
    near.min_by(|(one, first), (other, second)| {
        let by_lines = candidates[*one].lines().cmp(&candidates[*other].lines());
        by_lines.then(first.estimate.cycles.total_cmp(&second.estimate.cycles))
    })
}

/// Otherwise the report would say that nothing better was found, where nothing was tried.
fn refuse_if_all_failed(original: &Function, trials: &[Trial], what: &str) -> Result<()> {
    match trials.first() {
        Some(Trial::Failed(error)) if trials.iter().all(|trial| trial.evaluation().is_none()) => {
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
        let Trial::Failed(error) = trial else { continue };
        match failures.iter_mut().find(|(known, _)| *known == error) {
            Some((_, count)) => *count += 1,
            None => failures.push((error, 1)),
        }
    }
    let name = short_name(&original.name);
    let warn = |(error, count): (&Diagnostic, usize)| {
        let message = format!("{count} of {} candidates for `{name}` did not compile: {error}", trials.len());
        Diagnostic::new(message).of_kind(error.kind()).help("the result is the best of the rest").warning()
    };
    failures.into_iter().map(warn).collect()
}
