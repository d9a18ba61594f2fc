//! One virtual register for each connected set of values, which LLVM's machine verifier insists on.
//!
//! A workload may assign a value anew without reading it, as an unrolled loop does with its prefetched data.

use cranelift_entity::SecondaryMap;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use crate::liveness::{LiveRegSet, Liveness};
use crate::program::{
    BlockId, Function, InstId, Instruction, Operand, OperandFlags, Register, RegisterOperand, VirtualId,
};

/// Models `ConnectedVNInfoEqClasses` (LiveInterval.h). A value is a position in `classes`.
struct ValueClasses {
    classes: UnionFind<usize>,
    /// What a register holds as a block is entered, where that is ever read.
    entering: FxHashMap<(BlockId, VirtualId), usize>,
    /// The entries of `entering` that are not yet joined with their blocks' predecessors.
    pending: Vec<(BlockId, VirtualId)>,
}

impl ValueClasses {
    fn on_entry(&mut self, block: BlockId, register: VirtualId) -> usize {
        *self.entering.entry((block, register)).or_insert_with(|| {
            self.pending.push((block, register));
            self.classes.new_set()
        })
    }
}

/// A write to a part keeps the other parts, and so reads the register too.
fn reads(instruction: &Instruction, register: VirtualId) -> bool {
    let mut mentions = instruction.registers().filter(|operand| operand.as_virtual() == Some(register));
    mentions
        .any(|operand| operand.is_read() || operand.is(OperandFlags::SUBREGISTER) && !operand.is(OperandFlags::UNDEF))
}

/// Gives a register of its own to each write of a part that nothing reads, as `RenameIndependentSubregs` would have.
///
/// llc's scheduler does not mark such a write `dead` when it moves it below the last use of the other parts.
pub fn isolate_dead_parts(function: &mut Function) {
    let liveness = Liveness::new(function);
    let mut has_lost_write = SecondaryMap::<VirtualId, bool>::new();
    let mut first_writes = Vec::new();
    for block in function.blocks.keys() {
        let mut live = LiveRegSet::new(function, liveness.live_out(block));
        for id in function.blocks[block].order.clone().into_iter().rev() {
            let old = function[id].clone();
            for (position, operand) in old.operands.iter().enumerate() {
                let part = operand.register().filter(|it| it.is_definition() && it.is(OperandFlags::SUBREGISTER));
                let Some((part, register)) = part.and_then(|part| Some((part, part.as_virtual()?))) else { continue };
                // It may be tied to such a read.
                let is_updated = old.reads().any(|read| read.register == part.register && read.lanes == part.lanes);
                if live.lanes(register) & part.lanes == 0 && !is_updated {
                    let own = Register::Virtual(function.virtuals.push(function.virtuals[register]));
                    let flags = part.flags | OperandFlags::DEAD | OperandFlags::UNDEF;
                    function[id].operands[position] =
                        Operand::Register(RegisterOperand { register: own, flags, ..*part });
                    has_lost_write[register] = true;
                } else if live.lanes(register) & !part.lanes == 0 {
                    first_writes.push((id, position, register));
                }
            }
            live.step_up(&old);
        }
    }
    // The write that has gone may have been the one that was marked as reading no other part.
    for (id, position, _) in first_writes.into_iter().filter(|&(.., register)| has_lost_write[register]) {
        function[id].operands[position].register_mut().expect("it is a write").flags |= OperandFlags::UNDEF;
    }
}

/// Returns how many registers it has added.
pub fn split(function: &mut Function) -> usize {
    let mut values =
        ValueClasses { classes: UnionFind::new_empty(), entering: FxHashMap::default(), pending: Vec::new() };
    let mut leaving = SecondaryMap::<BlockId, FxHashMap<VirtualId, usize>>::new();
    let mut mentions: Vec<(InstId, usize, usize)> = Vec::new();
    for block in function.blocks.keys() {
        for (id, instruction) in function.code(block) {
            for (position, operand) in instruction.operands.iter().enumerate() {
                let Some(register) = operand.register().and_then(|operand| operand.as_virtual()) else { continue };
                let value = match leaving[block].get(&register) {
                    _ if !reads(instruction, register) => values.classes.new_set(),
                    Some(&value) => value,
                    None => values.on_entry(block, register),
                };
                leaving[block].insert(register, value);
                mentions.push((id, position, value));
            }
        }
    }
    let loops = function.loops();
    while let Some((block, register)) = values.pending.pop() {
        for before in loops.predecessors(block) {
            let last = leaving[before].get(&register).copied().unwrap_or_else(|| values.on_entry(before, register));
            values.classes.union(values.entering[&(block, register)], last);
        }
    }

    // The first class of each register keeps it.
    let count = function.virtuals.len();
    let mut is_taken = SecondaryMap::<VirtualId, bool>::new();
    let mut registers = FxHashMap::<usize, VirtualId>::default();
    for (id, position, value) in mentions {
        let Operand::Register(operand) = &mut function.instructions[id].operands[position] else {
            unreachable!("only registers are mentioned")
        };
        let old = operand.as_virtual().expect("only virtual registers are mentioned");
        let new = registers.entry(values.classes.find_mut(value)).or_insert_with(|| {
            if std::mem::replace(&mut is_taken[old], true) {
                function.virtuals.push(function.virtuals[old])
            } else {
                old
            }
        });
        operand.register = Register::Virtual(*new);
    }
    function.virtuals.len() - count
}
