//! The two tiers of prediction: the loop alone for every candidate, and the whole function for the best.

use std::sync::atomic::{AtomicU64, Ordering};

use super::SearchStart;
use super::cost::CostModel;
use super::excerpt::loop_excerpt;
use super::obedience::{looks_obeyed, unmet_request};
use crate::compile::{Compiled, Forecast};
use crate::diagnostic::Result;
use crate::lab::diagnose::is_accumulator_move;
use crate::lab::hand_written::has_hand_written_code;
use crate::lab::safety_record::SafetyRecord;
use crate::program::Function;
use crate::reuse::Phase;

// The shares by which a cost rises for groups that are not met, and for a new fault. To skip a hand-written wait saves
// cycles, so a search that could not see faults would head for them.
const UNMET_PENALTY: f64 = 0.05;
const FAULT_PENALTY: f64 = 10.0;

/// A candidate's loop as our phases leave it.
pub struct Sifted {
    pub cost: f64,
    pub code: Function,
    pub looks_obeyed: bool,
    /// Whether it spills or loses a wave.
    pub lacks_registers: bool,
}

/// What a candidate's whole function shows.
pub struct Audit {
    pub cost: f64,
    /// Whether it has a fault that the input lacks.
    pub looks_unsafe: bool,
    /// Whether `explain` would find fault with its groups.
    pub is_unmet: bool,
}

pub struct Judge<'a> {
    start: &'a SearchStart<'a>,
    of_loop: CostModel<'a>,
    of_whole: CostModel<'a>,
    /// Of the input, by prediction. Absent where it has no hand-written code to go wrong.
    safety: Option<SafetyRecord>,
    /// Whether the input's loop has as many accumulator moves by our allocation as by the compiler's. Near the register
    /// limit, the two then as a rule agree on every register.
    pub allocates_like_compiler: bool,
    pub predictions: AtomicU64,
}

impl<'a> Judge<'a> {
    pub fn new(start: &'a SearchStart<'a>) -> Result<Self> {
        let predictor = start.predictor;
        let whole = predictor.compile_with(start.function.clone(), None)?;
        let excerpt = predictor.forecast(loop_excerpt(predictor.target, start.function, &whole))?;
        let moves = |code: &Function| {
            let hot = code.hot_blocks().into_iter().flat_map(|block| code.emitted(block));
            hot.filter(|&id| is_accumulator_move(predictor.target, &code[id])).count()
        };
        Ok(Self {
            start,
            allocates_like_compiler: moves(whole.after(Phase::Waits)) == moves(&start.evaluation.code),
            of_loop: CostModel::rough(start, &excerpt),
            of_whole: CostModel::exact(start, &Forecast::of(&whole)),
            safety: has_hand_written_code(start.function).then(|| SafetyRecord::of(predictor.target, &whole)),
            predictions: 0.into(),
        })
    }

    /// Takes a loop's excerpt. Absent where it costs more than `most`, or our allocator runs out of registers.
    pub fn sift(&self, excerpt: Function, most: f64) -> Option<Sifted> {
        self.predictions.fetch_add(1, Ordering::Relaxed);
        let forecast = self.start.predictor.forecast(excerpt.clone()).ok()?;
        // Most candidates fail on their cycles alone, and need no more work.
        let mut cost = Some(self.of_loop.cost(&forecast)).filter(|&cost| cost <= most)?;
        let looks_obeyed = looks_obeyed(self.start.predictor.target, &excerpt, &forecast.code);
        if !looks_obeyed {
            cost = Some(cost * (1.0 + UNMET_PENALTY)).filter(|&cost| cost <= most)?;
        }
        cost *= 1.0 + self.of_loop.penalty_for_other_runs(&forecast);
        let lacks_registers = self.of_loop.penalty_for_registers(&forecast) > 0.0;
        (cost <= most).then_some(Sifted { cost, code: forecast.code, looks_obeyed, lacks_registers })
    }

    /// Takes a whole function. Absent where our allocator runs out of registers.
    pub fn audit(&self, function: Function) -> Option<Audit> {
        let compiled = self.start.predictor.compile_with(function, None).ok()?;
        let forecast = Forecast::of(&compiled);
        let is_unmet = unmet_request(self.start.predictor.target, &compiled).is_some();
        let looks_unsafe = self.has_new_fault(&compiled);
        let penalty = self.of_whole.penalty_for_other_runs(&forecast)
            + if is_unmet { UNMET_PENALTY } else { 0.0 }
            + if looks_unsafe { FAULT_PENALTY } else { 0.0 };
        Some(Audit { cost: self.of_whole.cost(&forecast) * (1.0 + penalty), looks_unsafe, is_unmet })
    }

    /// Whether a whole function has a new fault.
    pub fn looks_unsafe(&self, function: impl FnOnce() -> Function) -> bool {
        let predict = || self.start.predictor.compile_with(function(), None);
        self.safety.is_some() && predict().is_ok_and(|compiled| self.has_new_fault(&compiled))
    }

    fn has_new_fault(&self, compiled: &Compiled) -> bool {
        let Some(written) = &self.safety else { return false };
        written.regression_in(&SafetyRecord::of(self.start.predictor.target, compiled)).is_some()
    }
}
