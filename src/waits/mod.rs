//! What the compiler adds to a scheduled function: counter waits and nops.

mod builder;
mod counting;
mod fences;
mod flow;
mod hoisting;
mod repairs;
mod scoreboard;
mod sites;
#[cfg(test)]
mod tests;
mod transfers;
mod unpacking;

use crate::hazard::{Classifier, Counters, Limits, missing_states};
use crate::program::{Function, Instruction, Operand};
use crate::target::{Target, Traits};
use builder::Builder;

// LLVM's numbers for a GPU's address spaces.
const FLAT_SPACE: u32 = 0;
const GLOBAL_SPACE: u32 = 1;
const LOCAL_SPACE: u32 = 3;

/// Dissolves the bundles of an allocated function, replaces its fences, and inserts the waits and
/// nops that its order needs. Does nothing on a target whose hardware interlocks everything.
pub fn insert(target: &Target, function: &mut Function) {
    let hazards = &target.hazards;
    if hazards.counters.is_empty() && hazards.repairs.is_empty() && hazards.wait_states.is_none() {
        return;
    }
    let counters = Counters::new(target);
    let mut builder = Builder::new(target);
    let mut classifier = Classifier::new(hazards);
    let mut sites = sites::collect(function, &counters, &mut builder, &mut classifier);
    counting::settle(target, &counters, function, &mut sites);
    sites::write_back(function, &sites, &counters, &mut builder);
    unpacking::apply(function, &mut builder, &mut classifier);
    repairs::insert(function, &mut builder, &mut classifier);
    insert_nops(function, &mut builder, &mut classifier);
}

/// What a fence waits for; nothing for any other instruction.
pub fn drained(target: &Target, function: &Function, instruction: &Instruction) -> Limits {
    let expansion = instruction.is(Traits::FENCE).then(|| fences::expand(&target.hazards, function, instruction));
    expansion.unwrap_or_default().drained
}

fn insert_nops(function: &mut Function, builder: &mut Builder, classifier: &mut Classifier) {
    let Some(model) = &builder.target.hazards.wait_states else { return };
    let missing = missing_states(builder.target, function, classifier);
    for block in function.blocks.keys() {
        let mut order = Vec::with_capacity(function.blocks[block].order.len());
        for id in std::mem::take(&mut function.blocks[block].order) {
            let mut states = missing[id];
            while states > 0 {
                let supplied = states.min(model.longest_nop.max(1));
                order.push(builder.add(function, &model.nop, vec![Operand::Immediate(i64::from(supplied) - 1)]));
                states -= supplied;
            }
            order.push(id);
        }
        function.blocks[block].order = order;
    }
}
