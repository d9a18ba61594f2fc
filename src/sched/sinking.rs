//! Moves cheap definitions to their one use in another region, to end spilling or to gain a wave.

use cranelift_entity::SecondaryMap;

use super::area::Area;
use super::census::Census;
use super::occupancy::Occupancy;
use crate::liveness::{Liveness, Pressure};
use crate::program::{BlockId, Budget, Function, InstId, Operand, OperandFlags, VirtualId};
use crate::target::{FileKind, Lanes, RegisterClass, Target};

/// The pressure that every region should come under.
pub struct Goal {
    budget: Budget,
    scalar: u32,
    vector: u32,
    /// The occupancy to reach; absent where the goal is to spill less.
    promised: Option<u32>,
    /// By area: its pressure after the moves so far, while that is too high.
    over: Vec<Option<Pressure>>,
}

pub struct Plan {
    pub definitions: Vec<Sunk>,
    pub promised: Option<u32>,
}

pub struct Sunk {
    pub instruction: InstId,
    home: usize,
    user: InstId,
    user_block: BlockId,
    /// The areas that its result was live into.
    crossed: Vec<usize>,
}

impl Goal {
    /// Absent where every region is good enough already.
    pub fn new(occupancy: &Occupancy, areas: &[Area]) -> Option<Self> {
        let budget = &occupancy.budget;
        let with = |scalar: u32, vector: u32, promised: Option<u32>| {
            let scalar = scalar.min(budget.scalar_limit(1));
            let mut goal = Self { budget: budget.clone(), scalar, vector, promised, over: Vec::new() };
            goal.over =
                areas.iter().map(|area| Some(area.pressure).filter(|pressure| !goal.is_met_by(pressure))).collect();
            Some(goal).filter(|goal| areas.len() > 1 && !goal.is_met())
        };
        with(budget.max_scalar, budget.max_vector, None).or_else(|| {
            let waves = Some(occupancy.required + 1).filter(|&waves| waves <= budget.max_waves)?;
            with(budget.scalar_share(waves), budget.vector_limit(waves), Some(waves))
        })
    }

    /// The first definitions that reach the goal. Short of it, they are worth moving only against spills.
    pub fn choose(mut self, target: &Target, function: &Function, areas: &[Area], liveness: &Liveness) -> Option<Plan> {
        let census = Census::new(target, function);
        let mut crossings = SecondaryMap::<VirtualId, Vec<(usize, Lanes)>>::new();
        for (index, area) in areas.iter().enumerate() {
            area.live_in.iter().for_each(|&(register, lanes)| crossings[register].push((index, lanes)));
        }
        let mut definitions: Vec<Sunk> = Vec::new();
        for (home, area) in areas.iter().enumerate() {
            for instruction in area.instructions(function) {
                let Some((register, user_block, position)) = census.sole_use(instruction) else { continue };
                let user = function.blocks[user_block].order[position];
                let is_entangled = |other: &Sunk| {
                    let result = function[other.instruction].operands.first().and_then(Operand::register);
                    other.instruction == user
                        || function[instruction]
                            .registers()
                            .any(|found| result.is_some_and(|result| result.register == found.register))
                };
                if user_block == area.region.block && area.region.span.contains(&position)
                    || definitions.iter().any(is_entangled)
                    || !census.has_operands_at(instruction, liveness, (user_block, position))
                {
                    continue;
                }
                let class = function.virtuals[register];
                let lanes = function[instruction].definitions().next().map_or(0, |result| result.lanes);
                let mut is_useful = self.save(target, home, class, lanes);
                let mut crossed = Vec::new();
                for &(area, lanes) in &crossings[register] {
                    // LLVM stops looking at the goal, and so does not schedule the further regions again.
                    if !self.is_met() {
                        is_useful |= self.save(target, area, class, lanes);
                        crossed.push(area);
                    }
                }
                if is_useful {
                    definitions.push(Sunk { instruction, home, user, user_block, crossed });
                    if self.is_met() {
                        return Some(Plan { definitions, promised: self.promised });
                    }
                }
            }
        }
        (self.promised.is_none() && !definitions.is_empty()).then_some(Plan { definitions, promised: None })
    }

    fn is_met(&self) -> bool {
        self.over.iter().all(Option::is_none)
    }

    fn is_met_by(&self, pressure: &Pressure) -> bool {
        [FileKind::Scalar, FileKind::Vector, FileKind::Accumulator]
            .iter()
            .all(|&kind| !self.is_short_of(kind, pressure))
    }

    fn is_short_of(&self, kind: FileKind, pressure: &Pressure) -> bool {
        let in_file = match kind {
            FileKind::Scalar => return pressure.scalar() > self.scalar,
            FileKind::Vector => pressure.vector(),
            FileKind::Accumulator => pressure.accumulator(),
        };
        in_file > self.vector.min(self.budget.architected_vector)
            || self.budget.unified
                && self.budget.vector_total(pressure.usage()) > self.vector.min(self.budget.addressable_vector)
    }

    /// Takes a register out of an area's pressure, if that is of any use there.
    fn save(&mut self, target: &Target, area: usize, class: RegisterClass, lanes: Lanes) -> bool {
        let kind = target.registers.files.get(usize::from(class.file.0)).map(|file| file.kind).unwrap_or_default();
        let Some(mut pressure) = self.over[area].filter(|pressure| self.is_short_of(kind, pressure)) else {
            return false;
        };
        pressure.change(&target.registers, class, lanes, 0);
        self.over[area] = Some(pressure).filter(|pressure| !self.is_met_by(pressure));
        true
    }
}

impl Sunk {
    /// The areas whose pressure it changes.
    pub fn areas(&self) -> impl Iterator<Item = usize> {
        self.crossed.iter().copied().chain([self.home])
    }

    /// Those of them by which LLVM judges the occupancy that it has reached.
    pub fn remeasured<'a>(&'a self, areas: &'a [Area]) -> impl Iterator<Item = &'a Area> {
        let near_use =
            self.crossed.iter().map(|&area| &areas[area]).filter(|area| area.region.block == self.user_block);
        near_use.chain([&areas[self.home]])
    }

    pub fn sink(&self, function: &mut Function, areas: &mut [Area]) {
        remove(function, areas, areas[self.home].region.block, self.instruction);
        let position = function.blocks[self.user_block].order.iter().position(|&id| id == self.user);
        insert(function, areas, self.user_block, position.unwrap_or(0), self.instruction);
    }

    /// Takes it back, to the end of the region that it came from.
    pub fn lift(&self, function: &mut Function, areas: &mut [Area]) {
        remove(function, areas, self.user_block, self.instruction);
        let home = areas[self.home].region.clone();
        insert(function, areas, home.block, home.span.end, self.instruction);
    }
}

fn remove(function: &mut Function, areas: &mut [Area], block: BlockId, instruction: InstId) {
    let order = &mut function.blocks[block].order;
    let Some(position) = order.iter().position(|&id| id == instruction) else { return };
    order.remove(position);
    for span in areas.iter_mut().filter(|area| area.region.block == block).map(|area| &mut area.region.span) {
        *span = span.start - usize::from(span.start > position)..span.end - usize::from(span.end > position);
    }
}

fn insert(function: &mut Function, areas: &mut [Area], block: BlockId, position: usize, instruction: InstId) {
    function.blocks[block].order.insert(position, instruction);
    let operands = function[instruction].operands.iter_mut().filter_map(Operand::register_mut);
    operands.for_each(|operand| operand.flags.remove(OperandFlags::KILLED));
    for span in areas.iter_mut().filter(|area| area.region.block == block).map(|area| &mut area.region.span) {
        *span = span.start + usize::from(span.start > position)..span.end + usize::from(span.end >= position);
    }
}
