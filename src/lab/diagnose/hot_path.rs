//! One function under diagnosis: its final code, the instructions of one iteration, and what they cost.

use std::sync::OnceLock;

use super::change::Dialect;
use super::finding::Cost;
use crate::compile::{Compiled, Input};
use crate::correspondence::Correspondence;
use crate::program::{Function, InstId};
use crate::reuse::Phase;
use crate::sim::{self, Relaxation};
use crate::target::Target;

/// A cause that takes less of the cycles is within twice the model's error against hardware.
pub const LEAST_SHARE: f64 = 0.1;

pub struct HotPath<'a> {
    pub input: &'a Input,
    pub target: &'a Target,
    pub dialect: Dialect,
    pub compiled: &'a Compiled,
    /// Its final code.
    pub code: &'a Function,
    /// Those that the user asked for. Without them, each version of the function has its own occupancy.
    pub asked_waves: Option<u32>,
    cycles: OnceLock<f64>,
    /// From the allocated code to the final one, and from the input to the allocated one.
    correspondences: OnceLock<[Correspondence; 2]>,
}

impl<'a> HotPath<'a> {
    pub fn new(input: &'a Input, dialect: Dialect, compiled: &'a Compiled, asked_waves: Option<u32>) -> Self {
        Self {
            input,
            target: &input.target,
            dialect,
            compiled,
            code: compiled.after(Phase::Waits),
            asked_waves,
            cycles: OnceLock::new(),
            correspondences: OnceLock::new(),
        }
    }

    pub fn waves(&self) -> u32 {
        sim::waves_within(self.target, self.code, self.asked_waves, self.compiled.occupancy)
    }

    pub fn cycles(&self) -> f64 {
        *self.cycles.get_or_init(|| sim::cycles(self.target, self.code, self.waves()))
    }

    /// The loop or, without one, the function.
    pub fn noun(&self) -> &'static str {
        if self.compiled.estimate.is_loop { "loop" } else { "function" }
    }

    /// The cost of a cause without which an iteration would take so many cycles.
    pub fn cost_against(&self, cycles: f64) -> Cost {
        let lost = (self.cycles() - cycles).max(0.0);
        Cost { cycles: lost, share: lost / self.cycles(), spills: 0, waves: 0 }
    }

    /// What a relaxation would save, if that is worth a finding.
    pub fn saving(&self, relaxation: &Relaxation) -> Option<Cost> {
        let cost = self.cost_against(sim::relaxed_cycles(self.target, self.code, self.waves(), relaxation));
        (cost.share >= LEAST_SHARE).then_some(cost)
    }

    fn correspondences(&self) -> &[Correspondence; 2] {
        self.correspondences.get_or_init(|| [self.compiled.across_waits(), self.compiled.across_allocation()])
    }

    /// What an instruction of the final code was around the post-RA scheduler.
    pub fn allocated(&self, id: InstId) -> Option<InstId> {
        if self.input.is_assembly() { None } else { self.correspondences()[0].earlier(id) }
    }

    /// What an instruction of the pre-RA scheduler's has become in the final code.
    pub fn emitted(&self, id: InstId) -> Option<InstId> {
        let [across_waits, across_allocation] = self.correspondences();
        across_waits.later(across_allocation.later(id)?)
    }

    /// What an instruction of the final code was around the pre-RA scheduler.
    pub fn selected(&self, id: InstId) -> Option<InstId> {
        let allocated = self.allocated(id)?;
        if self.compiled.input.allocated { None } else { self.correspondences()[1].earlier(allocated) }
    }
}

/// The instructions of one iteration of a function's hot loop, or of its main path.
pub fn instructions(function: &Function) -> impl Iterator<Item = InstId> {
    function.hot_blocks().into_iter().flat_map(|block| function.emitted(block))
}

pub fn spills(function: &Function) -> Vec<InstId> {
    instructions(function).filter(|&id| function[id].is_spill()).collect()
}
