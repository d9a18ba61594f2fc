//! Two results of one scheduler on one function: the model's and the compiler's.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::program::{BlockId, Function, InstId, Instruction, Operand, OperandFlags, RegisterOperand};

/// What a scheduler leaves alone: the opcode and the operands of an instruction, or of each member of a bundle.
type Identity<'a> = Vec<(&'a str, Vec<Operand>)>;

fn identity(function: &Function, id: InstId) -> Identity<'_> {
    let members = function.unbundled(&id).iter().map(|&member| &function[member]);
    members.map(|member| (member.opcode.name.as_str(), plain_operands(member).collect())).collect()
}

/// Without the flags that scheduling rewrites, and the implicit operands that llc's parser does.
pub(super) fn plain_operands(instruction: &Instruction) -> impl Iterator<Item = Operand> {
    instruction.operands.iter().filter_map(|operand| match *operand {
        Operand::Register(found) if found.is(OperandFlags::IMPLICIT) && found.as_physical().is_some() => None,
        Operand::Register(found) => Some(Operand::Register(RegisterOperand { flags: OperandFlags::empty(), ..found })),
        other => Some(other),
    })
}

/// The first position, among the instructions of `block` that emit code, at which two versions differ.
pub fn first_difference(predicted: &Function, actual: &Function, block: BlockId) -> Option<usize> {
    let mut ours = predicted.emitted(block);
    let mut theirs = actual.emitted(block);
    let mut position = 0;
    loop {
        match (ours.next(), theirs.next()) {
            (None, None) => return None,
            (Some(one), Some(other)) if is_same(&predicted[one], &actual[other]) => position += 1,
            _ => return Some(position),
        }
    }
}

fn is_same(one: &Instruction, other: &Instruction) -> bool {
    one.opcode.name == other.opcode.name && plain_operands(one).eq(plain_operands(other))
}

/// Puts `predicted` in the order of `actual`, and returns the blocks in which that was another.
///
/// Instructions keep their ids. One that only the compiler has, such as a rematerialised constant, gets a new id.
pub fn adopt_order(predicted: &mut Function, actual: &Function) -> Vec<BlockId> {
    // No scheduler adds or removes a block, but the pass behind AMDGPU's may drop the last ones.
    let blocks = predicted.blocks.keys().take(actual.blocks.len());
    let differing: Vec<BlockId> =
        blocks.filter(|&block| first_difference(predicted, actual, block).is_some()).collect();

    // One pool for all these blocks, since a definition may have been sunk from one into another.
    let mut unclaimed: FxHashMap<Identity, VecDeque<InstId>> = FxHashMap::default();
    for &id in differing.iter().flat_map(|&block| &predicted.blocks[block].order) {
        unclaimed.entry(identity(predicted, id)).or_default().push_back(id);
    }
    let mut counterparts = FxHashMap::default();
    for &id in differing.iter().flat_map(|&block| &actual.blocks[block].order) {
        if let Some(counterpart) = unclaimed.get_mut(&identity(actual, id)).and_then(VecDeque::pop_front) {
            counterparts.insert(id, counterpart);
        }
    }

    for &block in &differing {
        let mut order = Vec::new();
        for id in &actual.blocks[block].order {
            order.push(counterparts.get(id).copied().unwrap_or_else(|| copy_instruction(actual, *id, predicted)));
        }
        predicted.blocks[block].order = order;
    }
    for class in actual.virtuals.values().skip(predicted.virtuals.len()) {
        predicted.virtuals.push(*class);
    }
    differing
}

fn copy_instruction(from: &Function, id: InstId, to: &mut Function) -> InstId {
    let members = from[id].members.iter().map(|&member| copy_instruction(from, member, to)).collect();
    // Its line and its memory operands point into another module.
    to.instructions.push(Instruction { members, origin: None, accesses: Default::default(), ..from[id].clone() })
}
