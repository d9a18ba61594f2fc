//! The work on one function: each loop that matters, in turn.

use super::listing::DirectiveEdits;
use super::loop_tuner::LoopTuner;
use super::options::TuneOptions;
use super::predict::Predictor;
use super::recompile::IrRecompiler;
use super::result::{FunctionTuning, LoopTuning};
use crate::compile::{Input, Options, Unit};
use crate::diagnostic::{Diagnostic, Result};
use crate::program::{Function, Launch, LoopChoice};
use crate::progress::Progress;
use crate::reuse::Store;
use crate::sim;
use crate::target::Target;

/// A function as written, as it reaches the scheduler.
pub struct TunableFunction {
    /// One copy for each loop that matters, in which that loop is the hot one. The hottest is first.
    pub loops: Vec<Function>,
    /// Otherwise it is compiled only for the state that it leaves.
    pub is_wanted: bool,
    launch: Launch,
    options: Options,
}

impl TunableFunction {
    pub fn new(target: &Target, unit: Unit, options: &Options, has_all_loops: bool) -> Self {
        let Unit { function, launch, is_context, .. } = unit;
        let mut options = options.clone();
        // One half of a ping-pong kernel alone would be tuned out of its phases.
        let both_halves = sim::fewest_waves(target, &function);
        if sim::is_ping_pong(target, &function) && both_halves > options.waves {
            options.waves = both_halves;
            options.is_within_occupancy = true;
        }
        let mut loops = vec![function];
        if has_all_loops {
            let info = loops[0].loops();
            for id in info.also_hot(&loops[0]) {
                let mut pinned = loops[0].clone();
                pinned.pin_loop(info.header(id), LoopChoice::Requested);
                loops.push(pinned);
            }
        }
        Self { loops, is_wanted: !is_context, launch, options }
    }

    pub fn predictor<'a>(&'a self, target: &'a Target, store: &'a Store) -> Predictor<'a> {
        Predictor { target, options: &self.options, store, launch: self.launch }
    }
}

pub struct FunctionTuner<'a, 'ir> {
    pub input: &'a Input,
    pub options: &'a TuneOptions,
    pub store: &'a Store,
    /// The earlier functions that have left counts there.
    pub carriers: &'a [String],
    pub progress: &'a dyn Progress,
    /// Each winner is committed to it.
    pub recompiler: &'a mut Option<IrRecompiler<'ir>>,
}

impl FunctionTuner<'_, '_> {
    pub fn tune(&mut self, function: &TunableFunction, warnings: &mut Vec<Diagnostic>) -> Result<FunctionTuning> {
        let predictor = function.predictor(&self.input.target, self.store);
        let recompiler = self.recompiler.as_ref();
        let isolation = recompiler.map(|it| it.isolation(&function.loops[0].name, self.carriers)).unwrap_or_default();
        let mut loops = Vec::<LoopTuning>::new();
        for (position, as_written) in function.loops.iter().enumerate() {
            if position > 0 && self.progress.is_cancelled() {
                break;
            }
            let original = match &self.recompiler {
                Some(recompiler) if loops.iter().any(|earlier| earlier.best.is_some()) => {
                    recompiler.given(as_written, &DirectiveEdits::default())?
                }
                _ => as_written.clone(),
            };
            let tuner = LoopTuner {
                predictor,
                options: self.options,
                progress: self.progress,
                recompiler: self.recompiler.as_ref(),
                isolation: &isolation,
                original: &original,
                loops: &function.loops,
                position,
            };
            let tuning = tuner.tune(warnings)?;
            if let (Some(best), Some(recompiler)) = (&tuning.best, self.recompiler.as_mut()) {
                recompiler.commit(&best.proposal.edits(&original.name));
                // Allocation is the whole function's, so the earlier loops may have other code now.
                for earlier in loops.iter_mut().filter_map(|earlier| earlier.best.as_mut()) {
                    earlier.evaluation = recompiler.evaluate_again(&earlier.evaluation, &function.loops, predictor)?;
                }
            }
            loops.push(tuning);
        }
        Ok(FunctionTuning { loops })
    }

    /// The function with its winners, as it reaches the scheduler.
    pub fn result(&self, function: &TunableFunction, tuning: Option<&FunctionTuning>) -> Result<Function> {
        let as_written = &function.loops[0];
        let Some(best) = tuning.and_then(|tuning| tuning.winners().next()) else { return Ok(as_written.clone()) };
        match &self.recompiler {
            Some(recompiler) => recompiler.given(as_written, &DirectiveEdits::default()),
            None => Ok(best.proposal.function.clone().expect("without IR, each proposal has its function")),
        }
    }
}
