//! Whether a region's new order may stay.
//!
//! The rule: an order within the critical limits stays. Any other first costs the function the waves that the region
//! cannot keep. It is then reverted if it allows fewer waves than are left, if it spills and is no lighter than the
//! old order, or, in the `unclustered` stage, if it stalls more than the waves that it gains are worth.

use std::cmp::Ordering;

use cranelift_entity::EntityRef;

use super::occupancy::OccupancyState;
use super::region_state::RegionState;
use crate::dag::{Dag, DepKind, NodeId};
use crate::liveness::Pressure;
use crate::program::Budget;
use crate::sched::attempt::{PressureCheck, Revert};
use crate::sched::region::ScheduledRegion;
use crate::target::SchedStage;

/// Judges a new order whose pressure is `after`. It may lower the occupancy, and mark the region as in excess.
///
/// Models `GCNSchedStage::checkScheduling` (GCNSchedStrategy.cpp).
pub fn check_scheduling(
    occupancy: &mut OccupancyState,
    stage: SchedStage,
    state: &mut RegionState,
    scheduled: &ScheduledRegion,
    after: Pressure,
) -> PressureCheck {
    let check = PressureCheck {
        before: state.pressure,
        after,
        waves_before: occupancy.useful_waves(&state.pressure),
        waves_after: occupancy.useful_waves(&after),
        revert: None,
    };
    if occupancy.is_within_critical_limits(stage, state.has_excess_pressure, &after) {
        return check;
    }
    let scheduled_for = occupancy.target;
    occupancy.lower_for_region(check.waves_before, check.waves_after);
    if occupancy.exceeds_budget(&after) {
        state.has_high_pressure = true;
        state.has_excess_pressure = true;
    }
    let comparison =
        OrderComparison { occupancy, check, scheduled, scheduled_for, is_excess: state.has_excess_pressure };
    PressureCheck { revert: comparison.reason_to_revert(stage), ..check }
}

/// A region's new order against its old one.
struct OrderComparison<'a> {
    occupancy: &'a OccupancyState,
    check: PressureCheck,
    scheduled: &'a ScheduledRegion,
    /// The target occupancy before this region lowered it.
    scheduled_for: u32,
    is_excess: bool,
}

impl OrderComparison<'_> {
    /// Models each stage's `shouldRevertScheduling` (GCNSchedStrategy.cpp).
    fn reason_to_revert(&self, stage: SchedStage) -> Option<Revert> {
        let PressureCheck { before, after, waves_after, .. } = self.check;
        if self.occupancy.may_lose_waves {
            return self.may_cause_spilling().then_some(Revert::Spilling);
        }
        if after == before && matches!(stage, SchedStage::Initial | SchedStage::LowOccupancy) {
            return None;
        }
        if waves_after < self.occupancy.minimum {
            return Some(Revert::Occupancy);
        }
        if stage == SchedStage::Unclustered {
            // A wave gained excuses spills here, and a region that spills anyway is excused its stalls.
            let gains_wave = waves_after > self.occupancy.waves(&before);
            if !gains_wave && self.may_cause_spilling() {
                return Some(Revert::Spilling);
            }
            return (!self.is_excess && !self.is_worth_its_stalls()).then_some(Revert::Stalls);
        }
        if self.may_cause_spilling() {
            return Some(Revert::Spilling);
        }
        self.occupancy.remat_target.is_some_and(|target| waves_after < target).then_some(Revert::Occupancy)
    }

    /// Above the fewest waves, the allocator gives up a wave before it spills.
    ///
    /// Models `GCNSchedStage::mayCauseSpilling` (GCNSchedStrategy.cpp).
    fn may_cause_spilling(&self) -> bool {
        let PressureCheck { before, after, waves_after, .. } = self.check;
        self.is_excess
            && waves_after <= self.occupancy.budget.min_waves
            && compare_pressure(self.occupancy, &after, &before, u32::MAX).is_ge()
    }

    /// Stalls may grow by the same factor as waves, after an allowance. The factor is rounded down to whole percent.
    fn is_worth_its_stalls(&self) -> bool {
        let ScheduledRegion { dag, order, .. } = self.scheduled;
        let old_waves = self.occupancy.waves(&self.check.before).min(self.scheduled_for);
        let gain_percent = u64::from(self.check.waves_after * 100 / old_waves);
        let allowed = stall_percent(dag, dag.ids()) + u64::from(self.occupancy.margins.stall_allowance);
        100 * stall_percent(dag, order.iter().copied()) <= gain_percent * allowed
    }
}

/// The share of cycles in which an order waits for an operand, and at least 1. One node issues in a cycle, and each
/// result takes its instruction's full latency.
///
/// Models `GCNSchedStage::getScheduleMetrics` (GCNSchedStrategy.cpp).
fn stall_percent(dag: &Dag, order: impl Iterator<Item = NodeId>) -> u64 {
    let mut result_cycles = vec![0; dag.size()];
    let mut cycles = 0;
    for node in order {
        let operands = dag[node].predecessors.iter().filter(|edge| edge.reason == DepKind::Data);
        let issue = operands.map(|edge| result_cycles[edge.node.index()]).fold(cycles, u64::max);
        result_cycles[node.index()] = issue + u64::from(dag[node].latency);
        cycles = issue + 1;
    }
    // Every cycle that issues nothing is a stall.
    ((cycles - dag.size() as u64) * 100 / cycles.max(1)).max(1)
}

/// The lighter is less: more waves first, up to `enough`, then fewer spills, then less in tuples, then fewer registers.
///
/// Models `GCNRegPressure::less` (GCNRegPressure.cpp).
pub fn compare_pressure(occupancy: &OccupancyState, a: &Pressure, b: &Pressure, enough: u32) -> Ordering {
    let budget = &occupancy.budget;
    let vector_total = |of: &Pressure| budget.vector_total(of.usage());
    let is_scalar_bound = |of: &Pressure| {
        budget.scalar_waves(of.scalar()).min(enough) < budget.vector_waves(vector_total(of)).min(enough)
    };
    let scalars_matter = is_scalar_bound(a) && is_scalar_bound(b);
    let sizes = |of: &Pressure| {
        if scalars_matter {
            [of.scalar_tuples(), of.vector_tuples(), of.scalar()]
        } else {
            [of.vector_tuples(), of.scalar_tuples(), vector_total(of)]
        }
    };
    let by_waves = occupancy.waves(a).min(enough).cmp(&occupancy.waves(b).min(enough)).reverse();
    let by_spills = ExpectedSpills::new(occupancy, a).compare(ExpectedSpills::new(occupancy, b));
    by_waves.then(by_spills).then(sizes(a).cmp(&sizes(b)))
}

/// Registers beyond the function's budget. Scalars spill into the lanes of vector registers, which may spill in turn.
#[derive(Clone, Copy)]
struct ExpectedSpills {
    scalar: u32,
    vector: u32,
    /// The vector registers that would spill if no scalar did.
    vector_alone: u32,
}

impl ExpectedSpills {
    fn new(occupancy: &OccupancyState, pressure: &Pressure) -> Self {
        let budget = &occupancy.budget;
        let Budget { max_vector, max_scalar, architected_vector, unified, .. } = *budget;
        // LLVM adds the excess over the budget to the excess over the file, though the same registers cause both.
        let excess_with = |extra: u32| {
            let over_budget = (budget.vector_total(pressure.usage()) + extra).saturating_sub(max_vector);
            let over_file = (pressure.vector().max(pressure.accumulator()) + extra).saturating_sub(architected_vector);
            over_budget + over_file
        };
        let accumulators = pressure.accumulator().saturating_sub(if unified { architected_vector } else { max_vector });
        let scalar = pressure.scalar().saturating_sub(max_scalar);
        let holding_scalars = scalar.div_ceil(occupancy.margins.wave_size.max(1).into());
        Self { scalar, vector: excess_with(holding_scalars) + accumulators, vector_alone: excess_with(0) }
    }

    fn compare(self, other: Self) -> Ordering {
        let by_scalars = self.scalar.cmp(&other.scalar);
        // Where as many vector registers spill in all but for different causes, it is better that they hold scalars.
        let by_scalars = if self.vector_alone == other.vector_alone { by_scalars } else { by_scalars.reverse() };
        self.vector.cmp(&other.vector).then(by_scalars)
    }
}
