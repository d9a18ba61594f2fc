//! The best published timing, which drives the simulator.

use std::num::{NonZeroU8, NonZeroU16};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Class, GroupShape, Opcode, Pattern, Target, Traits};
use crate::diagnostic::Diagnostic;
use crate::yaml::Fault;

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
    /// Where that figure comes from.
    pub source: String,
    /// Whether all units share one issue port.
    pub single_issue: bool,
    /// How many waves of a SIMD meet at a barrier. Without it, each belongs to another workgroup.
    pub workgroup: Option<Workgroup>,
    /// Makes the core out of order. Without it, each wave issues in order, one instruction a cycle.
    pub out_of_order: Option<OutOfOrder>,
    /// The execution units of one SIMD or core, by name.
    pub units: IndexMap<String, HardwareUnit>,
    /// By name. The last rule that matches gives an opcode's cost, so a file's own win over those that it
    /// extends. With none, the compiler's timing stands, on the units that have the same name here.
    pub rules: IndexMap<String, HardwareRule>,
}

impl Default for HardwareModel {
    fn default() -> Self {
        Self {
            note: String::new(),
            clocks_per_cycle: NonZeroU16::MIN,
            taken_branch: 0,
            source: String::new(),
            single_issue: false,
            workgroup: None,
            out_of_order: None,
            units: IndexMap::new(),
            rules: IndexMap::new(),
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
        Self { count: NonZeroU8::MIN, delay: 0, queue: 0, port: None, per_side: false, source: String::new() }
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

    fn position_of(&self, unit: &str) -> usize {
        self.units.get_index_of(unit).expect("`validate` has checked each name of a unit")
    }

    pub fn unit_name(&self, unit: usize) -> &str {
        self.units.get_index(unit).expect("a cost holds only units of its target").0
    }

    /// Refuses a rule or a port that names a unit which does not exist.
    pub(super) fn validate(&self) -> Result<(), Fault> {
        let ports = self.units.iter().map(|(name, unit)| (["hardware", "units", name, "port"], &unit.port));
        let held = self.rules.iter().flat_map(|(name, rule)| {
            [(["hardware", "rules", name, "unit"], &rule.unit), (["hardware", "rules", name, "blocks"], &rule.blocks)]
        });
        for (path, unit) in ports.chain(held) {
            if let Some(unit) = unit
                && !self.units.contains_key(unit)
            {
                let known = self.units.keys().map(String::as_str);
                return Err(Fault::new(&path, Diagnostic::unknown("unit", unit, known)));
            }
        }
        Ok(())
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
            joins_waves: rule.joins_waves,
        }
    }

    fn cost_by_compiler(&self, opcode: &Opcode) -> IssueCost {
        // A unit that only the compiler knows limits nothing.
        let same_name = |unit: usize| self.hardware.units.get_index_of(&self.compiler.units.get(unit)?.name);
        let held = opcode.timing.units.iter().filter_map(|&(unit, cycles)| Some((same_name(unit)?, cycles)));
        let latency = opcode.timing.latencies.first().copied().unwrap_or(1);
        IssueCost { issues: true, holds: held.collect(), latency, joins_waves: false }
    }
}
