//! What a proposal comes to as final code: the user's compiler's or, without one, ours.

use rayon::prelude::*;

use super::admission::{Evaluation, Requirements};
use super::listing::DirectiveEdits;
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
    /// What a trial is compiled with until it is about to win.
    pub isolation: &'a DirectiveEdits,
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
            let verdict = self.verdict(&proposal, &self.edits(&proposal), checks_accesses);
            self.progress.advance(1);
            Ok(Trial { verdict: verdict?, proposal })
        };
        proposals.into_par_iter().with_max_len(1).map(trial).collect()
    }

    /// With the isolation.
    pub fn edits(&self, proposal: &Proposal) -> DirectiveEdits {
        proposal.edits(&self.requirements.before.code.name).and(self.isolation)
    }

    /// Compiles the whole module, and makes the checks that [`Self::trials`] has put off. No trial may win without that.
    pub fn complete(&self, trial: &mut Trial) -> Result<()> {
        trial.verdict =
            self.verdict(&trial.proposal, &trial.proposal.edits(&self.requirements.before.code.name), true)?;
        Ok(())
    }

    fn verdict(&self, proposal: &Proposal, edits: &DirectiveEdits, checks_accesses: bool) -> Result<Verdict> {
        let requirements = self.requirements.with(&proposal.attributes);
        let written = &requirements.before.safety;
        let safety = written.with_accesses_of(|function| checks_accesses && !edits.emptied.contains(function));
        match self.evaluate(proposal, edits, safety.has_accesses()) {
            Ok(mut evaluation) => {
                let lacks_accesses = written.has_accesses() && !checks_accesses;
                evaluation.is_provisional = lacks_accesses || !edits.emptied.is_empty();
                Ok(match requirements.objection_given(&safety, &evaluation) {
                    Some(objection) => Verdict::RuledOut(evaluation, objection),
                    None => Verdict::Admitted(evaluation),
                })
            }
            Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
            Err(error) => Ok(Verdict::Failed(error)),
        }
    }

    fn evaluate(&self, proposal: &Proposal, edits: &DirectiveEdits, with_accesses: bool) -> Result<Evaluation> {
        let (target, before) = (self.predictor.target, self.requirements.before);
        let mut evaluation = match self.recompiler {
            Some(recompiler) => recompiler.evaluate(&before.code, edits, self.predictor, with_accesses)?,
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
        let edits = self.edits(proposal);
        let function = match &proposal.function {
            Some(function) => function.clone(),
            None => self.recompiler.expect("only IR needs a compile for its function").given(original, &edits)?,
        };
        let allocated = self.recompiler.map(|recompiler| recompiler.allocated(&function, &edits)).transpose()?;
        Ok(unmet_request(self.predictor.target, &self.predictor.compile_with(function, allocated)?))
    }
}
