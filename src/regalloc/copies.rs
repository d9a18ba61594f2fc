//! Shortens chains of copies within a block, as LLVM's copy propagation does.
//!
//! Its main use is the value that goes from one accumulator to another by way of a vector register.

use fixedbitset::FixedBitSet;

use super::emit::{Emitter, operand, physical_copy};
use crate::program::{BlockId, Function, InstId, Operand, OperandFlags, RegisterOperand};
use crate::target::PhysicalRegister;

/// Only the instructions that are `movable` may be bypassed, redirected or removed.
pub fn propagate(emitter: &Emitter, function: &mut Function, block: BlockId, movable: impl Fn(InstId) -> bool) {
    if function.code(block).any(|(_, instruction)| instruction.as_copy().is_some()) {
        forward(emitter, function, block, &movable);
        backward(emitter, function, block, &movable);
    }
}

/// Has each copy read from the start of its chain, and removes those that change nothing.
fn forward(emitter: &Emitter, function: &mut Function, block: BlockId, movable: impl Fn(InstId) -> bool) {
    let mut order = std::mem::take(&mut function.blocks[block].order);
    let mut history = History { writers: vec![None; emitter.unit_count()], copies: Vec::new() };
    order.retain(|&id| {
        let mut copy = physical_copy(&function[id]);
        if let Some((to, from)) = &mut copy {
            if let Some(source) = history.source(*from).filter(|&source| source == *to || emitter.joins(*to, source)) {
                *from = source;
                function[id].operands[1] = operand(source, OperandFlags::empty());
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

/// Removes the copies that nothing reads, and has a constant go straight to where its only copy took it.
fn backward(emitter: &Emitter, function: &mut Function, block: BlockId, movable: impl Fn(InstId) -> bool) {
    let mut order = std::mem::take(&mut function.blocks[block].order);
    let mut live = FixedBitSet::with_capacity(emitter.unit_count());
    for &successor in &function.blocks[block].successors {
        function.blocks[successor].live_ins.iter().for_each(|register| live.insert_range(register.units()));
    }
    // For each unit, the nearest position below that names it.
    let mut next_mention = vec![usize::MAX; emitter.unit_count()];
    let mut next_call = usize::MAX;
    let mut ends_its_source = FixedBitSet::with_capacity(order.len());
    let mut gone = FixedBitSet::with_capacity(order.len());
    for (position, &id) in order.iter().enumerate().rev() {
        if function[id].is_debug() {
            continue;
        }
        if let Some((to, from)) = physical_copy(&function[id]).filter(|_| movable(id)) {
            if !live.contains_any_in_range(to.units()) {
                gone.insert(position);
                continue;
            }
            ends_its_source.set(position, !live.contains_any_in_range(from.units()));
        }
        let redirection = || {
            let result = function[id].definitions().next()?.as_physical()?;
            let user = *next_mention[result.units()].iter().min().filter(|&&user| ends_its_source.contains(user))?;
            let (to, from) = physical_copy(&function[order[user]])?;
            let is_clear = user < next_call && next_mention[to.units()].iter().all(|&next| next >= user);
            (from == result && is_clear && emitter.can_redirect(&function[id], from, to)).then_some((user, from, to))
        };
        if let Some((user, from, to)) = (function[id].moves_constant() && movable(id)).then(redirection).flatten() {
            function[id].operands[0] = operand(to, OperandFlags::DEFINITION);
            live.remove_range(from.units());
            gone.insert(user);
        }
        let instruction = &function[id];
        if instruction.operands.contains(&Operand::Clobbers) {
            next_call = position;
        }
        for named in instruction.definitions().chain(instruction.reads()) {
            let Some(register) = named.as_physical() else { continue };
            live.set_range(register.units(), named.is_read());
            next_mention[register.units()].fill(position);
        }
    }
    let mut positions = 0..;
    order.retain(|_| positions.next().is_some_and(|position| !gone.contains(position)));
    function.blocks[block].order = order;
}
