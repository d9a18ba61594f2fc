//! The safety check: what final code must keep to, where the hardware does not interlock.
//!
//! It reads an allocated function with its waits and nops, whoever made it, and nothing else.

mod fault;
mod in_flight;
mod sides;
#[cfg(test)]
mod tests;
mod wait_states;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

pub use self::fault::{FaultKind, FaultSite, SafetyFault, first_new};
pub use self::sides::AccessOrder;
use crate::hazard::Classifier;
use crate::program::{Function, Instruction};
use crate::target::Target;

/// Every fault of a function: the loads used too early, and then the missing wait states, each in layout order.
pub fn check(target: &Target, function: &Function) -> Vec<SafetyFault> {
    let mut classifier = Classifier::new(&target.hazards);
    let mut kinds = SecondaryMap::new();
    for id in function.blocks.keys().flat_map(|block| function.members(block)) {
        kinds[id] = classifier.kinds(&function[id]);
    }
    let mut faults = in_flight::faults(target, function, &kinds);
    faults.extend(wait_states::too_few(target, function, &mut classifier));
    faults.extend(wait_states::unrepaired(target, function, &kinds));
    // Several paths, counters and registers may join the same two instructions.
    let mut seen = FxHashSet::default();
    faults.retain(|fault| seen.insert((fault.cause(), fault.producer.id, fault.consumer.id)));
    faults
}

/// Whether final code still has a piece of inline assembly that could not be read, and so cannot be checked.
pub fn has_unread_assembly(target: &Target, function: &Function) -> bool {
    let mut code = function.blocks.keys().flat_map(|block| function.members(block));
    !target.assembly.forms.is_empty() && code.any(|id| function[id].opcode.name == "INLINEASM")
}

/// As [`check`], for code that may have been written by hand: a compiler's own waits and nops follow any order.
pub fn check_hand_written(target: &Target, function: &Function, is_assembly: bool) -> Vec<SafetyFault> {
    let is_by_hand = is_assembly || function.instructions.values().any(Instruction::is_inline_asm);
    if is_by_hand { check(target, function) } else { Vec::new() }
}
