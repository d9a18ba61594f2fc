//! The occupancy that a function is scheduled for, and whether a new order may stay.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;

use super::area::Area;
use super::region::Scheduled;
use super::strain::{Limits, SetLimits};
use super::weights::Weights;
use super::{Revert, Verdict};
use crate::dag::{Dag, NodeId, Reason};
use crate::liveness::Pressure;
use crate::program::{Budget, Function};
use crate::target::{FileId, FileKind, OccupancyMargins, Stage, Target};

pub struct Occupancy {
    pub budget: Budget,
    /// What limits are derived from.
    pub aimed: u32,
    /// What every region must reach. A stage may raise it above what the workgroup allows, and `aimed` with it only that far.
    pub required: u32,
    /// What the `rematerialize` stage has set out to reach.
    pub promised: Option<u32>,
    margins: OccupancyMargins,
    /// Whether the function would rather hide latency within a wave than by more waves.
    is_tolerant: bool,
    /// The scalar file, then the vector file: its pressure set and its allocatable registers.
    files: [(usize, u32); 2],
}

impl Occupancy {
    /// Absent where the target does not schedule for occupancy.
    pub fn new(target: &Target, function: &Function, weights: &Weights<'_>) -> Option<Self> {
        let margins = target.compiler.scheduling.pressure.occupancy?;
        let budget = Budget::new(target, &function.attributes);
        let file = |kind: FileKind| {
            let file = FileId(target.registers.files.iter().position(|file| file.kind == kind)? as u8);
            Some((weights.set_of(file)?, budget.available(file)))
        };
        Some(Self {
            files: [file(FileKind::Scalar)?, file(FileKind::Vector)?],
            aimed: budget.occupancy,
            required: budget.occupancy,
            promised: None,
            margins,
            is_tolerant: function.attributes.memory_bound || function.attributes.wave_limited,
            budget,
        })
    }

    pub fn waves(&self, pressure: &Pressure) -> u32 {
        self.budget.waves(pressure.usage())
    }

    pub fn raise_to(&mut self, waves: u32) {
        self.required = waves;
        self.aimed = self.aimed.max(waves).min(self.budget.max_waves).min(self.budget.occupancy_ceiling);
    }

    pub fn limits(&self, stage: Stage, area: &Area) -> Limits {
        let [scalar, vector] = self.set_limits(stage, area.is_excess);
        Limits::Occupancy { scalar, vector, lookahead: self.margins.vector_lookahead.into() }
    }

    /// Decides on a new order with pressure `after`, lowering the function's occupancy if the region needs that.
    pub fn judge(&mut self, stage: Stage, area: &mut Area, scheduled: &Scheduled, after: Pressure) -> Verdict {
        let (before, aimed) = (area.pressure, self.aimed);
        let reachable = aimed.min(self.budget.occupancy_ceiling);
        let [waves_before, waves_after] = [before, after].map(|pressure| self.waves(&pressure).min(reachable));
        let kept = Verdict { before, after, waves_before, waves_after, revert: None };
        let [scalar, vector] = self.set_limits(stage, area.is_excess);
        if after.scalar() as i32 <= scalar.critical && self.vector_total(&after) as i32 <= vector.critical {
            return kept;
        }
        let lowest_tolerated = if self.is_tolerant { aimed.min(self.margins.memory_bound_waves.into()) } else { aimed };
        let is_tolerated = (lowest_tolerated..waves_before.min(self.required)).contains(&waves_after);
        let waves = if is_tolerated { waves_after } else { waves_after.max(waves_before) };
        if waves < self.required {
            (self.required, self.aimed) = (waves, aimed.min(waves));
        }
        if self.exceeds_budget(&after) {
            (area.is_high, area.is_excess) = (true, true);
        }
        let spills = waves_after <= self.budget.min_waves && area.is_excess && !self.is_lighter(&after, &before);
        let revert = match stage {
            Stage::Initial | Stage::LowOccupancy if after == before => None,
            _ if waves_after < self.required => Some(Revert::Occupancy),
            Stage::Unclustered if spills && waves_after <= self.waves(&before) => Some(Revert::Spilling),
            Stage::Unclustered => {
                let gain = waves_after * 100 / self.waves(&before).min(aimed).max(1);
                (!area.is_excess && !self.is_worth_its_stalls(gain, scheduled)).then_some(Revert::Stalls)
            }
            _ if spills => Some(Revert::Spilling),
            _ => self.promised.is_some_and(|promised| waves_after < promised).then_some(Revert::Occupancy),
        };
        Verdict { revert, ..kept }
    }

    pub fn vector_total(&self, pressure: &Pressure) -> u32 {
        self.budget.vector_total(pressure.usage())
    }

    fn set_limits(&self, stage: Stage, is_excess: bool) -> [SetLimits; 2] {
        let Budget { addressable_vector, granule, .. } = self.budget;
        let vector = match is_excess {
            true => (addressable_vector / self.aimed.max(1) / granule.max(1)).max(1) * granule,
            false => self.budget.vector_limit(self.aimed),
        };
        let extra = if stage == Stage::Unclustered { self.margins.unclustered_margin } else { 0 };
        let less_margin = |limit: u32| limit.saturating_sub(u32::from(self.margins.margin) + u32::from(extra)) as i32;
        let limits = |(set, available): (usize, u32), critical: u32| SetLimits {
            set,
            excess: less_margin(available),
            critical: less_margin(critical.min(available)),
        };
        [limits(self.files[0], self.budget.scalar_limit(self.aimed)), limits(self.files[1], vector)]
    }

    fn exceeds_budget(&self, pressure: &Pressure) -> bool {
        let Budget { max_vector, max_scalar, architected_vector, .. } = self.budget;
        self.vector_total(pressure) > max_vector
            || pressure.vector().max(pressure.accumulator()) > max_vector.min(architected_vector)
            || pressure.scalar() > max_scalar
    }

    /// Whether `gain`, the new waves as a percentage of the old, makes up for the stalls that it adds.
    fn is_worth_its_stalls(&self, gain: u32, Scheduled { graph, order, .. }: &Scheduled) -> bool {
        let allowed = stall_percentage(graph, graph.ids()) + u64::from(self.margins.stall_allowance);
        u64::from(gain) * allowed * 100 / stall_percentage(graph, order.iter().copied()) >= 100 * 100
    }

    /// More waves first, then fewer spills, then less in tuples, then fewer registers.
    fn is_lighter(&self, new: &Pressure, old: &Pressure) -> bool {
        let (new_spills, old_spills) = (self.spills(new), self.spills(old));
        // Where both spill as many vector registers in all, it is better that these hold scalars.
        let prefers_scalar_spills = new_spills.vector_alone != old_spills.vector_alone;
        let is_scalar_bound =
            |of: &Pressure| self.budget.scalar_waves(of.scalar()) < self.budget.vector_waves(self.vector_total(of));
        let is_scalar_first = is_scalar_bound(new) && is_scalar_bound(old);
        let rank = |of: &Pressure, spills: Spills| {
            let sizes = match is_scalar_first {
                true => [of.scalar_tuples(), of.vector_tuples(), of.scalar()],
                false => [of.vector_tuples(), of.scalar_tuples(), self.vector_total(of)],
            };
            (
                Reverse(self.waves(of)),
                spills.vector,
                if prefers_scalar_spills { !spills.scalar } else { spills.scalar },
                sizes,
            )
        };
        rank(new, new_spills) < rank(old, old_spills)
    }

    fn spills(&self, of: &Pressure) -> Spills {
        let Budget { max_vector, max_scalar, architected_vector, unified, .. } = self.budget;
        let scalar = of.scalar().saturating_sub(max_scalar);
        let over = |extra: u32| {
            (self.vector_total(of) + extra).saturating_sub(max_vector)
                + (of.vector().max(of.accumulator()) + extra).saturating_sub(architected_vector)
        };
        let accumulators = of.accumulator().saturating_sub(if unified { architected_vector } else { max_vector });
        let holding_scalars = scalar.div_ceil(self.margins.wave_size.max(1).into());
        Spills { scalar, vector: over(holding_scalars) + accumulators, vector_alone: over(0) }
    }
}

#[derive(Clone, Copy)]
struct Spills {
    scalar: u32,
    vector: u32,
    /// Without those that would hold spilled scalars.
    vector_alone: u32,
}

/// The share of cycles in which an order waits on a register, with every register edge at its writer's full latency.
fn stall_percentage(graph: &Dag, order: impl Iterator<Item = NodeId>) -> u64 {
    let (mut issued_at, mut cycle, mut stalled) = (vec![0_u64; graph.size()], 0, 0);
    for node in order {
        let operands = graph[node].predecessors.iter().filter(|edge| edge.reason == Reason::Data);
        let ready = operands
            .map(|edge| issued_at[edge.node.index()] + u64::from(graph[edge.node].latency))
            .fold(cycle, u64::max);
        stalled += ready - cycle;
        issued_at[node.index()] = ready;
        cycle = ready + 1;
    }
    (stalled * 100 / cycle.max(1)).max(1)
}
