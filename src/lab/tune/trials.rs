//! What a proposal comes to as final code: the user's compiler's or, without one, ours.

use rayon::prelude::*;

use super::admission::{Evaluation, Requirements};
use super::predict::Predictor;
use super::proposal::{Proposal, ProposalKind};
use super::recompile::IrRecompiler;
use super::result::{Trial, Verdict};
use super::runs::OtherRuns;
use super::search::unmet_request;
use crate::diagnostic::{ErrorKind, Result};
use crate::progress::Progress;

pub struct TrialRunner<'a> {
    pub predictor: Predictor<'a>,
    pub recompiler: Option<&'a IrRecompiler<'a>>,
    pub requirements: Requirements<'a>,
    pub other_runs: &'a OtherRuns<'a>,
    pub progress: &'a dyn Progress,
}

impl TrialRunner<'_> {
    /// The only error is that the input's compiler has been cancelled.
    pub fn trials(&self, proposals: Vec<Proposal>) -> Result<Vec<Trial>> {
        if !proposals.is_empty() {
            self.progress.begin("compiling", Some(proposals.len() as u64));
        }
        let trial = |proposal: Proposal| {
            // The order of accesses takes a second compile, and few finalists come to need it.
            let checks_accesses = proposal.kind != ProposalKind::Search || self.recompiler.is_none();
            let verdict = self.verdict(&proposal, checks_accesses);
            self.progress.advance(1);
            Ok(Trial { verdict: verdict?, proposal })
        };
        proposals.into_par_iter().with_max_len(1).map(trial).collect()
    }

    /// Makes the checks that [`Self::trials`] has put off. No trial may win without them.
    pub fn complete(&self, trial: &mut Trial) -> Result<()> {
        let lacks_accesses = trial.verdict.evaluation().is_some_and(|known| !known.safety.has_accesses());
        if lacks_accesses && self.requirements.before.safety.has_accesses() {
            trial.verdict = self.verdict(&trial.proposal, true)?;
        }
        Ok(())
    }

    fn verdict(&self, proposal: &Proposal, checks_accesses: bool) -> Result<Verdict> {
        let requirements = self.requirements.with(&proposal.attributes);
        let written = &requirements.before.safety;
        let safety = if checks_accesses { written.clone() } else { written.without_accesses() };
        match self.evaluate(proposal, safety.has_accesses()) {
            Ok(evaluation) => Ok(match requirements.objection_given(&safety, &evaluation) {
                Some(objection) => Verdict::RuledOut(evaluation, objection),
                None => Verdict::Admitted(evaluation),
            }),
            Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
            Err(error) => Ok(Verdict::Failed(error)),
        }
    }

    fn evaluate(&self, proposal: &Proposal, with_accesses: bool) -> Result<Evaluation> {
        let (target, before) = (self.predictor.target, self.requirements.before);
        let mut evaluation = match self.recompiler {
            Some(recompiler) => {
                recompiler.evaluate(&before.code, &proposal.edits(&before.code.name), self.predictor, with_accesses)?
            }
            None => {
                let function = proposal.function.clone().expect("without IR, each proposal has its function");
                Evaluation::predicted(target, &self.predictor.compile(function)?)
            }
        };
        // One that is slower cannot win, so the other runs would change nothing.
        if evaluation.estimate.cycles <= before.estimate.cycles {
            self.other_runs.measure(target, &mut evaluation);
        }
        Ok(evaluation)
    }

    /// What `explain` would find fault with among a proposal's directives, in words.
    ///
    /// The model's schedulers stand for the compiler's, so only its allocation takes a compile.
    pub fn unmet_request(&self, proposal: &Proposal) -> Result<Option<String>> {
        if proposal.pipelines.iter().all(|pipeline| pipeline.is_empty()) {
            return Ok(None);
        }
        let original = &self.requirements.before.code;
        let edits = proposal.edits(&original.name);
        let function = match &proposal.function {
            Some(function) => function.clone(),
            None => self.recompiler.expect("only IR needs a compile for its function").given(original, &edits)?,
        };
        let allocated = self.recompiler.map(|recompiler| recompiler.allocated(&function, &edits)).transpose()?;
        Ok(unmet_request(self.predictor.target, &self.predictor.compile_with(function, allocated)?))
    }
}
