//! A function cut down to its hot loop, which goes through the phases several times faster.
//!
//! The code around the loop is frozen into what the loop can feel of it: the registers that are live, the loads that
//! are still in flight, and the occupancy that the scheduler has settled on.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::PrimaryMap;

use crate::compile::Compiled;
use crate::liveness::Liveness;
use crate::program::{
    BlockId, Function, InstId, Instruction, LoopInfo, Operand, OperandFlags, Register, RegisterOperand, VirtualId,
};
use crate::reuse::Phase;
use crate::target::{Lanes, Opcodes, Target, Traits};

/// `whole` is a prediction of `function`, whose instructions it has under the same ids.
///
/// A function that has no loop, or is allocated already, comes back as it is.
pub fn loop_excerpt(target: &Target, function: &Function, whole: &Compiled) -> Function {
    let loops = function.loops();
    let entry = loops.reverse_post_order().first().copied();
    let hot = loops.hottest(function).filter(|_| !function.allocated);
    let Some((hot, entry)) = hot.zip(entry).filter(|&(hot, entry)| !loops.contains(hot, entry)) else {
        return function.clone();
    };
    let header = loops.header(hot);
    let liveness = Liveness::new(function);
    let live_in = liveness.live_in(header);
    let final_positions = whole.final_positions();
    let before_loop = blocks_before(&loops, header);
    let mut opcodes = Opcodes::new(target);

    let mut excerpt = function.clone();
    for block in function.blocks.keys().filter(|&block| !loops.contains(hot, block)) {
        let mut code = Vec::new();
        if block == entry {
            for &(register, _) in live_in {
                let mut defining = Instruction::new(opcodes.get("IMPLICIT_DEF"), vec![definition(function, register)]);
                defining.traits.remove(Traits::REMATERIALIZABLE);
                code.push(defining);
            }
        }
        if loops.predecessors(block).any(|predecessor| loops.contains(hot, predecessor)) {
            for &(register, lanes) in liveness.live_in(block) {
                code.push(Instruction::new(opcodes.get("KILL"), uses(function, register, lanes)));
            }
        }
        if before_loop.contains(&block) {
            let mut loads: Vec<InstId> = function.members(block).filter(|&id| feeds(&function[id], live_in)).collect();
            loads.sort_by_key(|id| final_positions.get(id));
            code.extend(loads.into_iter().map(|id| without_sources(&function[id])));
        }
        let freeze =
            |instruction: Instruction| Instruction { traits: instruction.traits | Traits::BOUNDARY, ..instruction };
        let order = code.into_iter().map(|instruction| excerpt.instructions.push(freeze(instruction))).collect();
        excerpt.blocks[block].order = order;
    }
    excerpt.attributes.occupancy = whole.after(Phase::Allocation).attributes.occupancy;
    excerpt.pin_loop(header, loops.choice(function).expect("it has a hot loop").1);
    drop_unused_instructions(&mut excerpt);
    drop_unused_registers(&mut excerpt);
    excerpt
}

/// The hot loop as a prediction has allocated it, under the same ids. What comes before it is final, and shows which
/// loads are in flight. What comes after it is gone.
pub fn allocated_excerpt(whole: &Compiled) -> Function {
    let mut excerpt = whole.after(Phase::Allocation).clone();
    let loops = excerpt.loops();
    let Some(hot) = loops.hottest(&excerpt) else { return excerpt };
    let header = loops.header(hot);
    let before_loop = blocks_before(&loops, header);
    excerpt.pin_loop(header, loops.choice(&excerpt).expect("it has a hot loop").1);
    for (block, scheduled) in whole.after(Phase::PostRa).blocks.iter().filter(|&(block, _)| !loops.contains(hot, block))
    {
        let order = if before_loop.contains(&block) { scheduled.order.clone() } else { Vec::new() };
        for &id in &order {
            excerpt[id].traits |= Traits::BOUNDARY;
        }
        excerpt.blocks[block].order = order;
    }
    excerpt
}

fn blocks_before(loops: &LoopInfo, header: BlockId) -> BTreeSet<BlockId> {
    loops.reverse_post_order().iter().copied().take_while(|&block| block != header).collect()
}

/// Whether it is a load whose result the loop's first iteration may have to wait for.
fn feeds(instruction: &Instruction, live_in: &[(VirtualId, Lanes)]) -> bool {
    let mut results = instruction.definitions().filter_map(RegisterOperand::as_virtual);
    instruction.is(Traits::LOAD)
        && instruction.is(Traits::BUFFER | Traits::FLAT | Traits::DS)
        && results.any(|result| live_in.binary_search_by_key(&result, |&(register, _)| register).is_ok())
}

fn without_sources(load: &Instruction) -> Instruction {
    let mut load = load.clone();
    for operand in load.operands.iter_mut().filter_map(Operand::register_mut) {
        if operand.as_virtual().is_some() && !operand.is_definition() {
            operand.flags = (operand.flags | OperandFlags::UNDEF) - OperandFlags::KILLED;
        }
    }
    load
}

fn definition(function: &Function, register: VirtualId) -> Operand {
    let lanes = function.virtuals[register].lanes();
    Operand::Register(RegisterOperand { register: Register::Virtual(register), lanes, flags: OperandFlags::DEFINITION })
}

/// One for each run of lanes, since no subregister has a gap.
fn uses(function: &Function, register: VirtualId, mut lanes: Lanes) -> Vec<Operand> {
    let mut operands = Vec::new();
    while lanes != 0 {
        let lowest = lanes & lanes.wrapping_neg();
        let run = lanes & !lanes.wrapping_add(lowest);
        let mut flags = OperandFlags::IMPLICIT;
        flags.set(OperandFlags::SUBREGISTER, run != function.virtuals[register].lanes());
        operands.push(Operand::Register(RegisterOperand { register: Register::Virtual(register), lanes: run, flags }));
        lanes &= !run;
    }
    operands
}

/// Each phase has tables as long as the function's own.
pub fn drop_unused_instructions(function: &mut Function) {
    let old = std::mem::take(&mut function.instructions);
    for block in function.blocks.values_mut() {
        block.order.retain(|&id| !old[id].is_debug());
        for id in &mut block.order {
            let mut instruction = old[*id].clone();
            for member in &mut instruction.members {
                *member = function.instructions.push(old[*member].clone());
            }
            *id = function.instructions.push(instruction);
        }
    }
}

/// The rest keep their order, by which the scheduler and the allocator break ties.
fn drop_unused_registers(function: &mut Function) {
    let operands = function.instructions.values().flat_map(Instruction::registers);
    let used: BTreeSet<VirtualId> = operands.filter_map(RegisterOperand::as_virtual).collect();
    let mut virtuals = PrimaryMap::new();
    let renamed: BTreeMap<VirtualId, VirtualId> =
        used.into_iter().map(|old| (old, virtuals.push(function.virtuals[old]))).collect();
    let rename = |register: Register| match register {
        Register::Virtual(old) => renamed.get(&old).copied().map(Register::Virtual),
        Register::Physical(_) => Some(register),
    };
    for instruction in function.instructions.values_mut() {
        for operand in instruction.operands.iter_mut().filter_map(Operand::register_mut) {
            operand.register = rename(operand.register).expect("each operand's register is used");
        }
    }
    let preferred = function.preferred.iter();
    function.preferred = preferred.filter_map(|(old, &hint)| Some((*renamed.get(old)?, rename(hint)?))).collect();
    function.virtuals = virtuals;
}
