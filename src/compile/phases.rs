//! One function, through every phase.

use super::{Allocator, Compiled, Options};
use crate::check::{self, Violation};
use crate::diagnostic::{Diagnostic, Result};
use crate::liveness::Liveness;
use crate::pipeline::Strategy;
use crate::program::{Budget, Function};
use crate::reuse::{Memo, Phase, Store};
use crate::sched::{self, PreRa, Stages};
use crate::target::{Stage, Target};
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
    let Unit { function: mut input, allocated } = unit;
    install(target, &mut input, options.strategy.as_ref())?;
    let (mut phases, mut record) = (Vec::new(), PreRa::default());
    let mut allocator = Allocator::Input;
    if !input.allocated {
        let (mut scheduled, mut liveness) = (input.clone(), Memo::default());
        let settings = options.scheduling();
        let mut stages = Stages::begin(target, &mut scheduled, &settings, &mut liveness, store);
        phases.push((Phase::PreRa, stages.function().clone()));
        stages.reenter();
        record = stages.finish();
        verify(options, &input, "pre-RA schedule", || check::schedule(target, &input, &scheduled))?;
        allocator = if allocated.is_some() { Allocator::Llc } else { Allocator::Schedlab };
        let allocated = allocated.map_or_else(|| allocate(target, &scheduled, options, &mut liveness, store), Ok)?;
        if !record.sunk.is_empty() || record.attempts.iter().any(|attempt| attempt.stage != Stage::Initial) {
            phases.push((Phase::Reentry, scheduled));
        }
        phases.push((Phase::Allocation, allocated));
    }
    let allocated = phases.last().map_or(&input, |(_, function)| function);
    let mut reordered = allocated.clone();
    let PreRa { mut attempts, sunk } = record;
    attempts.extend(sched::post_ra(target, &mut reordered, &options.scheduling(), store));
    verify(options, &input, "post-RA schedule", || check::schedule(target, allocated, &reordered))?;
    let (usage, spills) = (regalloc::usage(target, &reordered), regalloc::spills(&reordered));
    let mut finished = reordered.clone();
    waits::insert(target, &mut finished);
    let estimate =
        sim::simulate(target, &finished, &sim::Settings { waves: options.waves, timeline: options.timeline });
    phases.extend([(Phase::PostRa, reordered), (Phase::Waits, finished)]);
    let occupancy = Budget::new(target, &input.attributes).final_occupancy(usage);
    Ok(Compiled { input, phases, attempts, sunk, allocator, usage, spills, occupancy, estimate })
}

/// Puts a strategy in the place of the directives of a function's hot blocks.
pub fn install(target: &Target, function: &mut Function, strategy: Option<&Strategy>) -> Result<()> {
    let Some(strategy) = strategy else { return Ok(()) };
    let size = |&block: &_| function.code(block).count();
    let hottest = function.hot_blocks().into_iter().max_by_key(size);
    for block in function.hot_blocks() {
        let mut order = std::mem::take(&mut function.blocks[block].order);
        order.retain(|&id| Some(block) == hottest || function[id].directive().is_none());
        function.blocks[block].order = order;
    }
    hottest.map_or(Ok(()), |block| strategy.install(function, block, target))
}

fn allocate(
    target: &Target,
    function: &Function,
    options: &Options,
    liveness: &mut Memo<Liveness>,
    store: &mut Store,
) -> Result<Function> {
    let liveness = sched::obtain_liveness(store, liveness, function, Phase::Allocation);
    let allocation = regalloc::allocate(target, function, liveness).map_err(|error| {
        let line = error.line.map(|line| format!(" on line {line}")).unwrap_or_default();
        Diagnostic::new(format!("{error}{line}")).help("allow the function more registers, or use narrower values")
    })?;
    verify(options, function, "allocation", || check::allocation(target, function, &allocation.function))?;
    Ok(allocation.function)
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
