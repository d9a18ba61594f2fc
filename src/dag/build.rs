//! Builds a region's graph in one walk from its last instruction to its first.

use super::latency::Latencies;
use super::memory::MemoryOrder;
use super::registers::RegisterOrder;
use super::{Dag, Reason, Region};
use crate::program::Function;
use crate::target::{Target, Traits};

/// The dependences that any order of the region must respect.
pub fn build(target: &Target, function: &Function, region: &Region) -> Dag {
    let instructions = region.instructions(function).iter().copied().filter(|&id| !function[id].is_debug());
    let mut dag = Dag::new(instructions, region.boundary(function));
    let latencies = Latencies { model: &target.compiler, function };
    let mut registers = RegisterOrder::new(target, latencies);
    let mut memory = MemoryOrder::new(target, function);
    registers.add_exit(&mut dag, region.block);
    for node in dag.ids().rev() {
        let Some(id) = dag[node].instruction else { continue };
        let instruction = &function[id];
        let latency = latencies.of_instruction(instruction);
        dag[node].latency = latency;
        registers.add(&mut dag, node, instruction);
        // A result that nothing here reads is taken to be needed as soon as the region ends.
        let is_unread = dag[node].successors.iter().all(|edge| edge.reason != Reason::Data);
        let has_result =
            || instruction.is(Traits::LOAD) || instruction.definitions().any(|found| found.as_virtual().is_some());
        if latency > 1 && is_unread && has_result() {
            dag.order(node, dag.exit(), Reason::Artificial, latency - 1);
        }
        memory.add(&mut dag, node, id);
    }
    dag
}
