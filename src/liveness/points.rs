//! What is live at chosen points inside a block.

use cranelift_entity::EntityRef;

use super::blocks::Liveness;
use super::set::{LiveRegSet, LiveRegs};
use crate::program::{BlockId, Function, InstId, Instruction, RegisterOperand, VirtualId};

impl Liveness {
    /// What is live just above each of these ascending positions in a block's order. One past the block's last
    /// instruction, or further, gives what is live out.
    ///
    /// Models `getLiveRegMap` (GCNRegPressure.h).
    pub fn at(&self, function: &Function, block: BlockId, positions: &[usize]) -> Vec<LiveRegs> {
        debug_assert!(positions.is_sorted());
        let order = &function.blocks[block].order;
        // Most blocks are one region and a branch, which needs no walk.
        let names_virtual = |id: &InstId| {
            let mut operands = members(function, std::slice::from_ref(id)).flat_map(Instruction::registers);
            operands.any(|operand| operand.as_virtual().is_some())
        };
        let last_virtual = order.iter().rposition(names_virtual);
        let is_at_an_end = |&position: &usize| position == 0 || last_virtual.is_none_or(|last| position > last);
        if positions.iter().all(is_at_an_end) {
            let live = |&position: &usize| if position == 0 { self.live_in(block) } else { self.live_out(block) };
            return positions.iter().map(|position| live(position).to_vec()).collect();
        }
        let positions: Vec<usize> = positions.iter().map(|&position| position.min(order.len())).collect();
        let mut snapshots = self.needed_at(function, block, &positions);
        self.keep_defined(function, block, &positions, &mut snapshots);
        snapshots
    }

    /// The lanes that a read lies ahead of, found upwards.
    fn needed_at(&self, function: &Function, block: BlockId, positions: &[usize]) -> Vec<LiveRegs> {
        let order = &function.blocks[block].order;
        let mut snapshots = vec![LiveRegs::new(); positions.len()];
        let mut needed = LiveRegSet::new(function, self.live_out(block));
        // Those that may be live, so that a snapshot costs their number and not that of all registers.
        let mut candidates: Vec<VirtualId> = self.live_out(block).iter().map(|&(register, _)| register).collect();
        let mut is_candidate = vec![false; function.virtuals.len()];
        for register in &candidates {
            is_candidate[register.index()] = true;
        }
        let mut reached = order.len();
        for (snapshot, &position) in snapshots.iter_mut().zip(positions).rev() {
            for instruction in members(function, &order[position..reached]).rev() {
                needed.step_up(instruction);
                for register in instruction.reads().filter_map(RegisterOperand::as_virtual) {
                    if !is_candidate[register.index()] {
                        is_candidate[register.index()] = true;
                        candidates.push(register);
                    }
                }
            }
            reached = position;
            candidates.retain(|&register| {
                is_candidate[register.index()] = needed.lanes(register) != 0;
                is_candidate[register.index()]
            });
            snapshot.extend(candidates.iter().map(|&register| (register, needed.lanes(register))));
        }
        snapshots
    }

    /// A read of a whole tuple also needs lanes that nothing has written, and those are not live.
    fn keep_defined(&self, function: &Function, block: BlockId, positions: &[usize], snapshots: &mut [LiveRegs]) {
        let order = &function.blocks[block].order;
        let mut defined = LiveRegSet::new(function, self.live_in(block));
        let mut reached = 0;
        for (snapshot, &position) in snapshots.iter_mut().zip(positions) {
            for instruction in members(function, &order[reached..position]) {
                defined.define(instruction);
            }
            reached = position;
            snapshot.retain_mut(|(register, lanes)| {
                *lanes &= defined.lanes(*register);
                *lanes != 0
            });
        }
    }
}

fn members<'f>(function: &'f Function, order: &'f [InstId]) -> impl DoubleEndedIterator<Item = &'f Instruction> {
    order.iter().flat_map(|id| function.unbundled(id)).map(|&id| &function[id])
}
