//! Whether one wait before a loop can spare it a wait in every iteration.

use fixedbitset::FixedBitSet;

use super::sites::Site;
use crate::hazard::Kinds;
use crate::program::Function;
use crate::target::{FileKind, Hoisting, PhysicalRegister, Target};

/// `is_unfinished` speaks of the counter just before the loop whose code is `body`.
pub fn pays<'a>(
    target: &Target,
    rule: &Hoisting,
    function: &Function,
    is_unfinished: impl Fn(PhysicalRegister) -> bool,
    body: impl Iterator<Item = &'a Site>,
) -> bool {
    let hazards = &target.hazards;
    let loads = Kinds::named(hazards, [&rule.loads]);
    let (with, without) = (Kinds::named(hazards, &rule.with), Kinds::named(hazards, &rule.without));
    let is_vector = |register: &PhysicalRegister| {
        let file = target.registers.file_of(*register);
        file.is_some_and(|file| target.registers.files[usize::from(file.0)].kind != FileKind::Scalar)
    };
    let mut read = FixedBitSet::with_capacity(target.registers.unit_count());
    let mut loaded = read.clone();
    let (mut qualifies, mut reads_unfinished) = (rule.with.is_none(), false);
    for site in body {
        let Some(id) = site.instruction else { continue };
        if site.kinds.meets(without) {
            return false;
        }
        qualifies |= site.kinds.meets(with);
        let registers = |written: bool| {
            let operands = function[id].registers().filter(move |operand| operand.is_definition() == written);
            operands.filter_map(|operand| operand.as_physical()).filter(is_vector)
        };
        for register in registers(false) {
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
