//! What all instructions of one opcode share, under the conditions of a run.

use smallvec::SmallVec;

use super::issue::UnitHold;
use crate::hazard::Decoding;
use crate::program::{Instruction, RunConditions};
use crate::target::{HardwareModel, IssueCost, Opcode, Target, Traits};

/// A set of the target's distances, by position.
pub type Distances = u64;

pub struct OpcodeModel {
    pub cost: IssueCost,
    pub decoding: Decoding,
    pub is_memory_access: bool,
    pub uses_banks: bool,
    pub sets_priority: bool,
    /// Cycles of issue before its own.
    pub prefix: u32,
    /// The unit over which it sends its operands, and for how long.
    pub bus: Option<UnitHold>,
    /// The cycles for which it holds its wave; at least 1.
    pub transfer: u32,
    /// The cycles from its issue until its unit can take it.
    pub delay: u32,
    /// The distances that start at it, each with its length.
    pub starts: SmallVec<[(u32, u32); 4]>,
    /// The distances that end at it.
    pub ends: Distances,
    /// Whether its time depends on what other SIMDs do.
    pub is_shared: bool,
}

/// An opcode's cost at the run's memory latency.
pub fn run_cost(target: &Target, opcode: &Opcode, conditions: &RunConditions) -> IssueCost {
    let hardware = &target.hardware;
    let mut cost = target.cost(opcode);
    if let Some(clocks) = conditions.memory_latency
        && cost.issues
        && hardware.memory.is_access(opcode, &cost)
    {
        cost.latency = clocks.div_ceil(hardware.clocks_per_cycle.get().into());
    }
    cost
}

impl OpcodeModel {
    pub fn new(target: &Target, instruction: &Instruction, conditions: &RunConditions) -> Self {
        let hardware: &HardwareModel = &target.hardware;
        let opcode = &*instruction.opcode;
        let cost = run_cost(target, opcode, conditions);
        let rule = hardware.issue.values().rfind(|rule| rule.of.contains(opcode, &cost));
        let transfer = rule.and_then(|rule| rule.transfer).map_or(1, |cycles| cycles.get().into());
        let bus = rule.and_then(|rule| rule.bus.as_ref()).map(|name| (hardware.position_of(name), transfer));

        let mut starts = SmallVec::new();
        let mut ends = 0;
        for (position, distance) in (0..).zip(hardware.distances.values()) {
            let cycles = u32::from(distance.cycles) + if distance.after_release { cost.interval() } else { 0 };
            // A wave's next instruction is a cycle away in any case.
            if cycles > u32::from(!distance.whole_simd) && distance.from.contains(opcode, &cost) {
                starts.push((position, cycles));
            }
            if distance.to.contains(opcode, &cost) {
                ends |= 1 << position;
            }
        }

        // A permute goes through the LDS's unit, but touches no bank.
        let uses_banks = instruction.is(Traits::LOAD | Traits::STORE)
            && hardware.banks.as_ref().is_some_and(|banks| cost.unit() == Some(hardware.position_of(&banks.unit)));
        let is_limited = cost.bytes > 0 && hardware.memory.in_flight_bytes.is_some();
        let holds_shared = cost.holds.iter().chain(&bus).any(|&(unit, _)| hardware.sharers(unit) > 1);
        Self {
            decoding: Decoding::of(instruction),
            is_memory_access: hardware.memory.is_access(opcode, &cost),
            uses_banks,
            sets_priority: rule.is_some_and(|rule| rule.sets_priority),
            prefix: rule.map_or(0, |rule| rule.prefix.into()),
            bus,
            transfer,
            delay: rule.map_or(0, |rule| rule.delay.into()),
            starts,
            ends,
            is_shared: holds_shared || uses_banks || is_limited || cost.joins_waves,
            cost,
        }
    }
}
