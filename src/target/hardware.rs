//! The best published timing, which drives the simulator.

use std::num::{NonZeroU8, NonZeroU16};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::timings::within;
use super::{
    Arbitration, Banks, Class, GroupShape, IssueDistance, IssueRule, MemoryModel, Opcode, Pattern, Target, Traits,
};
use crate::diagnostic::Diagnostic;
use crate::yaml::Fault;

/// In clocks.
pub const MAX_MEMORY_LATENCY: u32 = 100_000;
const MAX_SIMDS: u32 = 8;
/// The simulator keeps a set of them in one word.
const MAX_DISTANCES: usize = 64;

/// How the machine runs code. All times are in the model's cycles.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HardwareModel {
    /// What kind of model this is; every estimate carries it.
    pub note: String,
    /// The length of a cycle in clocks.
    pub clocks_per_cycle: NonZeroU16,
    /// The cycles lost after a taken branch.
    pub taken_branch: u16,
    /// The cycles lost at a barrier by the last wave to reach it.
    pub barrier_delay: u16,
    /// The SIMDs that are simulated together, because they share units and barriers. From 1 to 8.
    pub simds: NonZeroU8,
    /// Which of a SIMD's ready waves issues.
    pub arbitration: Arbitration,
    /// Where those figures come from.
    pub source: String,
    /// Whether all units share one issue port.
    pub single_issue: bool,
    /// Which waves meet at a barrier. Without it, each wave of a SIMD belongs to another workgroup.
    pub workgroup: Option<Workgroup>,
    /// Makes the core out of order. Without it, each wave issues in order, one instruction a cycle.
    pub out_of_order: Option<OutOfOrder>,
    /// The execution units, by name. Each belongs to one SIMD or core, unless it is `shared_by` several.
    pub units: IndexMap<String, HardwareUnit>,
    /// By name. The last rule that matches gives an opcode's cost, so a file's own win over those that it
    /// extends. With none, the compiler's timing stands, on the units that have the same name here.
    pub rules: IndexMap<String, HardwareRule>,
    /// By name, for an in-order core. The last that matches says how an opcode issues.
    pub issue: IndexMap<String, IssueRule>,
    /// By name, for an in-order core, and at most 64. All that match hold.
    pub distances: IndexMap<String, IssueDistance>,
    /// The way to memory.
    pub memory: MemoryModel,
    /// Without them, bank conflicts cannot be simulated.
    pub banks: Option<Banks>,
}

impl Default for HardwareModel {
    fn default() -> Self {
        Self {
            note: String::new(),
            clocks_per_cycle: NonZeroU16::MIN,
            taken_branch: 0,
            barrier_delay: 0,
            simds: NonZeroU8::MIN,
            arbitration: Arbitration::default(),
            source: String::new(),
            single_issue: false,
            workgroup: None,
            out_of_order: None,
            units: IndexMap::new(),
            rules: IndexMap::new(),
            issue: IndexMap::new(),
            distances: IndexMap::new(),
            memory: MemoryModel::default(),
            banks: None,
        }
    }
}

/// Where to find a kernel's workgroup size, and how a workgroup spreads over the SIMDs.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Workgroup {
    /// Function attributes that list sizes in threads; the largest number of the first one present counts.
    pub attributes: Vec<String>,
    /// The threads that put one wave on each SIMD.
    pub threads_per_round: NonZeroU16,
}

/// The front end of an out-of-order core.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OutOfOrder {
    /// The size of a decoder group.
    pub group: GroupShape,
    /// The groups dispatched in a cycle, each to its own side of the core.
    pub sides: NonZeroU8,
    /// The micro-ops between dispatch and retirement.
    pub window: NonZeroU16,
    /// The cycles from a store's start until a load of the same address can start.
    pub store_to_load: u16,
    /// Where these figures come from.
    pub source: String,
}

/// One kind of execution unit.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HardwareUnit {
    /// How many there are.
    pub count: NonZeroU8,
    /// How many neighbouring SIMDs share them, and their queue.
    pub shared_by: NonZeroU8,
    /// The cycles from when an instruction lets go of the unit until its result is ready.
    pub delay: u16,
    /// How many instructions may wait for it while their waves go on. With 0, a busy unit holds the wave.
    pub queue: u8,
    /// Another unit whose issue port it shares. A port takes one instruction a cycle, from any wave.
    pub port: Option<String>,
    /// Out of order: an instruction can use only the one on the side to which its group went.
    pub per_side: bool,
    /// Where its figures come from, and those of its rules unless they say otherwise.
    pub source: String,
}

impl Default for HardwareUnit {
    fn default() -> Self {
        Self {
            count: NonZeroU8::MIN,
            shared_by: NonZeroU8::MIN,
            delay: 0,
            queue: 0,
            port: None,
            per_side: false,
            source: String::new(),
        }
    }
}

/// The cost of the opcodes that match both `class` and `opcodes`; either may be left out.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HardwareRule {
    /// Any of these classes.
    pub class: Vec<Class>,
    /// Opcode names.
    pub opcodes: Option<Pattern>,
    /// The unit that runs them. With none, they take only their issue slot.
    pub unit: Option<String>,
    /// The cycles for which they hold the unit; the compiler's figure if left out.
    pub interval: Option<u16>,
    /// The cycles from start to result; the interval and the unit's delay if left out.
    pub latency: Option<u16>,
    /// A second unit that they hold for as long.
    pub blocks: Option<String>,
    /// What one of them counts for against `memory.in_flight_bytes`.
    pub bytes: u16,
    /// They hold a wave until the others of its workgroup are there.
    pub joins_waves: bool,
    /// They take no time at all, and hand on their operands.
    pub free: bool,
    /// Where these figures come from, if not from the unit's source.
    pub source: Option<String>,
}

/// What an opcode costs on the hardware. The default is no cost at all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IssueCost {
    /// Whether it takes an issue slot.
    pub issues: bool,
    /// Positions in [`HardwareModel::units`], each with the cycles that it is held; its own unit is first.
    pub holds: SmallVec<[(usize, u32); 2]>,
    /// The cycles from its start on the unit to its result.
    pub latency: u32,
    /// What it has in flight until then.
    pub bytes: u32,
    /// Whether it is a workgroup barrier.
    pub joins_waves: bool,
}

impl IssueCost {
    /// The unit that runs it. Waits and nops have none.
    pub fn unit(&self) -> Option<usize> {
        self.holds.first().map(|&(unit, _)| unit)
    }

    /// The cycles for which it holds its own unit.
    pub fn interval(&self) -> u32 {
        self.holds.first().map_or(0, |&(_, cycles)| cycles)
    }

    /// The cycles from its start until its result is ready and its units and issue slot are free.
    pub fn duration(&self) -> u64 {
        let held = self.holds.iter().map(|&(_, cycles)| cycles);
        held.fold(self.latency, u32::max).max(self.issues.into()).into()
    }
}

impl OutOfOrder {
    /// The micro-ops that can be dispatched in a cycle.
    pub fn width(&self) -> u32 {
        u32::from(self.group.slots.get()) * u32::from(self.sides.get())
    }
}

impl HardwareModel {
    /// The position of the unit whose issue port this one uses.
    pub fn port(&self, unit: usize) -> usize {
        if self.single_issue {
            return 0;
        }
        self.units[unit].port.as_ref().map_or(unit, |shared| self.position_of(shared))
    }

    /// How many accesses the banks serve in the time for which one holds their unit. Each copy of it has its own.
    pub fn bank_rate(&self) -> Option<u32> {
        let banks = self.banks.as_ref()?;
        Some(u32::from(banks.rate.get()) * u32::from(self.units[self.position_of(&banks.unit)].count.get()))
    }

    /// How many of the simulated SIMDs share one set of this unit.
    pub fn sharers(&self, unit: usize) -> u32 {
        if self.out_of_order.is_some() { 1 } else { self.units[unit].shared_by.min(self.simds).get().into() }
    }

    pub fn position_of(&self, unit: &str) -> usize {
        self.units.get_index_of(unit).expect("`validate` has checked each name of a unit")
    }

    pub fn unit_name(&self, unit: usize) -> &str {
        self.units.get_index(unit).expect("a cost holds only units of its target").0
    }

    /// Refuses a name of a unit which does not exist, and figures that cannot be simulated.
    pub(super) fn validate(&self) -> Result<(), Fault> {
        within(&["hardware", "simds"], self.simds.get().into(), 1, MAX_SIMDS)?;
        if self.distances.len() > MAX_DISTANCES {
            let refusal = Diagnostic::limit(format!("a target has at most {MAX_DISTANCES} distances"));
            return Err(Fault::new(&["hardware", "distances"], refusal));
        }
        if let Some([lowest, highest]) = self.memory.latency_range {
            within(&["hardware", "memory", "latency_range"], highest.get(), lowest.get(), MAX_MEMORY_LATENCY)?;
        }
        for (name, unit) in &self.units {
            self.check_unit(&["hardware", "units", name, "port"], unit.port.as_ref())?;
        }
        for (name, rule) in &self.rules {
            self.check_unit(&["hardware", "rules", name, "unit"], rule.unit.as_ref())?;
            self.check_unit(&["hardware", "rules", name, "blocks"], rule.blocks.as_ref())?;
        }
        for (name, rule) in &self.issue {
            self.check_unit(&["hardware", "issue", name, "bus"], rule.bus.as_ref())?;
        }
        self.check_unit(&["hardware", "banks", "unit"], self.banks.as_ref().map(|banks| &banks.unit))
    }

    fn check_unit(&self, path: &[&str], unit: Option<&String>) -> Result<(), Fault> {
        match unit {
            Some(unit) if !self.units.contains_key(unit) => {
                Err(Fault::new(path, Diagnostic::unknown("unit", unit, self.units.keys().map(String::as_str))))
            }
            _ => Ok(()),
        }
    }
}

impl HardwareRule {
    fn matches(&self, opcode: &Opcode) -> bool {
        (self.class.is_empty() || self.class.contains(&opcode.class))
            && self.opcodes.as_ref().is_none_or(|pattern| pattern.matches(&opcode.name))
    }
}

impl Target {
    /// An opcode's unit, occupancy and latency on the hardware.
    pub fn cost(&self, opcode: &Opcode) -> IssueCost {
        let emits_nothing = matches!(opcode.class, Class::Directive | Class::Debug | Class::Meta | Class::Bundle);
        if emits_nothing || opcode.traits.contains(Traits::META) {
            return IssueCost::default();
        }
        match self.hardware.rules.values().rfind(|rule| rule.matches(opcode)) {
            Some(rule) if rule.free => IssueCost::default(),
            Some(rule) => self.cost_by_rule(rule, opcode),
            None => self.cost_by_compiler(opcode),
        }
    }

    fn cost_by_rule(&self, rule: &HardwareRule, opcode: &Opcode) -> IssueCost {
        let units = &self.hardware.units;
        let compilers_interval = || opcode.timing.units.iter().map(|&(_, cycles)| cycles).max().unwrap_or(1);
        let interval = rule.interval.map_or_else(compilers_interval, u32::from);
        let held = [&rule.unit, &rule.blocks].into_iter().flatten().map(|name| self.hardware.position_of(name));
        let delay = rule.unit.as_ref().map_or(0, |name| units[name].delay);
        let latency = rule.latency.map_or(interval.saturating_add(delay.into()), u32::from);
        IssueCost {
            issues: true,
            holds: held.map(|unit| (unit, interval)).collect(),
            latency,
            bytes: rule.bytes.into(),
            joins_waves: rule.joins_waves,
        }
    }

    fn cost_by_compiler(&self, opcode: &Opcode) -> IssueCost {
        // A unit that only the compiler knows limits nothing.
        let same_name = |unit: usize| self.hardware.units.get_index_of(&self.compiler.units.get(unit)?.name);
        let held = opcode.timing.units.iter().filter_map(|&(unit, cycles)| Some((same_name(unit)?, cycles)));
        let latency = opcode.timing.latencies.first().copied().unwrap_or(1);
        IssueCost { issues: true, holds: held.collect(), latency, ..IssueCost::default() }
    }
}
