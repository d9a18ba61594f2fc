//! The best order of a small region, by exact search.

mod bounds;
mod machine;
mod search;
#[cfg(test)]
mod tests;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use self::machine::{Machine, Set};
use super::Distance;
use crate::compile::Compiled;
use crate::dag::{self, Region};
use crate::program::{Function, InstId};
use crate::reuse::Phase;
use crate::target::Target;

/// The most instructions in a region that is searched.
pub const LARGEST_SEARCHED: usize = Set::BITS as usize;

/// The search of one region. A length is the cycles that one wave takes to run it once, on an idle machine.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Optimum {
    pub target: String,
    /// The number of the region's block.
    pub block: u32,
    pub instructions: usize,
    pub stop: SearchStop,
    /// The instructions that it tried at the end of some partial order.
    pub steps: u64,
    /// The length of the best order found.
    pub length: Option<u64>,
    /// No order is shorter.
    pub lower_bound: Option<u64>,
    /// The opcodes in the best order found.
    pub order: Vec<String>,
    /// The length of the final order of each of the target's contenders; absent where one failed.
    pub lengths: Vec<Option<u64>>,
}

/// Why a search stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SearchStop {
    /// No order is shorter than the one found.
    Proven,
    /// It ran out of steps.
    Budget,
    /// The region was not searched.
    TooLarge,
}

/// Searches the hot regions of a function without directives, and prices the order that each rival gave them.
pub fn optima(
    target: &Target,
    name: &str,
    plain: &Function,
    rivals: &[Option<&Compiled>],
    budget: u64,
) -> Vec<Optimum> {
    let regions = plain.hot_blocks().into_iter().flat_map(|block| dag::regions(target, plain, block));
    let regions: Vec<Region> = regions.filter(|region| region.span.len() > 1).collect();
    regions.par_iter().map(|region| optimum(target, name, plain, region, rivals, budget)).collect()
}

fn optimum(
    target: &Target,
    name: &str,
    plain: &Function,
    region: &Region,
    rivals: &[Option<&Compiled>],
    budget: u64,
) -> Optimum {
    let ids: Vec<InstId> = region.instructions(plain).iter().copied().filter(|&id| !plain[id].is_debug()).collect();
    let unsearched = Optimum {
        target: name.to_owned(),
        block: plain.blocks[region.block].number,
        instructions: ids.len(),
        stop: SearchStop::TooLarge,
        steps: 0,
        length: None,
        lower_bound: None,
        order: Vec::new(),
        lengths: Vec::new(),
    };
    if ids.len() > LARGEST_SEARCHED {
        return unsearched;
    }
    let machine = Machine::of_region(target, plain, &dag::build(target, plain, region));
    let order_of = |compiled: &Compiled| {
        let last = compiled.after(Phase::PostRa);
        let scheduled =
            last.blocks[region.block].order.iter().flat_map(|id| [id].into_iter().chain(&last[*id].members));
        machine.completed(scheduled.filter_map(|id| ids.iter().position(|found| found == id)))
    };
    let orders: Vec<Option<Vec<usize>>> = rivals.iter().map(|rival| rival.map(order_of)).collect();
    let found = search::shortest(&machine, orders.iter().flatten(), budget);
    Optimum {
        stop: if found.lower_bound == found.length { SearchStop::Proven } else { SearchStop::Budget },
        steps: found.steps,
        length: Some(found.length),
        lower_bound: Some(found.lower_bound),
        order: found.order.iter().map(|&job| plain[ids[job]].opcode.name.to_string()).collect(),
        lengths: orders.iter().map(|order| machine.length(order.as_ref()?)).collect(),
        ..unsearched
    }
}

/// One rival's lengths beside the best, over all regions that were searched.
pub fn distance(optima: &[Optimum], rival: usize) -> Option<Distance> {
    let searched = || optima.iter().filter(|optimum| optimum.stop != SearchStop::TooLarge);
    searched().next()?;
    let length = searched().map(|optimum| *optimum.lengths.get(rival)?).sum::<Option<u64>>()?;
    Some(Distance { length, best: searched().filter_map(|optimum| optimum.length).sum() })
}
