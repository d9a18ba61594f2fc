//! Moving one def at a time down to its user, and taking such moves back.

use super::def_use::{InstPosition, MovableDef};
use super::region_state::RegionState;
use super::remat;
use super::scheduler::PreRaScheduler;
use crate::program::{BlockId, Function, InstId, VirtualId};
use crate::target::Lanes;

/// A def with its one user.
pub struct SinkableDef {
    pub instruction: InstId,
    pub register: VirtualId,
    pub lanes: Lanes,
    pub def_block: BlockId,
    pub user_block: BlockId,
    pub user: InstId,
}

impl SinkableDef {
    pub fn new(function: &Function, instruction: InstId, def: &MovableDef) -> Self {
        Self {
            instruction,
            register: def.register,
            lanes: def.lanes,
            def_block: def.position.block,
            user_block: def.user.block,
            user: function.blocks[def.user.block].order[def.user.index],
        }
    }
}

/// The code and its regions at one time.
pub struct Snapshot {
    function: Function,
    regions: Vec<RegionState>,
}

impl PreRaScheduler<'_> {
    /// Moves a def to just above its user. `live` are the regions that its result was live into or out of.
    pub(super) fn sink(&mut self, def: &SinkableDef, live: impl Iterator<Item = usize>) {
        remat::remove(self.function, &mut self.regions, def.def_block, def.instruction);
        let index = self.function.blocks[def.user_block].order.iter().position(|&id| id == def.user);
        let index = index.expect("the user of a rematerialised def is not itself moved");
        remat::insert(self.function, &mut self.regions, InstPosition { block: def.user_block, index }, def.instruction);
        for region in live {
            let RegionState { live_in, live_out, .. } = &mut self.regions[region];
            live_in.retain(|&(register, _)| register != def.register);
            live_out.retain(|&(register, _)| register != def.register);
        }
        self.record.sunk.push(def.instruction);
    }

    pub(super) fn measure_region(&mut self, index: usize) {
        let state = &mut self.regions[index];
        let accesses = state.accesses(self.context.target, self.function);
        state.measure_pressure(self.context.target, self.function, &accesses);
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        Snapshot { function: self.function.clone(), regions: self.regions.clone() }
    }

    pub(super) fn restore(&mut self, snapshot: Snapshot) {
        *self.function = snapshot.function;
        self.regions = snapshot.regions;
    }
}
