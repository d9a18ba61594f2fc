//! The best order of a small region, by exact search.

mod bounds;
mod machine;
mod search;
#[cfg(test)]
mod tests;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use self::machine::{NodeBits, RegionMachine};
use crate::compile::Positions;
use crate::dag::{self, Region};
use crate::program::{Function, InstId};
use crate::target::Target;

/// The most instructions in a region that is searched.
pub const LARGEST_SEARCHED: usize = NodeBits::BITS as usize;

/// The search of one region. A length is the cycles that one wave takes to run it once, on an idle machine.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Optimum {
    /// The name of the target.
    pub target: String,
    /// The number of the region's block.
    pub block: u32,
    /// What the compiler's assembly calls that block, else `bb.N`.
    pub block_name: String,
    /// The instructions in the region.
    pub instructions: usize,
    /// Why the search stopped.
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
#[non_exhaustive]
pub enum SearchStop {
    /// No order is shorter than the one found.
    Proven,
    /// It ran out of steps.
    Budget,
    /// The region was not searched.
    TooLarge,
}

/// One contender's lengths beside the best, summed over the regions that were searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct OptimalityGap {
    /// Of the contender's orders.
    pub length: u64,
    /// Of the best orders found.
    pub best: u64,
}

/// Searches the hot regions of a function without directives, and prices the order that each contender gave them:
/// the final positions of `plain`'s instructions.
pub fn optima(
    target: &Target,
    name: &str,
    plain: &Function,
    contenders: &[Option<Positions>],
    budget: u64,
) -> Vec<Optimum> {
    let regions = plain.hot_blocks().into_iter().flat_map(|block| dag::regions(target, plain, block));
    let regions: Vec<Region> = regions.filter(|region| region.span.len() > 1).collect();
    regions.par_iter().map(|region| optimum(target, name, plain, region, contenders, budget)).collect()
}

fn optimum(
    target: &Target,
    name: &str,
    plain: &Function,
    region: &Region,
    contenders: &[Option<Positions>],
    budget: u64,
) -> Optimum {
    let ids: Vec<InstId> = region.instructions(plain).iter().copied().filter(|&id| !plain[id].is_debug()).collect();
    let unsearched = Optimum {
        target: name.to_owned(),
        block: plain.blocks[region.block].number,
        block_name: plain.blocks[region.block].name(),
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
    let machine = RegionMachine::of_region(target, plain, &dag::build(target, plain, region));
    let order_of = |positions: &Positions| {
        // Allocation may have removed some of the region's instructions. Those that it added have no node.
        let position = |&node: &usize| positions.get(plain.unbundled(&ids[node]).first()?);
        let mut nodes: Vec<usize> = (0..ids.len()).filter(|node| position(node).is_some()).collect();
        nodes.sort_by_key(position);
        machine.completed(nodes.into_iter())
    };
    let orders: Vec<Option<Vec<usize>>> = contenders.iter().map(|positions| positions.as_ref().map(order_of)).collect();
    let found = search::shortest(&machine, orders.iter().flatten(), budget);
    Optimum {
        stop: if found.lower_bound == found.length { SearchStop::Proven } else { SearchStop::Budget },
        steps: found.steps,
        length: Some(found.length),
        lower_bound: Some(found.lower_bound),
        order: found.order.iter().map(|&node| plain[ids[node]].opcode.name.to_string()).collect(),
        lengths: orders.iter().map(|order| order.as_ref().map(|order| machine.length(order))).collect(),
        ..unsearched
    }
}

/// Absent where no region was searched, or the contender failed.
pub fn distance(optima: &[Optimum], contender: usize) -> Option<OptimalityGap> {
    let mut gap = None;
    for optimum in optima {
        let Some(best) = optimum.length else { continue };
        let sums = gap.get_or_insert(OptimalityGap { length: 0, best: 0 });
        sums.length += optimum.lengths[contender]?;
        sums.best += best;
    }
    gap
}
