//! How much work a set of nodes gives the issue port and each unit.

use super::sunits::SUnitInfo;
use crate::target::CompilerModel;

/// Work, in a measure that makes resources of different widths comparable: any resource does the same amount of it
/// in one cycle.
pub type ResourceWork = u64;

/// Models `TargetSchedModel::getLatencyFactor`, `getMicroOpFactor` and `getResourceFactor` (TargetSchedule.h).
pub struct ResourceFactors {
    per_cycle: u32,
    per_micro_op: u32,
    /// By unit, for one cycle on one of its instances.
    per_unit_cycle: Vec<u32>,
}

impl ResourceFactors {
    pub fn new(model: &CompilerModel) -> Self {
        // Loading a target has checked that no width is 0.
        let widths = || model.units.iter().map(|unit| unit.count);
        let per_cycle = widths().fold(model.issue_width, least_common_multiple);
        Self {
            per_cycle,
            per_micro_op: per_cycle / model.issue_width,
            per_unit_cycle: widths().map(|width| per_cycle / width).collect(),
        }
    }

    /// What a resource can do in so many cycles.
    pub fn of_cycles(&self, cycles: u32) -> ResourceWork {
        u64::from(cycles) * u64::from(self.per_cycle)
    }

    pub fn of_micro_ops(&self, micro_ops: u32) -> ResourceWork {
        u64::from(micro_ops) * u64::from(self.per_micro_op)
    }

    fn of_unit(&self, unit: usize, cycles: u32) -> ResourceWork {
        u64::from(cycles) * u64::from(self.per_unit_cycle[unit])
    }
}

/// A unit's position in the model, or `None` for the issue port.
pub type ResourceId = Option<usize>;

/// Models `SchedBoundary::ExecutedResCounts` and the counts of `SchedRemainder` (MachineScheduler.h).
pub struct ResourceCounts {
    issue: ResourceWork,
    units: Vec<ResourceWork>,
}

impl ResourceCounts {
    pub fn new(factors: &ResourceFactors) -> Self {
        Self { issue: 0, units: vec![0; factors.per_unit_cycle.len()] }
    }

    pub fn of(&self, resource: ResourceId) -> ResourceWork {
        resource.map_or(self.issue, |unit| self.units[unit])
    }

    pub fn add(&mut self, factors: &ResourceFactors, sunit: &SUnitInfo<'_>) {
        self.issue += factors.of_micro_ops(sunit.micro_ops);
        for &(unit, cycles) in sunit.units {
            self.units[unit] += factors.of_unit(unit, cycles);
        }
    }

    /// The busiest resource and its work, not counting the part that is `done`. Ties go to the issue port, then to
    /// the first unit.
    ///
    /// Models `SchedBoundary::getOtherResourceCount` (MachineScheduler.cpp): what is left and what the other zone has
    /// scheduled is all but what this zone has.
    pub fn busiest_without(&self, done: &Self) -> (ResourceId, ResourceWork) {
        let mut busiest = (None, self.issue - done.issue);
        for (unit, (all, done)) in self.units.iter().zip(&done.units).enumerate() {
            if all - done > busiest.1 {
                busiest = (Some(unit), all - done);
            }
        }
        busiest
    }
}

/// The work that one zone has scheduled, and the resource that limits it.
///
/// The critical resource is not simply the busiest. A unit takes the title as soon as a node puts it ahead of the
/// holder, but the issue port only with a lead of a whole cycle.
///
/// Models `SchedBoundary::countResource` and `ZoneCritResIdx` (MachineScheduler.cpp).
pub struct ZoneResources {
    pub counts: ResourceCounts,
    pub critical: ResourceId,
}

impl ZoneResources {
    pub fn new(factors: &ResourceFactors) -> Self {
        Self { counts: ResourceCounts::new(factors), critical: None }
    }

    pub fn critical_work(&self) -> ResourceWork {
        self.counts.of(self.critical)
    }

    pub fn add(&mut self, factors: &ResourceFactors, sunit: &SUnitInfo<'_>) {
        // Each challenger meets the holder before the node's later units are counted, so the order matters.
        self.counts.issue += factors.of_micro_ops(sunit.micro_ops);
        if self.counts.issue >= self.critical_work() + factors.of_cycles(1) {
            self.critical = None;
        }
        for &(unit, cycles) in sunit.units {
            self.counts.units[unit] += factors.of_unit(unit, cycles);
            if self.counts.units[unit] > self.critical_work() {
                self.critical = Some(unit);
            }
        }
    }
}

fn least_common_multiple(a: u32, b: u32) -> u32 {
    let mut divisor = a;
    let mut rest = b;
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    (a / divisor).saturating_mul(b)
}
