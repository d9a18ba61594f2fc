//! What the compiler adds to a scheduled function: counter waits and nops.

mod builder;
mod counting;
mod fences;
mod flow;
mod hoisting;
mod repairs;
mod scoreboard;
mod sites;
mod spaces;
#[cfg(test)]
mod tests;
mod transfers;
mod unpacking;

use crate::hazard::{Classifier, Counters, Waitcnt, missing_states};
use crate::program::{Function, Instruction, Operand};
use crate::target::{Target, Traits};
use builder::InstructionBuilder;
#[cfg(test)]
pub use tests::random;

/// Dissolves the bundles of an allocated function, replaces its fences, and inserts the waits and
/// nops that its order needs. Does nothing on a target whose hardware interlocks everything.
pub fn insert(target: &Target, function: &mut Function) {
    let hazards = &target.hazards;
    if hazards.counters.is_empty() && hazards.repairs.is_empty() && hazards.wait_states.is_none() {
        return;
    }
    let counters = Counters::new(target);
    let mut builder = InstructionBuilder::new(target);
    let mut classifier = Classifier::new(hazards);
    let mut sites = sites::collect(function, &counters, &mut builder, &mut classifier);
    counting::run(target, &counters, function, &mut sites);
    sites::write_back(function, &sites, &counters, &mut builder);
    unpacking::apply(function, &mut builder, &mut classifier);
    repairs::insert(function, &mut builder, &mut classifier);
    insert_nops(function, &mut builder, &mut classifier);
}

/// What a fence waits for; nothing for any other instruction.
pub fn drained(target: &Target, function: &Function, instruction: &Instruction) -> Waitcnt {
    if !instruction.is(Traits::FENCE) {
        return Waitcnt::default();
    }
    fences::expand(&target.hazards, function, instruction).drained
}

/// Models the pass `post-RA-hazard-rec` (PostRAHazardRecognizer.cpp).
fn insert_nops(function: &mut Function, builder: &mut InstructionBuilder, classifier: &mut Classifier) {
    let Some(model) = &builder.target.hazards.wait_states else { return };
    let missing = missing_states(builder.target, function, classifier);
    for block in function.blocks.keys() {
        let mut order = Vec::with_capacity(function.blocks[block].order.len());
        for id in std::mem::take(&mut function.blocks[block].order) {
            let mut states = missing[id];
            while states > 0 {
                let supplied = states.min(model.longest_nop.max(1));
                let count = (model.longest_nop > 1).then_some(Operand::Immediate(i64::from(supplied) - 1));
                order.push(builder.add(function, &model.nop, Vec::from_iter(count)));
                states -= supplied;
            }
            order.push(id);
        }
        function.blocks[block].order = order;
    }
}
