//! Shortens chains of copies within a block. Models `MachineCopyPropagation` (MachineCopyPropagation.cpp).
//!
//! Its main use is the value that goes from one accumulator to another by way of a vector register.

use fixedbitset::FixedBitSet;

use super::emit::{MoveEmitter, physical_copy};
use crate::program::{BlockId, Function, InstId, Operand, OperandFlags, RegisterOperand};
use crate::target::PhysicalRegister;

/// Only the instructions that are `renamable` may be bypassed, redirected or removed.
pub fn propagate(emitter: &MoveEmitter, function: &mut Function, block: BlockId, renamable: impl Fn(InstId) -> bool) {
    if function.code(block).any(|(_, instruction)| instruction.as_copy().is_some()) {
        forward(emitter, function, block, &renamable);
        backward(emitter, function, block, &renamable);
    }
}

/// Has each copy read from the start of its chain, and removes those that change nothing.
fn forward(emitter: &MoveEmitter, function: &mut Function, block: BlockId, renamable: impl Fn(InstId) -> bool) {
    let mut order = std::mem::take(&mut function.blocks[block].order);
    let mut tracker = CopyTracker { writers: vec![None; emitter.unit_count()], copies: Vec::new() };
    order.retain(|&id| {
        let mut copy = physical_copy(&function[id]);
        if let Some((to, from)) = &mut copy {
            if let Some(source) = tracker.source(*from).filter(|&source| source == *to || emitter.joins(*to, source)) {
                *from = source;
                function[id].operands[1] = Operand::physical(source, OperandFlags::empty());
            }
            if to.first == from.first || tracker.source(*to) == Some(*from) {
                return false;
            }
        }
        if function[id].operands.contains(&Operand::Clobbers) {
            tracker.writers.fill(None);
        }
        for register in function[id].definitions().filter_map(RegisterOperand::as_physical) {
            tracker.writers[register.units()].fill(Some(tracker.copies.len()));
        }
        // A copy that overwrites a part of its source leaves the value in one place only.
        tracker.copies.push(copy.filter(|(to, from)| renamable(id) && to.halves == from.halves && !to.overlaps(*from)));
        true
    });
    function.blocks[block].order = order;
}

/// Models `CopyTracker` (MachineCopyPropagation.cpp).
struct CopyTracker {
    /// For each unit, the step that wrote it last.
    writers: Vec<Option<usize>>,
    /// For each step, the destination and the source if it was a copy.
    copies: Vec<Option<(PhysicalRegister, PhysicalRegister)>>,
}

impl CopyTracker {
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
fn backward(emitter: &MoveEmitter, function: &mut Function, block: BlockId, renamable: impl Fn(InstId) -> bool) {
    let order = std::mem::take(&mut function.blocks[block].order);
    let mut live = FixedBitSet::with_capacity(emitter.unit_count());
    for &successor in &function.blocks[block].successors {
        for register in &function.blocks[successor].live_ins {
            live.insert_range(register.units());
        }
    }
    // For each unit, the nearest position below that names it.
    let mut next_access = vec![usize::MAX; emitter.unit_count()];
    let mut next_call = usize::MAX;
    let mut kills_source = FixedBitSet::with_capacity(order.len());
    let mut erased = FixedBitSet::with_capacity(order.len());
    for (position, &id) in order.iter().enumerate().rev() {
        if function[id].is_debug() {
            continue;
        }
        if let Some((to, from)) = physical_copy(&function[id]).filter(|_| renamable(id)) {
            if !live.contains_any_in_range(to.units()) {
                erased.insert(position);
                continue;
            }
            kills_source.set(position, !live.contains_any_in_range(from.units()));
        }
        // The result's next access must be a copy that kills it, and nothing between may touch the destination.
        let redirection = || {
            let result = function[id].definitions().next()?.as_physical()?;
            let user = *next_access[result.units()].iter().min().filter(|&&user| kills_source.contains(user))?;
            let (to, from) = physical_copy(&function[order[user]])?;
            let is_clear = user < next_call && next_access[to.units()].iter().all(|&next| next >= user);
            (from == result && is_clear && emitter.can_redirect(&function[id], from, to)).then_some((user, from, to))
        };
        if function[id].moves_constant()
            && renamable(id)
            && let Some((user, from, to)) = redirection()
        {
            function[id].operands[0] = Operand::physical(to, OperandFlags::DEFINITION);
            live.remove_range(from.units());
            erased.insert(user);
        }
        let instruction = &function[id];
        if instruction.operands.contains(&Operand::Clobbers) {
            next_call = position;
        }
        for named in instruction.definitions().chain(instruction.reads()) {
            let Some(register) = named.as_physical() else { continue };
            live.set_range(register.units(), named.is_read());
            next_access[register.units()].fill(position);
        }
    }
    function.blocks[block].order = erased.zeroes().map(|position| order[position]).collect();
}
