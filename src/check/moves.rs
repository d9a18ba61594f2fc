//! What the instructions that an allocator may add or remove do.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::replay::{HalfLocation, Semantics, locations};
use crate::program::{Base, Function, InstId, Instruction, Operand, OperandFlags};
use crate::target::Target;

/// The semantics of `function`'s instruction, where `function` is `before` or its allocation.
pub fn semantics(target: &Target, before: &Function, function: &Function, id: InstId) -> Semantics {
    let instruction = &function[id];
    let is_kept = |original: &Instruction| {
        let only_holds = original.opcode.name == "KILL" && original.definitions().next().is_none();
        original.as_copy().is_none() && !original.moves_constant() && !only_holds
    };
    if before.instructions.get(id).is_some_and(is_kept) {
        Semantics::Opaque
    } else if instruction.moves_constant() {
        Semantics::Pure { opcode: None }
    } else {
        transfer(target, instruction).map_or(Semantics::Opaque, |(to, from)| Semantics::Move { to, from })
    }
}

/// The computations that the allocator has added to `code`, which is that of `after`, and those that they may repeat.
pub fn rematerialised(target: &Target, before: &Function, after: &Function, code: &[InstId]) -> FxHashSet<InstId> {
    let is_added = |&id: &InstId| {
        !before.instructions.is_valid(id)
            && after[id].is_pure_computation()
            && matches!(semantics(target, before, after, id), Semantics::Opaque)
    };
    let mut found: FxHashSet<InstId> = code.iter().copied().filter(is_added).collect();
    if found.is_empty() {
        return found;
    }
    let expression = |instruction: &Instruction| {
        (instruction.opcode.name.clone(), instruction.operands.iter().map(Operand::immediate).collect::<Vec<_>>())
    };
    let added: FxHashSet<_> = found.iter().map(|&id| expression(&after[id])).collect();

    // One that reads a register with several writes may feed itself round a loop, and then no proof would end.
    let given = || before.blocks.keys().flat_map(|block| before.members(block));
    let mut writes = SecondaryMap::<_, usize>::new();
    for register in given().flat_map(|id| before[id].definitions().filter_map(|result| result.as_virtual())) {
        writes[register] += 1;
    }
    found.extend(given().filter(|&id| {
        let mut registers = before[id].registers().filter_map(|operand| operand.as_virtual());
        before[id].is_pure_computation()
            && registers.all(|register| writes[register] == 1)
            && added.contains(&expression(&before[id]))
    }));
    found
}

/// The locations that a copy, a spill or a reload writes, and those that it reads.
fn transfer(target: &Target, instruction: &Instruction) -> Option<(Vec<HalfLocation>, Vec<HalfLocation>)> {
    let name = &instruction.opcode.name;
    let files = || target.allocation.files.values();
    let spills = || files().flat_map(|rules| &rules.spills);
    let register = |position: usize| instruction.operands.get(position).and_then(Operand::register);
    let source = |position: usize| {
        let operand = register(position)?;
        Some(if operand.is(OperandFlags::UNDEF) { Vec::new() } else { locations(operand).collect() })
    };
    let results = || register(0).filter(|operand| operand.is_definition()).into_iter().flat_map(locations).collect();
    let slot = || {
        let access = instruction.accesses.first()?;
        let Base::Spill(slot) = access.base else { return None };
        let halves = i64::from(register(0)?.halves());
        let stride = i64::from(access.bytes?).checked_div(halves)?;
        Some((0..halves).map(|half| HalfLocation::Slot(slot, access.offset + half * stride)).collect())
    };
    if name == "KILL" {
        Some((results(), Vec::new()))
    } else if name == "COPY" || files().any(|rules| rules.moves.contains_key(name)) {
        Some((results(), source(1)?))
    } else if spills().any(|rule| rule.store == *name) {
        Some((slot()?, source(0)?))
    } else if spills().any(|rule| rule.reload == *name) {
        Some((results(), slot()?))
    } else {
        None
    }
}
