//! Stopping a run after a scheduler, and going on from there in another process.
//!
//! A checkpoint holds what the schedulers decided and the state that they left. Lowering and
//! allocation carry no state and follow from those, so a resumed run does them again.

mod arrangement;
mod file;
mod origin;
#[cfg(test)]
mod tests;
mod version_1;

use serde::{Deserialize, Serialize};

use self::arrangement::Arrangement;
pub use self::origin::Origin;
use super::phases::{Early, Progress};
use super::{Input, Options, Outcome, Unit};
use crate::diagnostic::{Diagnostic, Result};
use crate::llc::Scheduler;
use crate::program::{Function, InstId};
use crate::reuse::{Memo, Phase, Store};
use crate::sched::{self, Attempt, PreRaRecord};
use crate::target::Target;

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Checkpoint {
    /// Of the format, which says what the fingerprints are of. The file has it outside the checksum.
    #[serde(skip)]
    version: u64,
    origin: Origin,
    functions: Vec<Stopped>,
}

/// One function. A compiler takes each through all phases before the next, so each has its own store.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stopped {
    /// Absent if the input was allocated already.
    pre_ra: Option<SavedPreRa>,
    post_ra: Option<SavedPostRa>,
    store: Store,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedPreRa {
    initial: Arrangement,
    scheduled: Arrangement,
    attempts: Vec<Attempt>,
    sunk: Vec<InstId>,
    /// Whether allocation would have found the liveness still in its memo.
    has_liveness: bool,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedPostRa {
    scheduled: Arrangement,
    attempts: Vec<Attempt>,
}

impl Checkpoint {
    /// Takes every function as far as the end of a scheduler.
    pub fn take(input: &Input, origin: Origin, options: &Options, last: Scheduler) -> Result<Self> {
        let mut store = Store::new(options.reuse);
        let stop = |unit: Unit, store: &mut Store| {
            let mut fork = store.fork(&unit.function.name);
            let mut progress = Progress::new(&input.target, unit, options)?;
            let early = progress.pre_ra(&mut fork);
            let pre_ra = early.as_ref().map(|early| SavedPreRa::new(&progress.input, early));
            let mut post_ra = None;
            if last == Scheduler::PostRa {
                progress.allocate(early, &mut fork)?;
                let (scheduled, attempts) = progress.post_ra(&mut fork);
                post_ra = Some(SavedPostRa { scheduled: Arrangement::new(progress.latest(), &scheduled), attempts });
            }
            store.merge(fork.clone());
            Ok(Stopped { pre_ra, post_ra, store: fork })
        };
        let units = input.units(options, &mut store, &mut Vec::new())?;
        Ok(Self {
            version: file::VERSION,
            origin,
            functions: super::each(units, |unit| &unit.function, &mut store, stop)?,
        })
    }

    /// Gives the outcome of one straight run.
    pub fn resume(self, input: &Input, origin: &Origin, options: &Options) -> Result<Outcome> {
        if options.trace || options.graphs {
            let message = "a saved run keeps no graphs and no picks, so it cannot give a trace, HTML or DOT";
            return Err(Diagnostic::new(message).help("leave out --resume"));
        }
        let mut warnings = input.warnings.clone();
        let saved = match self.version {
            1 => version_1::migrate(self.origin, origin, options, &mut warnings),
            _ => self.origin,
        };
        saved.check(origin)?;
        let mut store = Store::new(options.reuse);
        let units = input.units(options, &mut store, &mut warnings)?;
        if units.len() != self.functions.len() {
            return Err(damaged("it has another number of functions"));
        }
        let resume =
            |(unit, stopped): (Unit, Stopped), store: &mut Store| stopped.resume(&input.target, unit, options, store);
        let functions = super::each(
            units.into_iter().zip(self.functions).collect(),
            |(unit, _)| &unit.function,
            &mut store,
            resume,
        )?;
        Ok(Outcome::new(functions, store, warnings))
    }
}

impl Stopped {
    fn resume(mut self, target: &Target, unit: Unit, options: &Options, whole: &mut Store) -> Result<super::Compiled> {
        let mut progress = Progress::new(target, unit, options)?;
        if self.pre_ra.is_some() == progress.input.allocated || self.store.policy != options.reuse {
            return Err(damaged("its parts do not belong together"));
        }
        let early = self.pre_ra.map(|saved| saved.restore(&progress.input, options)).transpose()?;
        let (scheduled, attempts) = match self.post_ra {
            Some(SavedPostRa { scheduled, attempts }) => {
                // The saved store has this allocation's events already.
                progress.allocate(early, &mut Store::new(options.reuse))?;
                (scheduled.apply(progress.latest())?, within(attempts, progress.latest())?)
            }
            None => {
                progress.allocate(early, &mut self.store)?;
                progress.post_ra(&mut self.store)
            }
        };
        whole.merge(self.store);
        progress.finish(scheduled, attempts)
    }
}

impl SavedPreRa {
    fn new(input: &Function, early: &Early) -> Self {
        Self {
            initial: Arrangement::new(input, &early.initial),
            scheduled: Arrangement::new(input, &early.scheduled),
            attempts: early.record.attempts.clone(),
            sunk: early.record.sunk.clone(),
            has_liveness: early.liveness.is_filled(),
        }
    }

    fn restore(self, input: &Function, options: &Options) -> Result<Early> {
        let (initial, scheduled) = (self.initial.apply(input)?, self.scheduled.apply(input)?);
        if !self.sunk.iter().all(|&id| input.instructions.is_valid(id)) {
            return Err(damaged("it names an instruction that does not exist"));
        }
        let mut liveness = Memo::default();
        if self.has_liveness {
            sched::obtain_liveness(&mut Store::new(options.reuse), &mut liveness, &scheduled, Phase::PreRa);
        }
        let record = PreRaRecord { attempts: within(self.attempts, input)?, sunk: self.sunk };
        Ok(Early { initial, scheduled, record, liveness })
    }
}

/// The attempts, if they name only what the function has.
fn within(attempts: Vec<Attempt>, function: &Function) -> Result<Vec<Attempt>> {
    let fits = |attempt: &Attempt| {
        let mut named = attempt.before.iter().chain(&attempt.after);
        function.blocks.is_valid(attempt.block) && named.all(|&id| function.instructions.is_valid(id))
    };
    if attempts.iter().all(fits) { Ok(attempts) } else { Err(damaged("it names an instruction that does not exist")) }
}

fn damaged(reason: &str) -> Diagnostic {
    refusal(&format!("it is damaged: {reason}"))
}

fn refusal(reason: &str) -> Diagnostic {
    Diagnostic::new(format!("cannot resume from the saved file: {reason}"))
        .help("make a new one with `--stop-after PHASE --save FILE`")
}

/// FNV-1a, which no release or platform changes. It tells accidents, and is no defence against forgery.
fn fingerprint<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let bytes = parts.into_iter().flat_map(|part| part.bytes().chain([b'\n']));
    let hash =
        bytes.fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    format!("{hash:016x}")
}
