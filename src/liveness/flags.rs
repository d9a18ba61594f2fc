//! Brings `undef`, `dead` and `killed` up to date after instructions have moved.

use fixedbitset::FixedBitSet;

use super::Mentions;
use crate::program::{BlockId, Function, InstId, Operand, OperandFlags};
use crate::target::{PhysicalRegister, Registers};

/// Before allocation. `order` gives each instruction's number in `mentions`, and its id.
pub fn mark_definitions(function: &mut Function, mentions: &Mentions, order: &[(usize, InstId)], by_lanes: bool) {
    let mut live = mentions.live_below(order.len());
    for &(number, id) in order.iter().rev() {
        let operands = &mut function[id].operands;
        operands
            .iter_mut()
            .filter_map(Operand::register_mut)
            .for_each(|found| found.flags.remove(OperandFlags::KILLED));
        for mention in mentions.of(number) {
            let below = live[mention.register as usize];
            live[mention.register as usize] = mention.live_above(below);
            if mention.written == 0 || !by_lanes {
                continue;
            }
            let register = mentions.registers[mention.register as usize].register;
            for operand in operands.iter_mut().filter_map(Operand::register_mut) {
                if operand.register == register && operand.is_definition() && operand.is(OperandFlags::SUBREGISTER) {
                    operand.flags.set(OperandFlags::UNDEF, below & !mention.written == 0);
                    operand.flags.set(OperandFlags::DEAD, below == 0);
                }
            }
        }
    }
}

/// After allocation: a read kills its register if no part of it is needed afterwards.
pub fn mark_kills(registers: &Registers, function: &mut Function, block: BlockId) {
    let mut live = FixedBitSet::with_capacity(registers.unit_count());
    for &next in &function.blocks[block].successors {
        function.blocks[next].live_ins.iter().for_each(|&register| set(&mut live, register, true));
    }
    for position in (0..function.blocks[block].order.len()).rev() {
        let id = function.blocks[block].order[position];
        if function[id].is_debug() {
            continue;
        }
        for operand in function.unbundled(&id).iter().flat_map(|&member| function[member].definitions()) {
            operand.as_physical().into_iter().for_each(|register| set(&mut live, register, false));
        }
        let members = function[id].members.len();
        if members > 0 {
            mark_reads(registers, &mut function[id].operands, &mut live.clone());
        }
        for member in (0..members.max(1)).rev() {
            let member = function.unbundled(&id)[member];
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
