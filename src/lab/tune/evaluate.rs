//! What a candidate comes to: quickly by prediction, or for certain through the user's compiler.

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::admission::{Evaluation, Requirements};
use super::candidate::TuneCandidate;
use super::predict::Predictor;
use super::recompile::IrRecompiler;
use super::result::Trial;
use super::slots::SlottedFunction;
use crate::compile::{Compiled, Forecast};
use crate::diagnostic::{ErrorKind, Result};
use crate::lab::safety_record::SafetyRecord;
use crate::program::Function;
use crate::progress::Progress;

pub struct CandidateEvaluator<'a> {
    pub predictor: Predictor<'a>,
    /// The function as written, as it reaches the scheduler.
    pub original: &'a Function,
    /// Its final code.
    pub original_code: &'a Function,
    pub layouts: &'a [SlottedFunction],
    pub recompiler: Option<&'a IrRecompiler<'a>>,
    pub requirements: Requirements<'a>,
    /// Of the function as written, by prediction. Absent where it has no hand-written code to go wrong.
    pub predicted_safety: Option<SafetyRecord>,
    pub progress: &'a dyn Progress,
    pub predictions: AtomicU64,
    pub compiles: AtomicU64,
}

impl CandidateEvaluator<'_> {
    /// With our allocator. Absent where that runs out of registers.
    pub fn predicted_cost(&self, candidate: &TuneCandidate) -> Option<f64> {
        self.predictions.fetch_add(1, Ordering::Relaxed);
        let Some(written) = &self.predicted_safety else {
            let function = self.layouts[candidate.layout].filled(&candidate.pipelines);
            let forecast = self.predictor.forecast(function).ok()?;
            return Some(self.requirements.cost(forecast, false));
        };
        // To skip a hand-written wait saves cycles, so a search that could not see faults would head for them.
        let compiled = self.predict(candidate).ok()?;
        let looks_unsafe = written.regression_in(&SafetyRecord::of(self.predictor.target, &compiled)).is_some();
        let Compiled { estimate, occupancy, spills, .. } = compiled;
        Some(self.requirements.cost(Forecast { cycles: estimate.cycles, occupancy, spills }, looks_unsafe))
    }

    /// The prediction, with every phase on record.
    pub fn predict(&self, candidate: &TuneCandidate) -> Result<Compiled> {
        self.predictor.compile(self.layouts[candidate.layout].filled(&candidate.pipelines))
    }

    /// Takes each candidate to final code. The only error is that the input's compiler has been cancelled.
    pub fn trials(&self, candidates: &[TuneCandidate]) -> Result<Vec<Trial>> {
        self.progress.begin("compiling", Some(candidates.len() as u64));
        candidates.par_iter().with_max_len(1).map(|candidate| self.trial(candidate)).collect()
    }

    fn trial(&self, candidate: &TuneCandidate) -> Result<Trial> {
        let evaluation = self.evaluate(candidate);
        self.progress.advance(1);
        match evaluation {
            Ok(evaluation) => Ok(match self.requirements.objection(&evaluation) {
                Some(objection) => Trial::RuledOut(evaluation, objection),
                None => Trial::Admitted(evaluation),
            }),
            Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
            Err(error) => Ok(Trial::Failed(error)),
        }
    }

    fn evaluate(&self, candidate: &TuneCandidate) -> Result<Evaluation> {
        let Some(recompiler) = self.recompiler else {
            return Ok(Evaluation::predicted(self.predictor.target, &self.predict(candidate)?));
        };
        self.compiles.fetch_add(1, Ordering::Relaxed);
        let edits = self.layouts[candidate.layout].edits(&candidate.pipelines);
        recompiler.evaluate(self.original_code, &edits, self.predictor, self.requirements.safety.has_accesses())
    }
}
