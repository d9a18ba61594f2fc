//! Shortens chains of copies within a block, as LLVM's copy propagation does.
//!
//! Its main use is the value that goes from one accumulator to another by way of a vector register.

use fixedbitset::FixedBitSet;

use super::emit::{Emitter, operand, physical_copy};
use crate::program::{BlockId, Function, InstId, Operand, OperandFlags, RegisterOperand};
use crate::target::PhysicalRegister;

/// Only the copies that are `movable` may be bypassed or removed.
pub fn forward(emitter: &Emitter, function: &mut Function, block: BlockId, movable: impl Fn(InstId) -> bool) {
    let mut order = std::mem::take(&mut function.blocks[block].order);
    let mut history = History { writers: vec![None; emitter.unit_count()], copies: Vec::new() };
    let mut has_bypassed = false;
    order.retain(|&id| {
        let mut copy = physical_copy(&function[id]);
        if let Some((to, from)) = &mut copy {
            if let Some(source) = history.source(*from).filter(|&source| source == *to || emitter.joins(*to, source)) {
                *from = source;
                function[id].operands[1] = operand(source, OperandFlags::empty());
                has_bypassed = true;
            }
            if to.first == from.first || history.source(*to) == Some(*from) {
                return false;
            }
        }
        if function[id].operands.contains(&Operand::Clobbers) {
            history.writers.fill(None);
        }
        for register in function[id].definitions().filter_map(RegisterOperand::as_physical) {
            history.writers[register.units()].fill(Some(history.copies.len()));
        }
        history.copies.push(copy.filter(|(to, from)| movable(id) && to.halves == from.halves && !to.overlaps(*from)));
        true
    });
    if has_bypassed {
        drop_unread(emitter, function, block, &mut order, movable);
    }
    function.blocks[block].order = order;
}

struct History {
    /// For each unit, the step that wrote it last.
    writers: Vec<Option<usize>>,
    /// For each step, the destination and the source if it was a copy.
    copies: Vec<Option<(PhysicalRegister, PhysicalRegister)>>,
}

impl History {
    /// The register from which one copy filled this one, if both still hold that value.
    fn source(&self, register: PhysicalRegister) -> Option<PhysicalRegister> {
        let writers = &self.writers[register.units()];
        let step = (*writers.first()?)?;
        let (to, from) = self.copies[step].filter(|(to, _)| to.contains(register))?;
        let source = PhysicalRegister { first: from.first + (register.first - to.first), ..register };
        let is_intact = writers.iter().all(|&writer| writer == Some(step))
            && self.writers[source.units()].iter().all(|&writer| writer < Some(step));
        is_intact.then_some(source)
    }
}

fn drop_unread(
    emitter: &Emitter,
    function: &Function,
    block: BlockId,
    order: &mut Vec<InstId>,
    movable: impl Fn(InstId) -> bool,
) {
    let mut live = FixedBitSet::with_capacity(emitter.unit_count());
    for &successor in &function.blocks[block].successors {
        function.blocks[successor].live_ins.iter().for_each(|register| live.insert_range(register.units()));
    }
    order.reverse();
    order.retain(|&id| {
        let instruction = &function[id];
        if physical_copy(instruction).is_some_and(|(to, _)| movable(id) && !live.contains_any_in_range(to.units())) {
            return false;
        }
        for register in instruction.definitions().filter_map(RegisterOperand::as_physical) {
            live.remove_range(register.units());
        }
        for register in instruction.reads().filter(|_| !instruction.is_debug()).filter_map(RegisterOperand::as_physical)
        {
            live.insert_range(register.units());
        }
        true
    });
    order.reverse();
}
