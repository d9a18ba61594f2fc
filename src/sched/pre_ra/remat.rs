//! Rematerialisation: moves cheap defs to their one use in another region, to end spilling or to gain a wave.

use cranelift_entity::SecondaryMap;

use super::def_use::{DefUseInfo, InstPosition};
use super::occupancy::OccupancyState;
use super::region_state::RegionState;
use crate::liveness::{Liveness, Pressure};
use crate::program::{BlockId, Budget, Function, InstId, Operand, OperandFlags, VirtualId};
use crate::target::{FileKind, Lanes, RegisterClass, Target};

/// The pressure that every region should come under, and the regions that do not yet.
///
/// Models `GCNRPTarget` (GCNRegPressure.h), for all regions at once.
pub struct RematGoal {
    budget: Budget,
    max_scalar: u32,
    max_vector: u32,
    /// Whether one vector file may spill into the other.
    combines_files: bool,
    /// The occupancy to reach; absent where the goal is to spill less.
    target_waves: Option<u32>,
    /// By region: its pressure after the moves so far, while that is too high.
    too_high: Vec<Option<Pressure>>,
}

pub struct RematPlan {
    pub moves: Vec<Rematerialization>,
    /// The occupancy that the moves should reach; absent where they are to spill less.
    pub target_waves: Option<u32>,
}

/// Models `PreRARematStage::RematInstruction` (GCNSchedStrategy.h). A region is its position in visiting order.
pub struct Rematerialization {
    pub instruction: InstId,
    def_region: usize,
    user: InstId,
    user_block: BlockId,
    /// The regions that its result was live into.
    live_regions: Vec<usize>,
    /// Those that LLVM misses, since it stops looking as soon as the goal is met. It does not schedule them again for
    /// this move, and still counts the result in their pressure, which can cost the wave that the moves have gained.
    stale_live_ins: Vec<(usize, (VirtualId, Lanes))>,
}

impl RematGoal {
    /// To end spilling if any region spills, else to gain a wave. Absent where there is nothing to gain.
    pub fn new(target: &Target, occupancy: &OccupancyState, regions: &[RegionState]) -> Option<Self> {
        // A def only ever moves to another region.
        if regions.len() < 2 {
            return None;
        }
        let budget = &occupancy.budget;
        let combines_files = target.profile.scheduler.remat_combines_files;
        let no_spills = Self::with_limits(combines_files, budget, budget.max_scalar, budget.max_vector, regions);
        if !no_spills.is_met() {
            return Some(no_spills);
        }
        let waves = occupancy.minimum + 1;
        if waves > budget.max_waves {
            return None;
        }
        let one_more_wave =
            Self::with_limits(false, budget, budget.scalar_share(waves), budget.vector_limit(waves), regions);
        (!one_more_wave.is_met()).then_some(Self { target_waves: Some(waves), ..one_more_wave })
    }

    fn with_limits(
        combines_files: bool,
        budget: &Budget,
        max_scalar: u32,
        max_vector: u32,
        regions: &[RegionState],
    ) -> Self {
        let max_scalar = max_scalar.min(budget.scalar_limit(1));
        let mut goal = Self {
            budget: budget.clone(),
            max_scalar,
            max_vector,
            combines_files,
            target_waves: None,
            too_high: Vec::new(),
        };
        goal.too_high = regions.iter().map(|state| goal.if_too_high(state.pressure)).collect();
        goal
    }

    /// The first defs that reach the goal. Short of it, they are worth moving only against spills.
    ///
    /// Models `PreRARematStage::canIncreaseOccupancyOrReduceSpill` (GCNSchedStrategy.cpp).
    pub fn plan(
        mut self,
        target: &Target,
        function: &Function,
        regions: &[RegionState],
        liveness: &Liveness,
    ) -> Option<RematPlan> {
        let def_use = DefUseInfo::new(target, function);
        let live_into = regions_by_live_in(regions);
        let mut moves: Vec<Rematerialization> = Vec::new();
        for (def_region, state) in regions.iter().enumerate() {
            for instruction in state.instructions(function) {
                let Some(def) = def_use.rematerializable(instruction) else { continue };
                let InstPosition { block: user_block, index } = def.user;
                let user = function.blocks[user_block].order[index];
                let is_used_in_region = user_block == state.region.block && state.region.span.contains(&index);
                if is_used_in_region
                    || moves.iter().any(|other| other.forms_chain_with(instruction, user))
                    || !def_use.has_operands_at_use(instruction, &def, liveness)
                {
                    continue;
                }
                let class = function.virtuals[def.register];
                let mut is_useful = self.save(target, def_region, class, def.lanes);
                let mut live_regions = Vec::new();
                let mut stale_live_ins = Vec::new();
                for &(region, lanes) in &live_into[def.register] {
                    if self.is_met() {
                        stale_live_ins.push((region, (def.register, lanes)));
                    } else {
                        is_useful |= self.save(target, region, class, lanes);
                        live_regions.push(region);
                    }
                }
                if is_useful {
                    moves.push(Rematerialization {
                        instruction,
                        def_region,
                        user,
                        user_block,
                        live_regions,
                        stale_live_ins,
                    });
                    if self.is_met() {
                        return Some(RematPlan { moves, target_waves: self.target_waves });
                    }
                }
            }
        }
        (self.target_waves.is_none() && !moves.is_empty()).then_some(RematPlan { moves, target_waves: None })
    }

    fn is_met(&self) -> bool {
        self.too_high.iter().all(Option::is_none)
    }

    fn if_too_high(&self, pressure: Pressure) -> Option<Pressure> {
        let kinds = [FileKind::Scalar, FileKind::Vector, FileKind::Accumulator];
        kinds.into_iter().any(|kind| self.is_short_of(kind, &pressure)).then_some(pressure)
    }

    /// Models `GCNRPTarget::isSaveBeneficial` (GCNRegPressure.cpp).
    fn is_short_of(&self, kind: FileKind, pressure: &Pressure) -> bool {
        let in_file = match kind {
            FileKind::Scalar => return pressure.scalar() > self.max_scalar,
            FileKind::Vector => pressure.vector(),
            FileKind::Accumulator => pressure.accumulator(),
        };
        let budget = &self.budget;
        // Where the two vector files share a pool, a register saved in either helps both.
        let is_pool_short =
            budget.unified && budget.vector_total(pressure.usage()) > self.max_vector.min(budget.addressable_vector);
        let per_file = self.max_vector.min(budget.architected_vector);
        let is_file_short = if self.combines_files {
            pressure.vector() + pressure.accumulator() > 2 * per_file
        } else {
            in_file > per_file
        };
        is_pool_short || is_file_short
    }

    /// Takes a register out of a region's pressure, and returns whether that is of any use there.
    fn save(&mut self, target: &Target, region: usize, class: RegisterClass, lanes: Lanes) -> bool {
        let Some(mut pressure) = self.too_high[region] else { return false };
        if !self.is_short_of(target.registers.file(class.file).kind, &pressure) {
            return false;
        }
        let alternative = class.alternative.filter(|_| target.profile.scheduler.either_file_peaks_apart);
        pressure.change(&target.registers, RegisterClass { alternative, ..class }, lanes, 0);
        self.too_high[region] = self.if_too_high(pressure);
        true
    }
}

/// For each register, the regions that it is live into, with its lanes there.
fn regions_by_live_in(regions: &[RegionState]) -> SecondaryMap<VirtualId, Vec<(usize, Lanes)>> {
    let mut live_into = SecondaryMap::<VirtualId, Vec<(usize, Lanes)>>::new();
    for (index, state) in regions.iter().enumerate() {
        for &(register, lanes) in &state.live_in {
            live_into[register].push((index, lanes));
        }
    }
    live_into
}

impl Rematerialization {
    /// The regions whose pressure it changes.
    pub fn affected_regions(&self) -> impl Iterator<Item = usize> {
        self.live_regions.iter().copied().chain([self.def_region])
    }

    /// Those of them by which LLVM judges the occupancy that it has reached. Of the others it only adjusts an estimate.
    pub fn measured_regions<'a>(&'a self, regions: &'a [RegionState]) -> impl Iterator<Item = &'a RegionState> {
        let live = self.live_regions.iter().map(|&index| &regions[index]);
        live.filter(|state| state.region.block == self.user_block).chain([&regions[self.def_region]])
    }

    /// Moves the def to just above its use.
    ///
    /// Models `PreRARematStage::rematerialize` (GCNSchedStrategy.cpp).
    pub fn apply(&self, function: &mut Function, regions: &mut [RegionState]) {
        remove(function, regions, regions[self.def_region].region.block, self.instruction);
        let index = function.blocks[self.user_block].order.iter().position(|&id| id == self.user);
        let index = index.expect("the user of a rematerialised def is not itself moved");
        insert(function, regions, InstPosition { block: self.user_block, index }, self.instruction);
        for &(region, live_in) in &self.stale_live_ins {
            regions[region].stale_live_in = Some(live_in);
        }
    }

    /// Takes the def back, to the end of the region that it came from.
    ///
    /// Models `PreRARematStage::finalizeGCNSchedStage` (GCNSchedStrategy.cpp).
    pub fn roll_back(&self, function: &mut Function, regions: &mut [RegionState]) {
        remove(function, regions, self.user_block, self.instruction);
        let region = &regions[self.def_region].region;
        let end = InstPosition { block: region.block, index: region.span.end };
        insert(function, regions, end, self.instruction);
    }

    /// Whether one of the two is the other's user, in which case only the first may move.
    fn forms_chain_with(&self, other: InstId, user_of_other: InstId) -> bool {
        self.instruction == user_of_other || self.user == other
    }
}

pub fn remove(function: &mut Function, regions: &mut [RegionState], block: BlockId, instruction: InstId) {
    let order = &mut function.blocks[block].order;
    let index = order.iter().position(|&id| id == instruction).expect("scheduling keeps an instruction in its block");
    order.remove(index);
    for state in regions.iter_mut().filter(|state| state.region.block == block) {
        let span = &mut state.region.span;
        span.start -= usize::from(span.start > index);
        span.end -= usize::from(span.end > index);
    }
}

pub fn insert(function: &mut Function, regions: &mut [RegionState], at: InstPosition, instruction: InstId) {
    function.blocks[at.block].order.insert(at.index, instruction);
    // Its operands may have later uses now.
    for operand in function[instruction].operands.iter_mut().filter_map(Operand::register_mut) {
        operand.flags.remove(OperandFlags::KILLED);
    }
    for state in regions.iter_mut().filter(|state| state.region.block == at.block) {
        let span = &mut state.region.span;
        span.start += usize::from(span.start > at.index);
        // Just above a boundary, it joins the region that the boundary ends.
        span.end += usize::from(span.end >= at.index);
    }
}
