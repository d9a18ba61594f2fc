//! What an order costs beside its cycles: registers, and a pipeline that is hard to read.

use super::model::PlanLimits;
use super::region::{GroupClass, PlannedRegion};
use super::timing::PathIndex;

/// The cycles that a plan would give for one group less, and for one less that repeats no pattern.
const PER_GROUP: f64 = 0.02;
const PER_IRREGULAR_GROUP: f64 = 0.08;
/// In groups.
const LONGEST_PATTERN: usize = 8;
/// The same for a register above the limit, at the peak and on average.
const PER_PEAK_REGISTER: f64 = 2.0;
const PER_MEAN_REGISTER: f64 = 8.0;
/// For the square of the peak's excess. A few registers fit in the margin, but many cost a wave or spill.
const PER_SQUARED_REGISTER: f64 = 0.5;

/// For one region's part of an order, in cycles.
pub fn penalty(region: &PlannedRegion, order: &[PathIndex], limits: PlanLimits) -> f64 {
    let mut peak_excess = 0;
    let mut total_excess = 0;
    let mut total_live = 0;
    for live in region.pressures(order) {
        total_live += i64::from(live);
        let excess = (live - limits.registers).max(0);
        peak_excess = peak_excess.max(excess);
        total_excess += excess;
    }
    let classes: Vec<GroupClass> = region.classes(&order[region.span.clone()]).collect();
    let groups: Vec<(GroupClass, usize)> = classes.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect();
    let irregular = (0..groups.len()).filter(|&position| !continues_pattern(&groups, position)).count();
    PER_PEAK_REGISTER * f64::from(peak_excess)
        + PER_SQUARED_REGISTER * f64::from(peak_excess).powi(2)
        + PER_MEAN_REGISTER * f64::from(total_excess) / region.span.len() as f64
        + limits.per_live_register * total_live as f64 / order.len() as f64
        + PER_GROUP * groups.len() as f64
        + PER_IRREGULAR_GROUP * irregular as f64
}

/// Whether a group and the one before it repeat an earlier pair, so that they may roll into a loop.
fn continues_pattern(groups: &[(GroupClass, usize)], position: usize) -> bool {
    let pair_at = |end: usize| &groups[end - 1..=end];
    (2..position.min(LONGEST_PATTERN + 1)).any(|period| pair_at(position) == pair_at(position - period))
}
