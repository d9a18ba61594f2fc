//! One scheduler alone, as `llc -run-pass` runs it.

use super::phases::{install, verify};
use super::{Options, each};
use crate::check;
use crate::diagnostic::{Diagnostic, Result};
use crate::llc::Scheduler;
use crate::program::{Function, Program};
use crate::reuse::{Memo, Store};
use crate::sched::{self, Attempt, PreRaScheduler};
use crate::target::Target;

/// Reorders each function in place, and returns its attempts.
///
/// If `earlier` has a function of the same name, that first goes through the pre-RA scheduler, which
/// leaves the state that one whole compile would have.
pub fn replay(
    target: &Target,
    program: &mut Program,
    scheduler: Scheduler,
    mut earlier: Program,
    options: &Options,
) -> Result<Vec<Vec<Attempt>>> {
    let pair = |function: Function| {
        let position = earlier.functions.iter().position(|found| found.name == function.name);
        (function, position.map(|position| earlier.functions.swap_remove(position)))
    };
    let pairs: Vec<(Function, Option<Function>)> = program.functions.drain(..).map(pair).collect();
    let results = each(
        pairs,
        |(function, _)| function,
        &mut Store::new(options.reuse),
        |(mut function, earlier), store| {
            if let Some(mut earlier) = earlier.filter(crate::iglp::carries_state) {
                function.follow(&earlier);
                schedule(target, &mut earlier, Scheduler::PreRa, options, store)?;
            }
            let attempts = schedule(target, &mut function, scheduler, options, store)?;
            Ok((function, attempts))
        },
    )?;
    let attempts;
    (program.functions, attempts) = results.into_iter().unzip();
    Ok(attempts)
}

fn schedule(
    target: &Target,
    function: &mut Function,
    scheduler: Scheduler,
    options: &Options,
    store: &mut Store,
) -> Result<Vec<Attempt>> {
    if scheduler == Scheduler::PostRa && !function.allocated {
        let message = format!("`{}` has virtual registers, so the post-RA scheduler cannot take it", function.name);
        return Err(Diagnostic::new(message).help("use `--phase pre-ra`, or MIR from `llc -stop-before=postmisched`"));
    }
    install(target, function, options.strategy.as_ref())?;
    let (before, settings) = (options.verify.then(|| function.clone()), options.scheduling());
    let attempts = match scheduler {
        Scheduler::PostRa => sched::post_ra(target, function, &settings, store),
        Scheduler::PreRa => {
            // Hand-written MIR may use physical registers alone, and still be meant for this scheduler.
            function.allocated = false;
            let mut liveness = Memo::default();
            let mut stages = PreRaScheduler::begin(target, function, &settings, &mut liveness, store);
            stages.reenter();
            stages.finish().attempts
        }
    };
    verify(options, function, "schedule", || check::schedule(target, before.as_ref().unwrap_or(function), function))?;
    Ok(attempts)
}
