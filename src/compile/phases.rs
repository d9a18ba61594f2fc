//! One function, through every phase.

use super::{Allocator, Compiled, Options, limits};
use crate::check::{self, Violation};
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::Strategy;
use crate::liveness::Liveness;
use crate::program::{Budget, Function};
use crate::reuse::{Memo, Phase, Store};
use crate::sched::{self, Attempt, PreRaRecord, PreRaScheduler};
use crate::target::{SchedStage, Target};
use crate::{regalloc, sim, waits};

/// A function to compile.
#[derive(Clone, Debug)]
pub struct Unit {
    pub function: Function,
    /// The same function as llc hands it to the post-RA scheduler, to stand in for our allocation.
    pub allocated: Option<Function>,
}

impl From<Function> for Unit {
    fn from(function: Function) -> Self {
        Self { function, allocated: None }
    }
}

pub fn function(target: &Target, unit: Unit, options: &Options, store: &mut Store) -> Result<Compiled> {
    let mut progress = Progress::new(target, unit, options)?;
    let early = progress.pre_ra(store);
    progress.allocate(early, store)?;
    let (reordered, attempts) = progress.post_ra(store);
    progress.finish(reordered, attempts)
}

/// A function on its way. Each scheduler's result passes through the caller, who may save it or supply it.
pub(super) struct Progress<'a> {
    target: &'a Target,
    options: &'a Options,
    pub input: Function,
    by_llc: Option<Function>,
    phases: Vec<(Phase, Function)>,
    record: PreRaRecord,
    allocator: Allocator,
}

/// What the pre-RA scheduler leaves.
pub(super) struct Early {
    /// After its first stage.
    pub initial: Function,
    pub scheduled: Function,
    pub record: PreRaRecord,
    pub liveness: Memo<Liveness>,
}

impl<'a> Progress<'a> {
    pub fn new(target: &'a Target, unit: Unit, options: &'a Options) -> Result<Self> {
        let Unit { function: mut input, allocated: mut by_llc } = unit;
        by_llc.iter_mut().for_each(|allocated| allocated.follow(&input));
        install(target, &mut input, options.strategy.as_ref())?;
        let (phases, record) = Default::default();
        Ok(Self { target, options, input, by_llc, phases, record, allocator: Allocator::Input })
    }

    pub fn latest(&self) -> &Function {
        self.phases.last().map_or(&self.input, |(_, function)| function)
    }

    /// Nothing if the input is allocated already.
    pub fn pre_ra(&self, store: &mut Store) -> Option<Early> {
        let (mut scheduled, mut liveness) = ((!self.input.allocated).then(|| self.input.clone())?, Memo::default());
        let settings = self.options.scheduling();
        let mut stages = PreRaScheduler::begin(self.target, &mut scheduled, &settings, &mut liveness, store);
        let initial = stages.function().clone();
        stages.reenter();
        let record = stages.finish();
        Some(Early { initial, scheduled, record, liveness })
    }

    pub fn allocate(&mut self, early: Option<Early>, store: &mut Store) -> Result<()> {
        let Some(Early { initial, scheduled, record, mut liveness }) = early else { return Ok(()) };
        let (target, options, input) = (self.target, self.options, &self.input);
        verify(options, input, "pre-RA schedule", || check::schedule(target, input, &scheduled))?;
        self.allocator = if self.by_llc.is_some() { Allocator::Llc } else { Allocator::Schedlab };
        let allocated =
            self.by_llc.take().map_or_else(|| allocate(target, &scheduled, options, &mut liveness, store), Ok)?;
        self.phases.push((Phase::PreRa, initial));
        if !record.sunk.is_empty() || record.attempts.iter().any(|attempt| attempt.stage != SchedStage::Initial) {
            self.phases.push((Phase::Reentry, scheduled));
        }
        self.phases.push((Phase::Allocation, allocated));
        self.record = record;
        Ok(())
    }

    pub fn post_ra(&self, store: &mut Store) -> (Function, Vec<Attempt>) {
        let mut reordered = self.latest().clone();
        let attempts = sched::post_ra(self.target, &mut reordered, &self.options.scheduling(), store);
        (reordered, attempts)
    }

    pub fn finish(self, reordered: Function, late_attempts: Vec<Attempt>) -> Result<Compiled> {
        verify(self.options, &self.input, "post-RA schedule", || {
            check::schedule(self.target, self.latest(), &reordered)
        })?;
        let Self { target, options, input, mut phases, record: PreRaRecord { mut attempts, sunk }, allocator, .. } =
            self;
        attempts.extend(late_attempts);
        let (usage, spills) = (regalloc::usage(target, &reordered), regalloc::spills(&reordered));
        let mut finished = reordered.clone();
        waits::insert(target, &mut finished);
        let estimate = sim::simulate(
            target,
            &finished,
            &sim::SimulationSettings { waves: options.waves, timeline: options.timeline },
        );
        phases.extend([(Phase::PostRa, reordered), (Phase::Waits, finished)]);
        let occupancy = Budget::new(target, &input.attributes).final_occupancy(usage);
        Ok(Compiled { input, phases, attempts, sunk, allocator, usage, spills, occupancy, estimate })
    }
}

/// Puts a strategy in the place of the directives of a function's hot blocks, and checks the result's size.
pub fn install(target: &Target, function: &mut Function, strategy: Option<&Strategy>) -> Result<()> {
    let Some(strategy) = strategy else { return limits::check(target, function) };
    let size = |&block: &_| function.code(block).count();
    let hottest = function.hot_blocks().into_iter().max_by_key(size);
    for block in function.hot_blocks() {
        let mut order = std::mem::take(&mut function.blocks[block].order);
        order.retain(|&id| Some(block) == hottest || function[id].directive().is_none());
        function.blocks[block].order = order;
    }
    hottest.map_or(Ok(()), |block| strategy.install(function, block, target))?;
    limits::check(target, function)
}

pub(super) fn allocate(
    target: &Target,
    function: &Function,
    options: &Options,
    liveness: &mut Memo<Liveness>,
    store: &mut Store,
) -> Result<Function> {
    let liveness = sched::obtain_liveness(store, liveness, function, Phase::Allocation);
    let allocated = regalloc::allocate(target, function, liveness).map_err(|error| {
        let line = error.line.map(|line| format!(" on line {line}")).unwrap_or_default();
        Diagnostic::new(format!("{error}{line}")).help("allow the function more registers, or use narrower values")
    })?;
    verify(options, function, "allocation", || check::allocation(target, function, &allocated))?;
    Ok(allocated)
}

pub(super) fn verify(
    options: &Options,
    function: &Function,
    what: &str,
    check: impl FnOnce() -> std::result::Result<(), Violation>,
) -> Result<()> {
    options.verify.then(check).unwrap_or(Ok(())).map_err(|violation| {
        Diagnostic::new(format!("the checker rejects the {what} of `{}`: {violation}", function.name))
            .help("this is a fault in schedlab or in the target's rules; please report it with the input")
    })
}
