//! Whether one wait before a loop can spare it a wait in every iteration.

use fixedbitset::FixedBitSet;

use super::sites::WaitSite;
use crate::hazard::{Kinds, is_vector};
use crate::program::Function;
use crate::target::{Hoisting, PhysicalRegister, Target};

/// `is_unfinished` speaks of the counter just before the loop whose code is `body`.
/// Models `SIInsertWaitcnts::getPreheaderFlushFlags` (SIInsertWaitcnts.cpp).
pub fn should_flush<'a>(
    target: &Target,
    rule: &Hoisting,
    function: &Function,
    is_unfinished: impl Fn(PhysicalRegister) -> bool,
    body: impl Iterator<Item = &'a WaitSite>,
) -> bool {
    let hazards = &target.hazards;
    let loads = Kinds::named(hazards, [&rule.loads]);
    let with = Kinds::named(hazards, &rule.with);
    let without = Kinds::named(hazards, &rule.without);
    let mut read = FixedBitSet::with_capacity(target.registers.unit_count());
    let mut loaded = read.clone();
    let mut qualifies = rule.with.is_none();
    let mut reads_unfinished = false;
    for site in body {
        let Some(id) = site.instruction else { continue };
        if site.kinds.meets(without) {
            return false;
        }
        qualifies |= site.kinds.meets(with);
        let registers = |written: bool| {
            let operands = function[id].registers().filter(move |operand| operand.is_definition() == written);
            operands.filter_map(|operand| operand.as_physical()).filter(|&register| is_vector(target, register))
        };
        for register in registers(false) {
            // The loop waits for a load of its own, which covers those before the loop too.
            if register.units().any(|unit| loaded.contains(unit)) {
                return false;
            }
            read.extend(register.units());
            reads_unfinished |= is_unfinished(register);
        }
        if site.kinds.meets(loads) {
            loaded.extend(registers(true).flat_map(PhysicalRegister::units));
        }
    }
    qualifies && reads_unfinished && (rule.allows_prefetch || read.is_disjoint(&loaded))
}
