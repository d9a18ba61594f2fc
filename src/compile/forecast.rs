//! One function's figures and nothing else, for a search that asks thousands of times.

use cranelift_entity::SecondaryMap;

use super::Options;
use super::phases::allocate;
use crate::diagnostic::Result;
use crate::program::{BlockId, Budget, Function};
use crate::regalloc::{self, Spills};
use crate::reuse::{Memo, Store};
use crate::sched::{self, PreRaScheduler};
use crate::target::Target;
use crate::{hazard, sim, waits};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Forecast {
    pub cycles: f64,
    pub occupancy: u32,
    pub spills: Spills,
}

/// What [`super::function`] finds, without its record of each phase and without finishing the code after the hot loop.
pub fn forecast(target: &Target, mut function: Function, options: &Options, store: &mut Store) -> Result<Forecast> {
    let (budget, settings) = (Budget::new(target, &function.attributes), options.scheduling());
    if !function.allocated {
        let mut liveness = Memo::default();
        let mut stages = PreRaScheduler::begin(target, &mut function, &settings, &mut liveness, store);
        stages.reenter();
        stages.finish();
        function = allocate(target, &function, options, &mut liveness, store)?;
    }
    let (occupancy, spills) = (budget.final_occupancy(regalloc::usage(target, &function)), regalloc::spills(&function));
    drop_epilogue(&mut function);
    sched::post_ra(target, &mut function, &settings, store);
    waits::insert(target, &mut function);
    Ok(Forecast { cycles: sim::cycles(target, &function, options.waves), occupancy, spills })
}

/// Empties the blocks that follow the hot ones in the layout and never lead back to them.
fn drop_epilogue(function: &mut Function) {
    let (predecessors, mut open) = (hazard::predecessors(function), function.hot_blocks());
    let last = open.iter().max().copied();
    let mut leads_there = SecondaryMap::<BlockId, bool>::new();
    while let Some(block) = open.pop() {
        if !std::mem::replace(&mut leads_there[block], true) {
            open.extend(&predecessors[block]);
        }
    }
    let epilogue = function.blocks.iter_mut().filter(|&(block, _)| Some(block) > last && !leads_there[block]);
    epilogue.for_each(|(_, block)| block.order.clear());
}
