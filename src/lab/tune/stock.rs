//! The trials of the stock choices: no groups, and each `iglp_opt`.

use super::admission::{Evaluation, Objection};
use super::attributes::AttributeSetting;
use super::options::TuneOptions;
use super::proposal::{Proposal, ProposalKind};
use super::result::{Trial, Verdict};
use super::survey::Survey;
use super::trials::TrialRunner;
use crate::dag::{self, Region};
use crate::diagnostic::Result;
use crate::iglp::{PipelineSpec, SchedGroupMask};
use crate::program::Function;

/// The classes that LLVM's strategies have a group for each instruction of.
const GROUPED: SchedGroupMask =
    SchedGroupMask::MFMA.union(SchedGroupMask::DS).union(SchedGroupMask::VMEM).union(SchedGroupMask::TRANS);
/// With more of those in a region, a strategy may take the compiler minutes, and is predicted first.
const MOST_GROUPED: usize = 200;
/// How many times the cycles of a compiled version a prediction may have, and still be compiled. Our allocation is not
/// the compiler's.
const PREDICTION_MARGIN: f64 = 1.15;

pub struct StockTrials<'a> {
    pub runner: &'a TrialRunner<'a>,
    pub options: &'a TuneOptions,
    pub survey: &'a Survey,
    /// As it reaches the scheduler.
    pub original: &'a Function,
}

impl StockTrials<'_> {
    /// As an author would have them, and each `iglp_opt` under the attributes of `scheduler` too, with which it may gain
    /// far more than either does alone. Where compiles are scarce, only the first `iglp_opt` is tried, with the `chosen`
    /// attributes, and the search's own predictions stand in for the others.
    pub fn run(&self, chosen: &[AttributeSetting], scheduler: Option<&[AttributeSetting]>) -> Result<Vec<Trial>> {
        let strategies = || self.options.strategies(self.runner.predictor.target);
        if let Some(most) = self.options.most_trials {
            let settings = scheduler.into_iter().chain([chosen]).take(most as usize / 3);
            let proposals = settings.filter_map(|attributes| Some(self.proposal(attributes, strategies().next()?)));
            return self.runner.trials(proposals.collect());
        }
        let mut proposals = vec![self.proposal(&[], PipelineSpec::default())];
        for attributes in [&[][..]].into_iter().chain(scheduler) {
            proposals.extend(strategies().map(|pipeline| self.proposal(attributes, pipeline)));
        }
        if self.runner.recompiler.is_some() && self.has_large_region() {
            self.promising_only(proposals)
        } else {
            self.runner.trials(proposals)
        }
    }

    fn proposal(&self, attributes: &[AttributeSetting], pipeline: PipelineSpec) -> Proposal {
        match &self.survey.stock_function {
            Some(slotted) => slotted.proposal(ProposalKind::Stock, vec![pipeline]),
            None => Proposal {
                attributes: attributes.to_vec(),
                ..Proposal::new(ProposalKind::Stock, self.survey.stock.clone(), vec![pipeline])
            },
        }
    }

    fn has_large_region(&self) -> bool {
        let (target, function) = (self.runner.predictor.target, self.original);
        let is_large = |region: Region| {
            let classes = region.instructions(function).iter().map(|&id| SchedGroupMask::of_bundle(function, id));
            classes.filter(|class| class.intersects(GROUPED)).count() > MOST_GROUPED
        };
        function.hot_blocks().into_iter().flat_map(|block| dag::regions(target, function, block)).any(is_large)
    }

    /// Compiles from the best prediction on, and leaves out each strategy that is far behind a version that may win.
    fn promising_only(&self, proposals: Vec<Proposal>) -> Result<Vec<Trial>> {
        let predictions = self.predictions(&proposals)?;
        let mut ranked: Vec<_> = proposals.into_iter().zip(predictions).enumerate().collect();
        let cycles = |prediction: &Option<Evaluation>| prediction.as_ref().map_or(0.0, |found| found.estimate.cycles);
        ranked.sort_by(|(_, (_, one)), (_, (_, other))| cycles(one).total_cmp(&cycles(other)));

        let mut fewest = self.runner.requirements.before.estimate.cycles;
        let mut trials = Vec::new();
        for (position, (proposal, prediction)) in ranked {
            let trial = match prediction {
                Some(predicted) if predicted.estimate.cycles > PREDICTION_MARGIN * fewest => {
                    Trial { proposal, verdict: Verdict::RuledOut(predicted, Objection::PredictedSlower) }
                }
                _ if self.runner.progress.is_cancelled() => break,
                _ => self.runner.trials(vec![proposal])?.remove(0),
            };
            fewest = trial.admitted_cycles().map_or(fewest, |cycles| cycles.min(fewest));
            trials.push((position, trial));
        }
        trials.sort_by_key(|&(position, _)| position);
        Ok(trials.into_iter().map(|(_, trial)| trial).collect())
    }

    /// Absent for no groups, which compiles quickly, and where our allocator runs short of registers, as the compiler's
    /// may not.
    fn predictions(&self, proposals: &[Proposal]) -> Result<Vec<Option<Evaluation>>> {
        let (predictor, recompiler) = (self.runner.predictor, self.runner.recompiler.expect("there is a compiler"));
        let before = self.runner.requirements.before;
        let mut predictions = Vec::new();
        for alike in proposals.chunk_by(|one, other| one.attributes == other.attributes) {
            let base = self.runner.edits(&Proposal::of_attributes(alike[0].attributes.clone()));
            let slotted = recompiler.slotted(self.original, &base, self.survey.stock.clone())?;
            for Proposal { pipelines, .. } in alike {
                let has_strategy = pipelines.iter().any(|pipeline| !pipeline.is_empty());
                let compiled = has_strategy.then(|| predictor.compile(slotted.filled(pipelines)).ok()).flatten();
                let fitting = compiled.filter(|compiled| {
                    compiled.spills.bytes <= before.spills.bytes && compiled.occupancy >= before.occupancy
                });
                predictions.push(fitting.map(|compiled| Evaluation::predicted(predictor.target, &compiled)));
            }
        }
        Ok(predictions)
    }
}
