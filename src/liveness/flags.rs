//! Brings `undef`, `dead` and `killed` up to date after instructions have moved.

use fixedbitset::FixedBitSet;

use super::accesses::RegAccesses;
use crate::program::{BlockId, Function, InstId, Operand, OperandFlags, RegisterOperand};
use crate::target::{PhysicalRegister, Registers};

/// Before allocation. `order` gives each instruction's number in `accesses`, and its id.
///
/// Models the flags that `ScheduleDAGMILive::scheduleMI` (MachineScheduler.cpp) sets through `adjustLaneLiveness`.
pub fn fix_subregister_flags(
    function: &mut Function,
    accesses: &RegAccesses,
    order: &[(usize, InstId)],
    by_lanes: bool,
) {
    let mut live = accesses.live_below(order.len());
    for &(number, id) in order.iter().rev() {
        let operands = &mut function[id].operands;
        // Before allocation a kill flag is optional, and a stale one is wrong.
        for operand in operands.iter_mut().filter_map(Operand::register_mut) {
            operand.flags.remove(OperandFlags::KILLED);
        }
        for access in accesses.of(number) {
            let below = live[access.register as usize];
            live[access.register as usize] = access.live_above(below);
            if access.written == 0 || !by_lanes {
                continue;
            }
            let register = accesses.registers[access.register as usize].register;
            for operand in operands.iter_mut().filter_map(Operand::register_mut) {
                if operand.register == register && operand.is_definition() && operand.is(OperandFlags::SUBREGISTER) {
                    // Whichever part of a tuple is now written first must not read the rest.
                    operand.flags.set(OperandFlags::UNDEF, below & !access.written == 0);
                    operand.flags.set(OperandFlags::DEAD, below == 0);
                }
            }
        }
    }
}

/// After allocation: a read kills its register if no part of it is needed afterwards.
///
/// Models `ScheduleDAGInstrs::fixupKills` (ScheduleDAGInstrs.cpp).
pub fn fix_kill_flags(registers: &Registers, function: &mut Function, block: BlockId) {
    let mut live = FixedBitSet::with_capacity(registers.unit_count());
    for &next in &function.blocks[block].successors {
        for &register in &function.blocks[next].live_ins {
            set(&mut live, register, true);
        }
    }
    for position in (0..function.blocks[block].order.len()).rev() {
        let id = function.blocks[block].order[position];
        if function[id].is_debug() {
            continue;
        }
        let defs = function.unbundled(&id).iter().flat_map(|&member| function[member].definitions());
        for register in defs.filter_map(RegisterOperand::as_physical) {
            set(&mut live, register, false);
        }
        if function[id].members.is_empty() {
            mark_reads(registers, &mut function[id].operands, &mut live);
            continue;
        }
        // A header repeats its members' reads, and must not hide the last of them.
        mark_reads(registers, &mut function[id].operands, &mut live.clone());
        for index in (0..function[id].members.len()).rev() {
            let member = function[id].members[index];
            mark_reads(registers, &mut function[member].operands, &mut live);
        }
    }
}

fn mark_reads(registers: &Registers, operands: &mut [Operand], live: &mut FixedBitSet) {
    for operand in operands.iter_mut().filter_map(Operand::register_mut).filter(|operand| !operand.is_definition()) {
        let Some(register) = operand.as_physical() else { continue };
        let is_last =
            operand.is_read() && register.units().all(|unit| !live.contains(unit)) && !registers.is_reserved(register);
        operand.flags.set(OperandFlags::KILLED, is_last);
        if operand.is_read() {
            set(live, register, true);
        }
    }
}

fn set(live: &mut FixedBitSet, register: PhysicalRegister, is_live: bool) {
    live.grow(register.units().end);
    live.set_range(register.units(), is_live);
}
