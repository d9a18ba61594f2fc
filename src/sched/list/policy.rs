//! Whether a zone should favour latency or resources, given the work behind and ahead of it.

use super::boundary::SchedBoundary;
use super::resources::{ResourceCounts, ResourceFactors};
use super::sunits::SUnitTable;
use crate::target::CompilerModel;

/// Models `GenericSchedulerBase::CandPolicy` (MachineScheduler.h).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CandPolicy {
    pub reduce_latency: bool,
    /// The unit to spare, because it limits this zone.
    pub reduce_unit: Option<usize>,
    /// The unit to use, because it limits the rest of the region.
    pub demand_unit: Option<usize>,
}

/// The work and the latency of a whole region. What remains of them follows from what the zones have scheduled.
///
/// Models `SchedRemainder` (MachineScheduler.h).
pub struct RegionTotals<'a> {
    model: &'a CompilerModel,
    factors: &'a ResourceFactors,
    work: ResourceCounts,
    critical_path: u32,
}

impl<'a> RegionTotals<'a> {
    pub fn new(
        model: &'a CompilerModel,
        factors: &'a ResourceFactors,
        sunits: &SUnitTable<'_>,
        critical_path: u32,
    ) -> Self {
        let mut work = ResourceCounts::new(factors);
        sunits.iter().for_each(|sunit| work.add(factors, sunit));
        Self { model, factors, work, critical_path }
    }

    /// For a zone that competes with the other.
    ///
    /// Models `GenericSchedulerBase::setPolicy` (MachineScheduler.cpp).
    pub fn bidirectional_policy(&self, boundary: &SchedBoundary<'_>, is_post_ra: bool) -> CandPolicy {
        let cycle = boundary.issue.cycle();
        let latency_left = boundary.remaining_latency();
        let (busiest, work_left) = self.work.busiest_without(&boundary.resources.counts);
        // Outside the zone, either a resource or latency sets the pace.
        let is_rest_resource_limited =
            !self.model.units.is_empty() && work_left > self.factors.of_cycles(latency_left.saturating_add(1));
        let lengthens_critical_path = cycle > 0 && cycle.saturating_add(latency_left) > self.critical_path;

        let reduce_latency = (is_post_ra || lengthens_critical_path) && !is_rest_resource_limited;
        // Where one resource limits both the zone and the rest, moving its work between them gains nothing.
        if boundary.resources.critical == busiest {
            return CandPolicy { reduce_latency, ..CandPolicy::default() };
        }
        let demand_unit = if is_rest_resource_limited { busiest } else { None };
        CandPolicy { reduce_latency, reduce_unit: boundary.limiting_unit(), demand_unit }
    }

    /// Whether hiding a loop's longest path would take more iterations in flight than the buffer holds.
    /// `cyclic_path` is the latency from one iteration to the next, or 0 outside a loop.
    ///
    /// Models `GenericScheduler::checkAcyclicLatency` (MachineScheduler.cpp).
    pub fn is_acyclic_latency_limited(&self, cyclic_path: u32) -> bool {
        if self.model.buffer == 0 || cyclic_path == 0 || cyclic_path >= self.critical_path {
            return false;
        }
        // An iteration starts as often as the recurrence and the issue port allow, and lasts its critical path.
        let issue_work = self.work.of(None);
        let interval = self.factors.of_cycles(cyclic_path).max(issue_work);
        let in_flight = self.factors.of_cycles(self.critical_path).saturating_mul(issue_work).div_ceil(interval);
        in_flight > self.factors.of_micro_ops(self.model.buffer)
    }
}
