//! Memory clauses. With page faults that replay, a run of loads must not overwrite its own
//! addresses, so LLVM keeps them live to the run's end where registers are plentiful.

use std::ops::Range;

use ndarray::{Array2, Axis};

use super::range::Segment;
use super::ranges::Ranges;
use super::timeline::{Position, Timeline, reading, writing};
use super::usage::raise;
use crate::program::{Budget, Function, Instruction, RegisterOperand, Usage, VirtualId};
use crate::target::{FileId, FileKind, Lanes, Target, Traits};

/// A function that waits on memory may give up waves for clauses, down to this many.
const MEMORY_BOUND_WAVES: u32 = 4;

/// Lanes that die in a clause and are held until after its last load.
#[derive(Clone, Copy, Debug)]
pub struct Hold {
    pub after: Position,
    pub register: VirtualId,
    pub lanes: Lanes,
}

/// Lengthens the ranges, and returns the holds in order.
pub fn form(
    target: &Target,
    budget: &Budget,
    function: &Function,
    timeline: &Timeline,
    ranges: &mut Ranges,
) -> Vec<Hold> {
    let rule = target.allocation.clauses.as_ref();
    let Some(rule) = rule.filter(|rule| !function.attributes.has_feature(&rule.unless_feature)) else {
        return Vec::new();
    };
    let finder = Finder { target, budget, function, timeline, pressure: pressure(target, timeline, ranges) };
    let mut holds = Vec::new();
    let mut position = 0;
    while position < timeline.end() {
        let (clause, next) = finder.clause(position, rule.longest);
        if clause.len() > 1 {
            finder.hold(clause, ranges, &mut holds);
        }
        position = next;
    }
    holds
}

/// The register halves that are live as each instruction reads, by file.
fn pressure(target: &Target, timeline: &Timeline, ranges: &Ranges) -> Array2<i32> {
    let mut halves = Array2::zeros((target.registers.files.len(), timeline.end() as usize + 1));
    for range in ranges.all.values().filter(|range| range.register.is_some()) {
        for segment in &range.segments {
            let (file, count) = (usize::from(range.class.file.0), segment.lanes.count_ones() as i32);
            halves[[file, segment.start.div_ceil(2) as usize]] += count;
            halves[[file, segment.end.div_ceil(2) as usize]] -= count;
        }
    }
    halves.accumulate_axis_inplace(Axis(1), |above, change| *change += above);
    halves
}

struct Finder<'a> {
    target: &'a Target,
    budget: &'a Budget,
    function: &'a Function,
    timeline: &'a Timeline,
    pressure: Array2<i32>,
}

impl Finder<'_> {
    fn at(&self, position: Position) -> Option<&Instruction> {
        (position < self.timeline.end()).then(|| self.timeline.instruction(position))?.map(|id| &self.function[id])
    }

    /// The clause that begins at `start`, from its first load to its last, and where to look next.
    fn clause(&self, start: Position, longest: u32) -> (Range<Position>, Position) {
        let Some(kind) = self.at(start).and_then(clause_kind) else { return (start..start, start + 1) };
        let mut halves = self.pressure.column(start as usize).to_vec();
        let mut members: Vec<&Instruction> = Vec::new();
        let (mut end, mut next) = (start, start);
        while let Some(load) = self.at(next).filter(|_| (members.len() as u32) < longest) {
            if !load.is(Traits::META) {
                for result in load.definitions() {
                    let file = result.as_virtual().map(|register| self.function.virtuals[register].file);
                    file.into_iter().for_each(|file| halves[usize::from(file.0)] += result.lanes.count_ones() as i32);
                }
                let is_independent = members.iter().all(|earlier| !feeds(earlier, load) && !feeds(load, earlier));
                if clause_kind(load) != Some(kind) || !is_independent || !self.affords(&halves) {
                    break;
                }
                members.push(load);
                end = next + 1;
            }
            next += 1;
        }
        (start..end, next.max(start + 1))
    }

    fn affords(&self, halves: &[i32]) -> bool {
        let (mut usage, mut allocatable) = (Usage::default(), Usage::default());
        for (index, (file, &halves)) in self.target.registers.files.iter().zip(halves).enumerate() {
            raise(&mut usage, file.kind, halves.unsigned_abs().div_ceil(2));
            raise(&mut allocatable, file.kind, self.budget.allocatable(FileId(index as u8)));
        }
        let attributes = &self.function.attributes;
        let relaxed = attributes.memory_bound || attributes.wave_limited;
        let waves = attributes.occupancy.unwrap_or_else(|| self.budget.waves(Usage::default()));
        self.budget.waves(usage) >= if relaxed { waves.min(MEMORY_BOUND_WAVES) } else { waves }
            && usage.vector + usage.accumulator <= allocatable.vector / 2
            && usage.scalar <= allocatable.scalar / 2
    }

    fn hold(&self, clause: Range<Position>, ranges: &mut Ranges, holds: &mut Vec<Hold>) {
        let reads = clause.clone().filter_map(|position| self.at(position)).flat_map(Instruction::reads);
        let mut registers: Vec<VirtualId> = reads.filter_map(RegisterOperand::as_virtual).collect();
        registers.sort_unstable();
        registers.dedup();
        for register in registers {
            let Some(range) = ranges.whole(register).map(|id| &mut ranges.all[id]) else { continue };
            let from = range.mentions.partition_point(|mention| mention.position < clause.start);
            let inside = range.mentions[from..].iter().take_while(|mention| mention.position < clause.end);
            let lanes = inside.fold(0, |dying, mention| (dying | mention.read) & !mention.live_after);
            if lanes != 0 {
                let segment = Segment { start: reading(clause.start), end: writing(clause.end - 1) + 1, lanes };
                let index = range.segments.partition_point(|other| other.start < segment.start);
                range.segments.insert(index, segment);
                holds.push(Hold { after: clause.end - 1, register, lanes });
            }
        }
    }
}

/// Which file a load's address unit serves, if the load may join a clause.
fn clause_kind(load: &Instruction) -> Option<FileKind> {
    if !load.is(Traits::LOAD) || load.is(Traits::STORE | Traits::ATOMIC) || feeds(load, load) {
        return None;
    }
    let is_vector = load.is(Traits::BUFFER | Traits::IMAGE | Traits::FLAT);
    is_vector.then_some(FileKind::Vector).or(load.is(Traits::SMEM).then_some(FileKind::Scalar))
}

fn feeds(writer: &Instruction, reader: &Instruction) -> bool {
    writer.definitions().any(|result| {
        let shares = |operand: &RegisterOperand| operand.lanes == 0 || operand.lanes & result.lanes != 0;
        reader.reads().any(|operand| operand.register == result.register && shares(operand))
    })
}
