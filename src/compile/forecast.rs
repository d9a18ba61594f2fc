//! One function's figures and nothing else, for a search that asks thousands of times.

use cranelift_entity::SecondaryMap;

use super::Options;
use super::driver::{Driver, Pass, PassState};
use crate::diagnostic::Result;
use crate::program::{BlockId, Budget, Function, Launch};
use crate::regalloc::{self, Spills};
use crate::reuse::Store;
use crate::sim;
use crate::target::Target;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Forecast {
    pub cycles: f64,
    pub occupancy: u32,
    pub spills: Spills,
}

/// What [`super::function`] finds, without its record of each phase and without finishing the code after the hot loop.
pub fn forecast(
    target: &Target,
    function: Function,
    launch: Launch,
    options: &Options,
    store: &mut Store,
) -> Result<Forecast> {
    let budget = Budget::new(target, &function.attributes);
    let mut state = PassState::from(function);
    let driver = Driver { target, options };
    driver.run(Pass::PreRa..=Pass::Allocation, &mut state, store, &mut ())?;
    let usage = regalloc::usage(target, &state.function);
    let spills = regalloc::spills(&state.function);
    drop_epilogue(&mut state.function);
    driver.run(Pass::PostRa..=Pass::Waits, &mut state, store, &mut ())?;
    let occupancy = launch.occupancy(target, &state.function.attributes, budget.final_occupancy(usage))?;
    Ok(Forecast { cycles: sim::rough_cycles(target, &state.function, options.waves_at(occupancy)), occupancy, spills })
}

/// Empties the blocks that follow the hot ones in the layout and never lead back to them.
fn drop_epilogue(function: &mut Function) {
    let loops = function.loops();
    let mut worklist = function.hot_blocks();
    let last_hot = worklist.iter().max().copied();
    let mut reaches_hot = SecondaryMap::<BlockId, bool>::new();
    while let Some(block) = worklist.pop() {
        if !reaches_hot[block] {
            reaches_hot[block] = true;
            worklist.extend(loops.predecessors(block));
        }
    }
    for (id, block) in &mut function.blocks {
        if Some(id) > last_hot && !reaches_hot[id] {
            block.order.clear();
        }
    }
}
