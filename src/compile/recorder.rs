//! Keeps what each pass leaves of one function, and lets the compiler's own code prevail over the model's.

use super::driver::{Pass, PassObserver, PassState};
use super::unit::{FinalCode, Unit, install};
use super::{Allocator, Compiled, Misprediction, Options};
use crate::correspondence::{adopt_order, keep_region_keys};
use crate::diagnostic::{Diagnostic, ErrorKind, Result};
use crate::program::{Budget, Function, short_name};
use crate::reuse::Phase;
use crate::target::{SchedStage, Target};
use crate::{regalloc, safety, sim};

/// The most faults that one error lists.
const LISTED_FAULTS: usize = 10;

pub struct Recorder<'a> {
    target: &'a Target,
    options: &'a Options,
    /// Its function is the input, with the chosen strategy installed. The compiler's versions leave as they are used.
    unit: Unit,
    phases: Vec<(Phase, Function)>,
    allocator: Allocator,
    mispredicted: Vec<Misprediction>,
}

impl<'a> Recorder<'a> {
    pub fn new(target: &'a Target, mut unit: Unit, options: &'a Options) -> Result<Self> {
        if let Some(allocated) = &mut unit.allocated {
            keep_region_keys(&unit.function, allocated);
        }
        if !unit.is_final {
            install(target, &mut unit.function, options.strategy.as_ref())?;
        }
        Ok(Self { target, options, unit, phases: Vec::new(), allocator: Allocator::Input, mispredicted: Vec::new() })
    }

    /// What the first pass is given.
    pub fn input(&self) -> &Function {
        &self.unit.function
    }

    /// What the last pass so far has left.
    pub fn latest(&self) -> &Function {
        self.phases.last().map_or(self.input(), |(_, function)| function)
    }

    /// Simulates what the last pass left.
    pub fn finish(mut self, state: PassState) -> Result<Compiled> {
        let is_by_compiler = self.unit.final_code.is_some();
        let code = match self.unit.final_code.take() {
            Some(code) => code,
            None => self.predicted_code(state.function),
        };
        let FinalCode { function, usage, spills, occupancy } = code;
        if self.options.verify && !self.unit.is_context {
            refuse_unsafe(self.target, &function)?;
        }
        let occupancy = self.unit.launch.occupancy(self.target, &function.attributes, occupancy)?;
        let settings =
            sim::SimulationSettings { waves: self.options.waves_at(occupancy), timeline: self.options.timeline };
        let estimate = sim::simulate(self.target, &function, &settings);
        let lds_bytes = self.unit.launch.total_lds_bytes(&function.attributes);
        self.phases.push((Phase::Waits, function));
        Ok(Compiled {
            input: self.unit.function,
            phases: self.phases,
            attempts: state.attempts,
            sunk: state.sunk,
            is_rolled_back: state.is_rolled_back,
            warnings: state.warnings,
            allocator: self.allocator,
            is_by_compiler,
            is_context: self.unit.is_context,
            mispredicted: self.mispredicted,
            usage,
            spills,
            launch: self.unit.launch,
            lds_bytes,
            occupancy,
            estimate,
        })
    }

    fn predicted_code(&self, function: Function) -> FinalCode {
        let reordered = self.latest();
        let usage = regalloc::usage(self.target, reordered);
        let occupancy = Budget::new(self.target, &self.input().attributes).final_occupancy(usage);
        FinalCode { function, usage, spills: regalloc::spills(reordered), occupancy }
    }

    /// Gives `predicted` the compiler's order, and notes each block in which that is another.
    fn correct(&mut self, phase: Phase, predicted: &mut Function, actual: Option<Function>) {
        let Some(actual) = actual else { return };
        let differing = adopt_order(predicted, &actual);
        if differing.is_empty() {
            return;
        }
        let hot_blocks = predicted.hot_blocks();
        for block in differing {
            let is_hot = hot_blocks.contains(&block);
            self.mispredicted.push(Misprediction { phase, block: predicted.blocks[block].name(), is_hot });
        }
    }
}

impl PassObserver for Recorder<'_> {
    fn stand_in(&mut self, pass: Pass, state: &mut PassState) -> Result<bool> {
        match pass {
            Pass::PreRa | Pass::PostRa => Ok(false),
            Pass::Allocation => {
                let Some(allocated) = self.unit.allocated.take() else {
                    self.allocator = Allocator::Schedlab;
                    return Ok(false);
                };
                self.allocator = Allocator::Llc;
                state.function = allocated;
                Ok(true)
            }
            // `finish` takes the final code, with its figures.
            Pass::Waits => Ok(self.unit.final_code.is_some()),
        }
    }

    fn after_first_stage(&mut self, function: &Function) {
        self.phases.push((Phase::PreRa, function.clone()));
    }

    fn after(&mut self, pass: Pass, state: &mut PassState) -> Result<()> {
        let phase = match pass {
            Pass::PreRa => {
                let actual = self.unit.scheduled.take();
                self.correct(Phase::PreRa, &mut state.function, actual);
                if state.sunk.is_empty() && state.attempts.iter().all(|attempt| attempt.stage == SchedStage::Initial) {
                    self.phases.pop();
                    Phase::PreRa
                } else {
                    Phase::Reentry
                }
            }
            Pass::Allocation => Phase::Allocation,
            Pass::PostRa => {
                let actual = self.unit.reordered.take();
                self.correct(Phase::PostRa, &mut state.function, actual);
                Phase::PostRa
            }
            Pass::Waits => return Ok(()),
        };
        self.phases.push((phase, state.function.clone()));
        Ok(())
    }
}

fn refuse_unsafe(target: &Target, function: &Function) -> Result<()> {
    if safety::has_unread_assembly(target, function) {
        let message = format!(
            "`{}` has inline assembly that cannot be read, so it cannot be checked",
            short_name(&function.name)
        );
        return Err(Diagnostic::new(message).of_kind(ErrorKind::Unsafe).help("a run without --verify says why"));
    }
    let faults = safety::check(target, function);
    if faults.is_empty() {
        return Ok(());
    }
    let mut message = format!("the final code of `{}` is unsafe:", short_name(&function.name));
    for fault in faults.iter().take(LISTED_FAULTS) {
        message += &format!("\n{}: {fault}", fault.cause());
    }
    if faults.len() > LISTED_FAULTS {
        message += &format!("\nand {} more", faults.len() - LISTED_FAULTS);
    }
    let help = "the compiler does not look into inline assembly: give it its waits and nops, and keep its users \
                below them with sched_barrier(0)";
    Err(Diagnostic::new(message).of_kind(ErrorKind::Unsafe).help(help))
}
