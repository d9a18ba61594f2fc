//! The compiler's model as a target file writes it: units, and named timings for rules to combine.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{CompilerModel, NameList, ProcResource, Queueing, SchedClass, Scheduling};
use crate::diagnostic::Diagnostic;
use crate::yaml::Fault;

/// Keeps sums over a region well inside 32 bits.
const MAX_CYCLES: u32 = 10_000;
const MAX_COUNT: u32 = 64;

/// What LLVM believes about the machine.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CompilerSection {
    /// Where the figures come from, or that they are estimates.
    source: String,
    /// Micro-ops issued in a cycle.
    issue_width: u32,
    /// Micro-ops in flight: 0 and 1 are in order, more is out of order.
    buffer: u32,
    /// The latency of a load that has no timing.
    load_latency: u32,
    /// In LLVM's order, which breaks ties between equally busy units.
    units: IndexMap<String, UnitEntry>,
    /// The names that an opcode rule's `timing` may list.
    timings: IndexMap<String, TimingEntry>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct UnitEntry {
    count: u32,
    queueing: Queueing,
}

/// A share of an instruction's cost. A rule that lists several adds them up.
/// Models `WriteRes` and `ReadAdvance` (TargetSchedule.td).
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct TimingEntry {
    /// The latency of the next register that the instruction defines.
    latency: Option<u32>,
    /// Without it, 1 if there are both a latency and units, and otherwise 0.
    micro_ops: Option<u32>,
    /// The cycles for which each unit is held.
    units: IndexMap<String, u32>,
    /// Cycles added to the latency of the next register that the instruction reads.
    read_delay: Option<i16>,
    /// Whether it starts a decoder group.
    begins_group: bool,
    /// Whether it ends a decoder group.
    ends_group: bool,
}

pub(super) fn within(path: &[&str], value: u32, least: u32, most: u32) -> Result<(), Fault> {
    if (least..=most).contains(&value) {
        return Ok(());
    }
    Err(Fault::new(path, Diagnostic::new(format!("`{}` must be from {least} to {most}, not {value}", path.join(".")))))
}

impl CompilerSection {
    pub fn model(&self, scheduling: Scheduling) -> Result<CompilerModel, Fault> {
        self.validate()?;
        let unit = |(name, entry): (&String, &UnitEntry)| ProcResource {
            name: name.clone(),
            count: entry.count,
            queueing: entry.queueing,
        };
        Ok(CompilerModel {
            source: self.source.clone(),
            issue_width: self.issue_width,
            buffer: self.buffer,
            load_latency: self.load_latency,
            units: self.units.iter().map(unit).collect(),
            scheduling,
        })
    }

    fn validate(&self) -> Result<(), Fault> {
        within(&["compiler", "issue_width"], self.issue_width, 1, MAX_COUNT)?;
        within(&["compiler", "buffer"], self.buffer, 0, MAX_CYCLES)?;
        within(&["compiler", "load_latency"], self.load_latency, 0, MAX_CYCLES)?;
        for (name, unit) in &self.units {
            within(&["compiler", "units", name, "count"], unit.count, 1, MAX_COUNT)?;
        }
        for (name, timing) in &self.timings {
            within(&["compiler", "timings", name, "latency"], timing.latency.unwrap_or(0), 0, MAX_CYCLES)?;
            within(&["compiler", "timings", name, "micro_ops"], timing.micro_ops.unwrap_or(0), 0, MAX_COUNT)?;
            for (unit, &cycles) in &timing.units {
                let path = ["compiler", "timings", name, "units", unit];
                within(&path, cycles, 1, MAX_CYCLES)?;
                if !self.units.contains_key(unit) {
                    let known = self.units.keys().map(String::as_str);
                    return Err(Fault::new(&path, Diagnostic::unknown("unit", unit, known)));
                }
            }
        }
        Ok(())
    }

    pub fn check_names(&self, names: &NameList) -> Result<(), Diagnostic> {
        if names.0.len() > MAX_COUNT as usize {
            return Err(Diagnostic::limit(format!("a rule lists at most {MAX_COUNT} timings")));
        }
        match names.0.iter().find(|name| !self.timings.contains_key(*name)) {
            Some(name) => Err(Diagnostic::unknown("timing", name, self.timings.keys().map(String::as_str))),
            None => Ok(()),
        }
    }

    /// The sum of the named timings; no names leave an opcode outside the model.
    pub fn combine(&self, names: &NameList) -> SchedClass {
        let mut sum = SchedClass { modelled: !names.0.is_empty(), ..SchedClass::default() };
        for name in &names.0 {
            let entry = self.timings.get(name).expect("a rule's timings are checked when the target is loaded");
            sum.latencies.extend(entry.latency);
            sum.micro_ops += entry.micro_ops.unwrap_or((entry.latency.is_some() && !entry.units.is_empty()).into());
            sum.read_delays.extend(entry.read_delay.map(i32::from));
            sum.begins_group |= entry.begins_group;
            sum.ends_group |= entry.ends_group;
            for (unit, &cycles) in &entry.units {
                let unit = self.units.get_index_of(unit).expect("so are a timing's units");
                match sum.units.binary_search_by_key(&unit, |&(unit, _)| unit) {
                    Ok(position) => sum.units[position].1 += cycles,
                    Err(position) => sum.units.insert(position, (unit, cycles)),
                }
            }
        }
        sum
    }
}
