//! The order of the passes, written once. Every run, forecast, replay, saved run and benchmark goes through it.

use std::ops::RangeInclusive;

use super::Options;
use super::limits;
use crate::check::{self, Violation};
use crate::compiler::Scheduler;
use crate::diagnostic::{Diagnostic, ErrorKind, Result};
use crate::liveness::Liveness;
use crate::program::{Function, InstId, short_name};
use crate::reuse::{Memo, Phase, Store};
use crate::sched::{self, Attempt, PreRaScheduler};
use crate::target::Target;
use crate::{asm, regalloc, waits};

/// What the driver runs. Models the order that `TargetPassConfig::addMachinePasses` gives them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pass {
    /// With its re-entry stages.
    PreRa,
    Allocation,
    PostRa,
    Waits,
}

impl Pass {
    pub const ALL: RangeInclusive<Self> = Self::PreRa..=Self::Waits;
    pub const IN_ORDER: [Self; 4] = [Self::PreRa, Self::Allocation, Self::PostRa, Self::Waits];
}

impl From<Scheduler> for Pass {
    fn from(scheduler: Scheduler) -> Self {
        match scheduler {
            Scheduler::PreRa => Self::PreRa,
            Scheduler::PostRa => Self::PostRa,
        }
    }
}

/// What each pass hands to the next.
#[derive(Clone, Debug, Default)]
pub struct PassState {
    pub function: Function,
    /// Of both schedulers, in the order in which they were made.
    pub attempts: Vec<Attempt>,
    /// Definitions that re-entry moved to their one use.
    pub sunk: Vec<InstId>,
    /// Whether it moved them back.
    pub is_rolled_back: bool,
    /// Allocation uses it again if the pre-RA scheduler left it valid.
    pub liveness: Memo<Liveness>,
    pub warnings: Vec<Diagnostic>,
}

impl From<Function> for PassState {
    fn from(function: Function) -> Self {
        Self { function, ..Self::default() }
    }
}

/// Watches the passes of one function, and may supply or edit their results. `()` does neither.
pub trait PassObserver {
    /// Puts a result from elsewhere into `state`, and says so. The pass is then not run.
    fn stand_in(&mut self, _pass: Pass, _state: &mut PassState) -> Result<bool> {
        Ok(false)
    }

    /// The function between the pre-RA scheduler's first stage and re-entry.
    fn after_first_stage(&mut self, _function: &Function) {}

    fn after(&mut self, _pass: Pass, _state: &mut PassState) -> Result<()> {
        Ok(())
    }
}

impl PassObserver for () {}

#[derive(Clone, Copy)]
pub struct Driver<'a> {
    pub target: &'a Target,
    pub options: &'a Options,
}

impl Driver<'_> {
    /// A function that is allocated already skips the passes that would allocate it.
    pub fn run(
        self,
        passes: RangeInclusive<Pass>,
        state: &mut PassState,
        store: &mut Store,
        observer: &mut impl PassObserver,
    ) -> Result<()> {
        for pass in Pass::IN_ORDER.into_iter().filter(|pass| passes.contains(pass)) {
            if state.function.allocated && pass <= Pass::Allocation {
                continue;
            }
            let given = self.options.verify.then(|| state.function.clone());
            let is_supplied = observer.stand_in(pass, state)?;
            if !is_supplied {
                self.perform(pass, state, store, observer)?;
            }
            if let Some(given) = given {
                self.verify(pass, &given, &state.function, is_supplied)?;
            }
            observer.after(pass, state)?;
        }
        Ok(())
    }

    fn perform(
        self,
        pass: Pass,
        state: &mut PassState,
        store: &mut Store,
        observer: &mut impl PassObserver,
    ) -> Result<()> {
        let settings = self.options.scheduling();
        match pass {
            Pass::PreRa => {
                let mut stages =
                    PreRaScheduler::begin(self.target, &mut state.function, &settings, &mut state.liveness, store);
                observer.after_first_stage(stages.function());
                stages.reenter();
                let record = stages.finish();
                state.attempts.extend(record.attempts);
                state.sunk = record.sunk;
                state.is_rolled_back = record.is_rolled_back;
            }
            Pass::Allocation => {
                let liveness = sched::obtain_liveness(store, &mut state.liveness, &state.function, Phase::Allocation);
                let allocated = regalloc::allocate(self.target, &state.function, liveness).map_err(|error| {
                    let line = error.line.map(|line| format!(" on line {line}")).unwrap_or_default();
                    Diagnostic::new(format!("{error}{line}"))
                        .of_kind(ErrorKind::Allocation)
                        .help("allow the function more registers, or use narrower values")
                })?;
                state.function = allocated.function;
                if allocated.is_out_of_budget {
                    let message = format!("the allocator used up its budget in `{}`", short_name(&state.function.name));
                    state.warnings.push(Diagnostic::new(message).help("it may spill more than LLVM's would").warning());
                }
            }
            Pass::PostRa => state.attempts.extend(sched::post_ra(self.target, &mut state.function, &settings, store)),
            Pass::Waits => {
                // In this order, because the compiler inserts its waits without looking into inline assembly.
                waits::insert(self.target, &mut state.function);
                state.warnings.extend(asm::expand_inline(&mut state.function, self.target));
            }
        }
        limits::check_edges(&state.function, &state.attempts)
    }

    fn verify(self, pass: Pass, given: &Function, result: &Function, is_supplied: bool) -> Result<()> {
        let rejected = |what: &str, violation: Violation| {
            Diagnostic::new(format!("the checker rejects the {what} of `{}`: {violation}", given.name))
                .of_kind(ErrorKind::Verification)
                .help("this is a fault in schedlab or in the target's rules; please report it with the input")
        };
        match pass {
            Pass::PreRa => check::schedule(self.target, given, result).map_err(|why| rejected("pre-RA schedule", why)),
            Pass::PostRa => {
                check::schedule(self.target, given, result).map_err(|why| rejected("post-RA schedule", why))
            }
            // The compiler's allocation has ids of its own, which the checker cannot follow.
            Pass::Allocation if is_supplied => Ok(()),
            Pass::Allocation => {
                check::allocation(self.target, given, result).map_err(|why| rejected("allocation", why))
            }
            // Final code has its own check, which does not ask where the code came from.
            Pass::Waits => Ok(()),
        }
    }
}
