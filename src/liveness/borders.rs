//! What is live at chosen points inside a block.

use cranelift_entity::EntityRef;

use super::{LiveSet, Liveness, ended_lanes};
use crate::program::{BlockId, Function, InstId, VirtualId};
use crate::target::Lanes;

/// Live registers with their lanes, in no particular order.
pub type Live = Vec<(VirtualId, Lanes)>;

impl Liveness {
    /// What is live just above each of these ascending positions in a block's order.
    pub fn at(&self, function: &Function, block: BlockId, positions: &[usize]) -> Vec<Live> {
        let order = &function.blocks[block].order;
        let is_virtual = |id: InstId| function[id].registers().any(|operand| operand.as_virtual().is_some());
        let last = order.iter().rposition(|id| members(function, std::slice::from_ref(id)).any(is_virtual));
        let is_at_a_border = |&position: &usize| position == 0 || Some(position) > last;
        if positions.iter().all(is_at_a_border) {
            let live = |&position: &usize| if position == 0 { self.live_in(block) } else { self.live_out(block) };
            return positions.iter().map(live).map(<[_]>::to_vec).collect();
        }
        let mut snapshots: Vec<Live> = vec![Vec::new(); positions.len()];
        let mut needed = LiveSet::new(function, self.live_out(block));
        let mut listed = vec![false; function.virtuals.len()];
        let mut candidates: Vec<VirtualId> = self.live_out(block).iter().map(|&(register, _)| register).collect();
        candidates.iter().for_each(|register| listed[register.index()] = true);
        let mut reached = order.len();
        for (snapshot, &position) in snapshots.iter_mut().zip(positions).rev() {
            let position = position.min(reached);
            for instruction in members(function, &order[position..reached]).rev().map(|id| &function[id]) {
                needed.step_up(instruction);
                let read = instruction.reads().filter_map(|operand| operand.as_virtual());
                candidates.extend(read.filter(|register| !std::mem::replace(&mut listed[register.index()], true)));
            }
            reached = position;
            candidates.retain(|&register| {
                listed[register.index()] = needed.lanes(register) != 0;
                listed[register.index()]
            });
            snapshot.extend(candidates.iter().map(|&register| (register, needed.lanes(register))));
        }
        // A read of a whole tuple also needs lanes that nothing has written, and those are not live.
        let mut written = LiveSet::new(function, self.live_in(block));
        let mut reached = 0;
        for (snapshot, &position) in snapshots.iter_mut().zip(positions) {
            let position = position.clamp(reached, order.len());
            for operand in members(function, &order[reached..position]).flat_map(|id| function[id].definitions()) {
                if let Some(register) = operand.as_virtual() {
                    written.replace(register, written.lanes(register) & !ended_lanes(operand) | operand.lanes);
                }
            }
            reached = position;
            snapshot.retain_mut(|(register, lanes)| {
                *lanes &= written.lanes(*register);
                *lanes != 0
            });
        }
        snapshots
    }
}

fn members<'f>(function: &'f Function, order: &'f [InstId]) -> impl DoubleEndedIterator<Item = InstId> {
    order.iter().flat_map(|id| function.unbundled(id)).copied()
}
