//! What a proposal comes to as final code: the user's compiler's or, without one, ours.

use rayon::prelude::*;

use super::admission::{Evaluation, Requirements};
use super::predict::Predictor;
use super::proposal::Proposal;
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
        proposals.into_par_iter().with_max_len(1).map(|proposal| self.trial(proposal)).collect()
    }

    fn trial(&self, proposal: Proposal) -> Result<Trial> {
        let evaluation = self.evaluate(&proposal);
        self.progress.advance(1);
        let verdict = match evaluation {
            Ok(evaluation) => match self.requirements.with(&proposal.attributes).objection(&evaluation) {
                Some(objection) => Verdict::RuledOut(evaluation, objection),
                None => Verdict::Admitted(evaluation),
            },
            Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
            Err(error) => Verdict::Failed(error),
        };
        Ok(Trial { proposal, verdict })
    }

    fn evaluate(&self, proposal: &Proposal) -> Result<Evaluation> {
        let (target, before) = (self.predictor.target, self.requirements.before);
        let mut evaluation = match self.recompiler {
            Some(recompiler) => {
                let edits = proposal.edits(&before.code.name);
                recompiler.evaluate(&before.code, &edits, self.predictor, before.safety.has_accesses())?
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
