//! The oldest form of rematerialisation: vector constants move to their one use, if that gains a wave everywhere.

use super::def_use::DefUseInfo;
use super::scheduler::PreRaScheduler;
use super::sinking::SinkableDef;
use crate::program::{OperandFlags, VirtualId};
use crate::target::{FileKind, SchedStage};

impl PreRaScheduler<'_> {
    /// Models `PreRARematStage::sinkTriviallyRematInsts` (GCNSchedStrategy.cpp).
    pub(super) fn constant_remat_stage(&mut self) {
        let minimum = self.occupancy().minimum;
        let limiting: Vec<usize> = (0..self.regions.len()).filter(|&index| self.regions[index].is_at_minimum).collect();
        if limiting.is_empty() || self.occupancy().budget.occupancy_ceiling == minimum {
            return;
        }
        let mut constants = self.sinkable_constants();
        if constants.is_empty() {
            return;
        }
        let before = self.snapshot();
        if !limiting.iter().all(|&index| self.gain_wave_in(index, &mut constants)) {
            self.restore(before);
            self.record.sunk.clear();
            return;
        }
        self.invalidate_liveness();
        self.begin_stage(SchedStage::Rematerialize);
        (0..self.regions.len()).for_each(|index| self.measure_region(index));
        self.occupancy_mut().raise_to(minimum + 1);
        limiting.into_iter().for_each(|index| self.schedule_region(SchedStage::Rematerialize, index));
    }

    /// In the order of their registers.
    ///
    /// Models `PreRARematStage::collectRematerializableInstructions` (GCNSchedStrategy.cpp).
    fn sinkable_constants(&self) -> Vec<SinkableDef> {
        let function = &*self.function;
        let def_use = DefUseInfo::new(self.context.target, function);
        let sinkable = |register: VirtualId| {
            let class = function.virtuals[register];
            let id = def_use.only_def(register)?;
            let def = def_use.rematerializable(id).filter(|def| def.position.block != def.user.block)?;
            let is_constant = function[id].reads().all(|read| read.as_virtual().is_none())
                && function[id].definitions().all(|result| !result.is(OperandFlags::SUBREGISTER));
            let is_vector = self.context.target.registers.file(class.file).kind == FileKind::Vector;
            (is_constant && is_vector && class.alternative.is_none()).then(|| SinkableDef::new(function, id, &def))
        };
        function.virtuals.keys().filter_map(sinkable).collect()
    }

    /// Sinks the constants that are live into a region until it allows one more wave, and returns whether it does.
    fn gain_wave_in(&mut self, index: usize, constants: &mut Vec<SinkableDef>) -> bool {
        self.measure_region(index);
        loop {
            let state = &self.regions[index];
            if self.occupancy().waves(&state.pressure) > self.occupancy().minimum {
                return true;
            }
            let is_live_in = |def: &SinkableDef| state.live_in.iter().any(|&(live, _)| live == def.register);
            let Some(next) = constants.iter().position(is_live_in) else { return false };
            self.sink(&constants.remove(next), 0..self.regions.len());
            self.measure_region(index);
        }
    }
}
