//! The occupancy that a function is scheduled for, and the limits on pressure that follow from it.
//!
//! The rule: each file has an excess limit, the registers that can be allocated, and a critical limit, a wave's share
//! at the target occupancy. Both are lowered by a margin. The occupancy falls when a region cannot keep it in either
//! its old order or its new one, and rises only when a stage sets out to gain a wave.

use crate::liveness::Pressure;
use crate::program::{Attributes, Budget, Function};
use crate::sched::pressure::{PressureLimits, PressureSets, SetLimits};
use crate::target::{FileId, FileKind, OccupancyMargins, SchedStage, Target};

/// Models the occupancies of `GCNScheduleDAGMILive`, `GCNSchedStrategy` (GCNSchedStrategy.h) and
/// `SIMachineFunctionInfo`.
pub struct OccupancyState {
    pub budget: Budget,
    pub margins: OccupancyMargins,
    /// What limits are derived from: LLVM's `TargetOccupancy`.
    pub target: u32,
    /// What every region must reach: LLVM's `MinOccupancy`. A stage may raise it above what the workgroup allows,
    /// and `target` with it only that far.
    pub minimum: u32,
    /// What the `rematerialize` stage has set out to reach.
    pub remat_target: Option<u32>,
    /// Whether a new order may cost waves, as under a strategy other than the usual.
    pub may_lose_waves: bool,
    /// Whether the function would rather hide latency within a wave than by more waves.
    is_memory_bound: bool,
    scalar: CountedFile,
    vector: CountedFile,
}

#[derive(Clone, Copy)]
struct CountedFile {
    /// Its pressure set.
    set: usize,
    allocatable: u32,
}

impl OccupancyState {
    /// Absent where the target does not schedule for occupancy, or does not count both files.
    pub fn new(target: &Target, function: &Function, sets: &PressureSets<'_>) -> Option<Self> {
        let margins = target.compiler.scheduling.pressure.occupancy?;
        let budget = if target.profile.scheduler.accumulators_by_attribute {
            Budget::new(target, &function.attributes)
        } else {
            Budget::new(target, &with_accumulators_by_use(target, function))
        };
        let counted = |kind: FileKind| {
            let file = FileId(target.registers.files.iter().position(|file| file.kind == kind)? as u8);
            Some(CountedFile { set: sets.set_of(file)?, allocatable: budget.available(file) })
        };
        Some(Self {
            scalar: counted(FileKind::Scalar)?,
            vector: counted(FileKind::Vector)?,
            target: budget.occupancy,
            minimum: budget.occupancy,
            remat_target: None,
            may_lose_waves: false,
            is_memory_bound: function.attributes.memory_bound || function.attributes.wave_limited,
            margins,
            budget,
        })
    }

    /// The waves that registers alone allow.
    pub fn waves(&self, pressure: &Pressure) -> u32 {
        self.budget.waves(pressure.usage())
    }

    /// As [`Self::waves`], but no more than are of any use.
    pub fn useful_waves(&self, pressure: &Pressure) -> u32 {
        self.waves(pressure).min(self.target).min(self.budget.occupancy_ceiling)
    }

    /// Models `SIMachineFunctionInfo::increaseOccupancy` (SIMachineFunctionInfo.h).
    pub fn raise_to(&mut self, waves: u32) {
        self.minimum = waves;
        self.target = self.target.max(waves).min(self.budget.max_waves).min(self.budget.occupancy_ceiling);
    }

    /// Models `SIMachineFunctionInfo::getMinAllowedOccupancy` (SIMachineFunctionInfo.h).
    pub fn least_allowed(&self) -> u32 {
        if self.is_memory_bound { self.target.min(self.margins.memory_bound_waves.into()) } else { self.target }
    }

    /// Up or down. Models `GCNScheduleDAGMILive::setTargetOccupancy` (GCNSchedStrategy.cpp).
    pub fn aim_at(&mut self, waves: u32) {
        self.target = self.target.min(waves);
        self.raise_to(waves);
    }

    /// Lowers the occupancy to what a region can keep, whose old and new orders allow these waves.
    pub fn lower_for_region(&mut self, old_waves: u32, new_waves: u32) {
        // A memory-bound function follows the new order down to a floor. Any other takes the better of the two.
        let accepts_loss = self.is_memory_bound && new_waves >= self.least_allowed();
        let kept = if accepts_loss { new_waves } else { new_waves.max(old_waves) };
        if kept < self.minimum {
            self.minimum = kept;
            self.target = self.target.min(kept);
        }
    }

    /// Models `GCNSchedStrategy::initialize` (GCNSchedStrategy.cpp).
    pub fn pressure_limits(&self, stage: SchedStage, has_excess_pressure: bool) -> PressureLimits {
        let (scalar, vector) = self.set_limits(stage, has_excess_pressure);
        PressureLimits::Occupancy { scalar, vector, lookahead: self.margins.vector_lookahead.into() }
    }

    pub fn is_within_critical_limits(&self, stage: SchedStage, has_excess_pressure: bool, of: &Pressure) -> bool {
        let (scalar, vector) = self.set_limits(stage, has_excess_pressure);
        of.scalar() as i32 <= scalar.critical && self.budget.vector_total(of.usage()) as i32 <= vector.critical
    }

    /// Whether the function may not have that many registers, so that some would spill.
    pub fn exceeds_budget(&self, pressure: &Pressure) -> bool {
        let Budget { max_vector, max_scalar, architected_vector, .. } = self.budget;
        self.budget.vector_total(pressure.usage()) > max_vector
            || pressure.vector().max(pressure.accumulator()) > max_vector.min(architected_vector)
            || pressure.scalar() > max_scalar
    }

    /// Those of the scalar file, then those of the vector file.
    fn set_limits(&self, stage: SchedStage, has_excess_pressure: bool) -> (SetLimits, SetLimits) {
        let mut margin = u32::from(self.margins.margin);
        if stage == SchedStage::Unclustered {
            margin += u32::from(self.margins.unclustered_margin);
        }
        let limits = |file: CountedFile, share: u32| SetLimits {
            set: file.set,
            excess: file.allocatable.saturating_sub(margin) as i32,
            critical: share.min(file.allocatable).saturating_sub(margin) as i32,
        };
        let vector_share = if has_excess_pressure {
            // A region that is known to spill divides only what one wave can name, which is less on a large file.
            let Budget { addressable_vector, granule, .. } = self.budget;
            (addressable_vector / self.target / granule).max(1) * granule
        } else {
            self.budget.vector_limit(self.target)
        };
        (limits(self.scalar, self.budget.scalar_limit(self.target)), limits(self.vector, vector_share))
    }
}

/// The attributes that divide the vector files as a release does that goes by the code.
///
/// Models `SIMachineFunctionInfo::usesAGPRs` (SIMachineFunctionInfo.cpp).
fn with_accumulators_by_use(target: &Target, function: &Function) -> Attributes {
    let mut attributes = function.attributes.clone();
    let name = &target.occupancy.attributes.accumulators;
    let mut kinds = function.virtuals.values().map(|class| target.registers.file(class.file).kind);
    if attributes.is_kernel && kinds.all(|kind| kind != FileKind::Accumulator) {
        attributes.named.insert(name.clone(), "0".to_owned());
    } else {
        attributes.named.remove(name);
    }
    attributes
}
