//! Memory clauses. Models `SIFormMemoryClauses` (SIFormMemoryClauses.cpp).
//!
//! With page faults that replay, a run of loads must not overwrite its own
//! addresses, so LLVM keeps them live to the run's end where registers are plentiful.

use std::ops::Range;

use ndarray::{Array2, Axis};

use super::interval::LiveSegment;
use super::intervals::LiveIntervals;
use super::slot_indexes::{InstrIndex, SlotIndexes, def_slot, use_slot};
use super::usage::raise;
use crate::program::{Budget, Function, Instruction, RegisterOperand, Usage, VirtualId};
use crate::target::{FileId, FileKind, Lanes, Target, Traits};

/// A function that waits on memory may give up waves for clauses, down to this many.
const MEMORY_BOUND_WAVES: u32 = 4;

/// Lanes that would die in a clause, and that a `KILL` keeps live until after its last load.
#[derive(Clone, Copy, Debug)]
pub struct ClauseKill {
    pub after: InstrIndex,
    pub register: VirtualId,
    pub lanes: Lanes,
}

/// Lengthens the intervals, and returns the `KILL`s in order.
pub fn form(
    target: &Target,
    budget: &Budget,
    function: &Function,
    indexes: &SlotIndexes,
    intervals: &mut LiveIntervals,
) -> Vec<ClauseKill> {
    let rule = target.allocation.clauses.as_ref();
    let Some(rule) = rule.filter(|rule| !function.attributes.has_feature(&rule.unless_feature)) else {
        return Vec::new();
    };
    let former = ClauseFormer { target, budget, function, indexes, pressure: pressure(target, indexes, intervals) };
    let mut kills = Vec::new();
    let mut position = 0;
    while position < indexes.end() {
        let (clause, next) = former.clause(position, rule.longest);
        if clause.len() > 1 {
            former.extend_reads(clause, intervals, &mut kills);
        }
        position = next;
    }
    kills
}

/// The register halves that are live as each instruction reads, by file.
fn pressure(target: &Target, indexes: &SlotIndexes, intervals: &LiveIntervals) -> Array2<i32> {
    let mut halves = Array2::zeros((target.registers.files.len(), indexes.end() as usize + 1));
    for interval in intervals.all.values().filter(|interval| interval.register.is_some()) {
        for segment in &interval.segments {
            let file = usize::from(interval.class.file.0);
            let count = segment.lanes.count_ones() as i32;
            halves[[file, segment.start.div_ceil(2) as usize]] += count;
            halves[[file, segment.end.div_ceil(2) as usize]] -= count;
        }
    }
    halves.accumulate_axis_inplace(Axis(1), |above, change| *change += above);
    halves
}

struct ClauseFormer<'a> {
    target: &'a Target,
    budget: &'a Budget,
    function: &'a Function,
    indexes: &'a SlotIndexes,
    pressure: Array2<i32>,
}

impl ClauseFormer<'_> {
    /// Nothing at the start of a block or past the end, so that no clause crosses either.
    fn at(&self, position: InstrIndex) -> Option<&Instruction> {
        if position >= self.indexes.end() {
            return None;
        }
        self.indexes.instruction(position).map(|id| &self.function[id])
    }

    /// The clause that begins at `start`, from its first load to its last, and where to look next.
    fn clause(&self, start: InstrIndex, longest: u32) -> (Range<InstrIndex>, InstrIndex) {
        let Some(kind) = self.at(start).and_then(clause_kind) else { return (start..start, start + 1) };
        let mut halves = self.pressure.column(start as usize).to_vec();
        let mut members: Vec<&Instruction> = Vec::new();
        let mut end = start;
        let mut next = start;
        while let Some(load) = self.at(next).filter(|_| (members.len() as u32) < longest) {
            if !load.is(Traits::META) {
                // Nothing dies within a clause, so each result adds to the pressure.
                for result in load.definitions() {
                    if let Some(register) = result.as_virtual() {
                        halves[usize::from(self.function.virtuals[register].file.0)] +=
                            result.lanes.count_ones() as i32;
                    }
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

    /// A clause must cost no wave, and stay within half of the registers, so that it causes no spill.
    /// Models `SIFormMemoryClausesImpl::checkPressure` (SIFormMemoryClauses.cpp).
    fn affords(&self, halves: &[i32]) -> bool {
        let mut usage = Usage::default();
        let mut allocatable = Usage::default();
        for (index, (file, &halves)) in self.target.registers.files.iter().zip(halves).enumerate() {
            raise(&mut usage, file.kind, halves.unsigned_abs().div_ceil(2));
            raise(&mut allocatable, file.kind, self.budget.allocatable(FileId(index as u8)));
        }
        let attributes = &self.function.attributes;
        let relaxed = attributes.memory_bound || attributes.wave_limited;
        let waves = attributes.occupancy.unwrap_or_else(|| self.budget.waves(Usage::default()));
        let fewest_waves = if relaxed { waves.min(MEMORY_BOUND_WAVES) } else { waves };
        self.budget.waves(usage) >= fewest_waves
            && usage.vector + usage.accumulator <= allocatable.vector / 2
            && usage.scalar <= allocatable.scalar / 2
    }

    /// Keeps the lanes that the clause reads live to its end.
    fn extend_reads(&self, clause: Range<InstrIndex>, intervals: &mut LiveIntervals, kills: &mut Vec<ClauseKill>) {
        let reads = clause.clone().filter_map(|position| self.at(position)).flat_map(Instruction::reads);
        let mut registers: Vec<VirtualId> = reads.filter_map(RegisterOperand::as_virtual).collect();
        registers.sort_unstable();
        registers.dedup();
        for register in registers {
            let id = intervals.whole(register).expect("each register that is named has an interval");
            let interval = &mut intervals.all[id];
            let from = interval.accesses.partition_point(|access| access.position < clause.start);
            let inside = interval.accesses[from..].iter().take_while(|access| access.position < clause.end);
            let lanes = inside.fold(0, |dying, access| (dying | access.read) & !access.live_after);
            if lanes != 0 {
                let segment = LiveSegment { start: use_slot(clause.start), end: def_slot(clause.end - 1) + 1, lanes };
                let index = interval.segments.partition_point(|other| other.start < segment.start);
                interval.segments.insert(index, segment);
                kills.push(ClauseKill { after: clause.end - 1, register, lanes });
            }
        }
    }
}

/// Whether it is a vector or a scalar load, if it may join a clause.
/// Models `isValidClauseInst` (SIFormMemoryClauses.cpp).
fn clause_kind(load: &Instruction) -> Option<FileKind> {
    if !load.is(Traits::LOAD) || load.is(Traits::STORE | Traits::ATOMIC) || feeds(load, load) {
        return None;
    }
    if load.is(Traits::BUFFER | Traits::IMAGE | Traits::FLAT) {
        return Some(FileKind::Vector);
    }
    load.is(Traits::SMEM).then_some(FileKind::Scalar)
}

fn feeds(writer: &Instruction, reader: &Instruction) -> bool {
    writer.definitions().any(|result| {
        let shares = |operand: &RegisterOperand| operand.lanes == 0 || operand.lanes & result.lanes != 0;
        reader.reads().any(|operand| operand.register == result.register && shares(operand))
    })
}
