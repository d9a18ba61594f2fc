//! The latency from one iteration of a single-block loop to the next.

use cranelift_entity::EntityRef;

use crate::dag::{Dag, NodeId, PathLengths, Region};
use crate::liveness::RegAccesses;
use crate::program::{Function, Register, RegisterOperand};

/// The longest recurrence through one virtual register: from a use of the value that came round the loop, to the
/// register's last def. It is 0 unless the region's block branches to itself.
///
/// Models `ScheduleDAGMILive::computeCyclicCriticalPath` (MachineScheduler.cpp).
pub fn cyclic_critical_path(
    function: &Function,
    region: &Region,
    dag: &Dag,
    paths: &PathLengths,
    accesses: &RegAccesses,
    track_lanes: bool,
) -> u32 {
    if !function.blocks[region.block].successors.contains(&region.block) {
        return 0;
    }
    let mut last_defs: Vec<Option<NodeId>> = vec![None; accesses.registers.len()];
    let mut carried_uses = Vec::new();
    for node in dag.ids() {
        for access in accesses.of(node.index()) {
            let register = access.register as usize;
            // With lanes, `collectVRegUses` leaves out an instruction that also defines the register.
            let is_use = access.read != 0 && !(track_lanes && access.written != 0);
            if is_use && last_defs[register].is_none() {
                carried_uses.push((register, node));
            }
            if access.written != 0 {
                last_defs[register] = Some(node);
            }
        }
    }
    let is_defined_outside = defined_outside(function, region);
    let mut longest = 0;
    for (register, user) in carried_uses {
        let Some(def) = last_defs[register] else { continue };
        let accessed = &accesses.registers[register];
        let Register::Virtual(id) = accessed.register else { continue };
        if accessed.live_out == 0 || is_defined_outside[id.index()] {
            continue;
        }
        // No path from the use to the def is searched for. Depths and heights each bound its length.
        let latency = dag[def].latency;
        let by_depth = paths.depth(def).saturating_add(latency).saturating_sub(paths.depth(user));
        let by_height = paths.height(user).saturating_add(latency).saturating_sub(paths.height(def));
        longest = longest.max(by_depth.min(by_height));
    }
    longest
}

/// By virtual register, whether the rest of the region's block defines it.
fn defined_outside(function: &Function, region: &Region) -> Vec<bool> {
    let order = &function.blocks[region.block].order;
    let mut is_defined = vec![false; function.virtuals.len()];
    for &id in order[..region.span.start].iter().chain(&order[region.span.end..]) {
        for register in function[id].definitions().filter_map(RegisterOperand::as_virtual) {
            is_defined[register.index()] = true;
        }
    }
    is_defined
}
