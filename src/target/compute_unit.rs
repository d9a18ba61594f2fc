//! The parts of a `hardware` section that go beyond one unit's timing: rules of issue, and what SIMDs share.

use std::num::{NonZeroU8, NonZeroU32};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Class, IssueCost, Opcode, Pattern};

/// Which of a SIMD's ready waves issues, among those of the highest priority.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Arbitration {
    /// The oldest of those in the earliest iteration.
    #[default]
    EarliestIteration,
    /// The oldest, however far ahead it is.
    Oldest,
}

/// The opcodes that meet every condition given. With none, all.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OpcodeSet {
    /// Any of these classes.
    pub class: Vec<Class>,
    /// Opcode names.
    pub opcodes: Option<Pattern>,
    /// The cycles for which they hold their unit, which tells apart the operand formats of one opcode.
    pub interval: Option<u16>,
}

impl OpcodeSet {
    pub fn contains(&self, opcode: &Opcode, cost: &IssueCost) -> bool {
        (self.class.is_empty() || self.class.contains(&opcode.class))
            && self.interval.is_none_or(|interval| u32::from(interval) == cost.interval())
            && self.opcodes.as_ref().is_none_or(|pattern| pattern.matches(&opcode.name))
    }
}

/// The least time between two instructions, whether or not one needs the other's result.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct IssueDistance {
    /// The earlier instruction.
    pub from: OpcodeSet,
    /// The later one. Others may issue in between.
    pub to: OpcodeSet,
    /// From the earlier one's issue to the later one's.
    pub cycles: u16,
    /// Whether the cycles count from when the earlier one lets go of its unit.
    pub after_release: bool,
    /// Whether it holds back the SIMD's other waves too.
    pub whole_simd: bool,
    /// Where the figure comes from.
    pub source: String,
}

/// How some opcodes leave their wave, where that is not in one cycle.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct IssueRule {
    /// The opcodes.
    pub of: OpcodeSet,
    /// Cycles of issue before the instruction itself, which pass while it waits for its unit.
    pub prefix: u8,
    /// A unit over which they send their operands. The wave is held while they do.
    pub bus: Option<String>,
    /// The cycles that this takes; 1 if left out.
    pub transfer: Option<NonZeroU8>,
    /// The cycles from their issue until their own unit can take them.
    pub delay: u8,
    /// Their first operand becomes the wave's priority.
    pub sets_priority: bool,
    /// Where these figures come from.
    pub source: String,
}

/// The way to memory, whose latency belongs to a run.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MemoryModel {
    /// The opcodes whose latency a run may state. By default, vector loads and stores.
    pub accesses: Vec<OpcodeSet>,
    /// In clocks, the latencies of a run that hits the cache and of one that loads the memory.
    pub latency_range: Option<[NonZeroU32; 2]>,
    /// What the compute unit can have on its way, by the rules' `bytes`. Beyond that, requests stay in their queue.
    pub in_flight_bytes: Option<NonZeroU32>,
    /// Where these figures come from.
    pub source: String,
}

impl Default for MemoryModel {
    fn default() -> Self {
        let accesses = vec![OpcodeSet { class: vec![Class::VmemRead, Class::VmemWrite], ..OpcodeSet::default() }];
        Self { accesses, latency_range: None, in_flight_bytes: None, source: String::new() }
    }
}

impl MemoryModel {
    pub fn is_access(&self, opcode: &Opcode, cost: &IssueCost) -> bool {
        self.accesses.iter().any(|set| set.contains(opcode, cost))
    }
}

/// The banks of the LDS, which all SIMDs share and which conflicts slow down.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Banks {
    /// The unit whose instructions go through them.
    pub unit: String,
    /// How many times as fast as that unit they are without conflicts.
    pub rate: NonZeroU8,
    /// Where the figure comes from.
    #[serde(default)]
    pub source: String,
}
