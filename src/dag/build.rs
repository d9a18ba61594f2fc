//! Builds a region's DAG in one walk from its last instruction to its first.

use super::latency::{Latencies, RegDef, read_delay};
use super::memory::MemoryDeps;
use super::phys_regs::PhysRegDeps;
use super::virt_regs::VirtRegDeps;
use super::{Dag, DepKind, NodeId, Region};
use crate::program::{Function, Instruction, Register};
use crate::target::{Target, Traits};

/// The dependences that any order of the region must respect.
///
/// Models `ScheduleDAGInstrs::buildSchedGraph` (ScheduleDAGInstrs.cpp).
pub fn build(target: &Target, function: &Function, region: &Region) -> Dag {
    let instructions = region.instructions(function).iter().copied().filter(|&id| !function[id].is_debug());
    let mut dag = Dag::new(instructions, region.boundary(function));
    let debug_in_bundle_counts = target.profile.scheduler.debug_in_bundle_counts;
    let latencies = Latencies { model: &target.compiler, function, debug_in_bundle_counts };
    let mut virt_regs = VirtRegDeps::new(target, latencies, &dag);
    let mut phys_regs = PhysRegDeps::new(target, latencies, &dag);
    let mut memory = MemoryDeps::new(target, function);

    virt_regs.add_exit_uses(&mut dag);
    phys_regs.add_exit_uses(&dag, region.block);
    for node in dag.ids().rev() {
        let id = dag.instruction(node);
        let instruction = &function[id];
        let stated = function.stated.as_ref().and_then(|stated| stated.nodes[id].latency);
        dag[node].latency = stated.unwrap_or_else(|| latencies.of_instruction(instruction));
        add_register_deps(&mut dag, &mut virt_regs, &mut phys_regs, node, instruction);
        add_exit_latency(&mut dag, node, instruction);
        memory.add(&mut dag, node, id);
    }
    if let Some(stated) = &function.stated {
        super::stated::add_edges(&mut dag, function, stated);
    }
    dag
}

fn add_register_deps(
    dag: &mut Dag,
    virt_regs: &mut VirtRegDeps<'_>,
    phys_regs: &mut PhysRegDeps<'_>,
    node: NodeId,
    instruction: &Instruction,
) {
    // Defs go first: walking upwards, an instruction's defs lie below its uses.
    for (position, operand) in instruction.definitions().enumerate() {
        let def = RegDef { node, instruction, position, operand };
        match operand.register {
            Register::Virtual(register) => virt_regs.add_def(dag, def, register),
            Register::Physical(register) => phys_regs.add_def(dag, def, register),
        }
    }
    // The model numbers only the operands that read a value, so an `undef` use takes no position.
    let mut position = 0;
    for operand in instruction.registers().filter(|operand| !operand.is_definition()) {
        let delay = read_delay(instruction, position);
        position += usize::from(operand.is_read());
        match operand.register {
            Register::Virtual(_) => virt_regs.add_use(dag, node, operand, delay),
            Register::Physical(_) => phys_regs.add_use(dag, node, instruction, operand, delay),
        }
    }
}

/// A result that nothing in the region reads is taken to be needed as soon as the region ends.
fn add_exit_latency(dag: &mut Dag, node: NodeId, instruction: &Instruction) {
    let latency = dag[node].latency;
    if latency <= 1 || dag[node].successors.iter().any(|edge| edge.reason == DepKind::Data) {
        return;
    }
    if instruction.is(Traits::LOAD) || instruction.definitions().any(|def| def.as_virtual().is_some()) {
        dag.order(node, dag.exit(), DepKind::Artificial, latency - 1);
    }
}
