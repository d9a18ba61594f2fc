//! One scheduler alone, as `llc -run-pass` runs it.

use super::driver::{Driver, Pass, PassState};
use super::{Options, each, install};
use crate::compiler::Scheduler;
use crate::correspondence::keep_region_keys;
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::carries_state;
use crate::program::{Function, Program};
use crate::reuse::Store;
use crate::sched::Attempt;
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
    let mut pairs: Vec<(Function, Option<Function>)> = Vec::new();
    for function in program.functions.drain(..) {
        let position = earlier.functions.iter().position(|found| found.name == function.name);
        pairs.push((function, position.map(|position| earlier.functions.swap_remove(position))));
    }
    let driver = Driver { target, options };
    let replay_one = |(mut function, earlier): (Function, Option<Function>), store: &mut Store| {
        if let Some(earlier) = earlier.filter(carries_state) {
            keep_region_keys(&earlier, &mut function);
            schedule(driver, earlier, Scheduler::PreRa, store)?;
        }
        schedule(driver, function, scheduler, store)
    };
    let mut attempts = Vec::new();
    for state in each(pairs, |(function, _)| function, &mut Store::new(options.reuse), replay_one)? {
        program.functions.push(state.function);
        attempts.push(state.attempts);
    }
    Ok(attempts)
}

fn schedule(driver: Driver, mut function: Function, scheduler: Scheduler, store: &mut Store) -> Result<PassState> {
    if scheduler == Scheduler::PostRa && !function.allocated {
        let message = format!("`{}` has virtual registers, so the post-RA scheduler cannot take it", function.name);
        return Err(Diagnostic::new(message).help("use `--phase pre-ra`, or MIR from `llc -stop-before=postmisched`"));
    }
    install(driver.target, &mut function, driver.options.strategy.as_ref())?;
    let pass = Pass::from(scheduler);
    // Hand-written MIR may use physical registers alone, and still be meant for the pre-RA scheduler.
    function.allocated = pass == Pass::PostRa;
    let mut state = PassState::from(function);
    driver.run(pass..=pass, &mut state, store, &mut ())?;
    Ok(state)
}
