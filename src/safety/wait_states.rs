//! Finds the pairs of instructions that stand closer than the target's hazard rules allow.
//!
//! The compiler pads its own code, but it does not look into inline assembly. A disassembly does not say which
//! is which, so every pair is checked.

use cranelift_entity::SecondaryMap;

use super::fault::{FaultKind, SafetyFault};
use crate::hazard::{self, Classifier, Kinds, RepairSearch};
use crate::program::{Function, InstId};
use crate::target::{Target, Traits};

pub fn too_few(target: &Target, function: &Function, classifier: &mut Classifier) -> Vec<SafetyFault> {
    let Some(model) = &target.hazards.wait_states else { return Vec::new() };
    let mut shortfalls = hazard::shortfalls(target, function, classifier);
    // LLVM pads between a write of `exec` and a memory access too, as it does for a scalar address. That is not taken
    // for a need of the hardware, since Composable Kernel's predicated loads go without it.
    let exec = target.registers.physical("exec");
    shortfalls.retain(|shortfall| {
        let is_access = function[shortfall.consumer].is(Traits::LOAD | Traits::STORE);
        !(is_access && exec.is_some_and(|exec| exec.overlaps(shortfall.register)))
    });
    // The caller keeps the first for each pair, which is to be the worst.
    for of_one_consumer in shortfalls.chunk_by_mut(|a, b| a.consumer == b.consumer) {
        of_one_consumer.sort_by_key(|shortfall| std::cmp::Reverse(shortfall.needed - shortfall.found));
    }
    let mut faults = Vec::new();
    for shortfall in shortfalls {
        let (rule, _) = model.rules.get_index(shortfall.rule).expect("a shortfall names one of the target's rules");
        let kind = FaultKind::TooFewWaitStates { rule: rule.clone(), needed: shortfall.needed, found: shortfall.found };
        faults.push(SafetyFault::new(
            target,
            function,
            kind,
            [shortfall.producer, shortfall.consumer],
            shortfall.register,
        ));
    }
    faults
}

/// The hazards that only a particular instruction ends.
pub fn unrepaired(target: &Target, function: &Function, kinds: &SecondaryMap<InstId, Kinds>) -> Vec<SafetyFault> {
    let predecessors = hazard::predecessors(function);
    let mut faults = Vec::new();
    for (rule, repair) in &target.hazards.repairs {
        let search = RepairSearch::new(target, repair, &predecessors);
        for (block, contents) in &function.blocks {
            for (position, &consumer) in contents.order.iter().enumerate() {
                let above = &contents.order[..position];
                if let Some((producer, register)) = search.producer(function, kinds, block, above, consumer) {
                    let kind = FaultKind::Unrepaired { rule: rule.clone(), opcode: repair.insert.opcode.clone() };
                    faults.push(SafetyFault::new(target, function, kind, [producer, consumer], register));
                }
            }
        }
    }
    faults
}
