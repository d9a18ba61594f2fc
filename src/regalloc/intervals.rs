//! The live intervals of a whole function, those of its fixed registers among them.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::interval::{FirstUnit, InstrAccess, IntervalId, LiveInterval, LiveSegment, OpenSegments};
use super::slot_indexes::{InstrIndex, SlotIndex, SlotIndexes, def_slot, use_slot};
use super::split::SpillLocation;
use crate::liveness::Liveness;
use crate::program::{BlockId, Function, Instruction, Operand, OperandFlags, RegisterOperand, VirtualId};
use crate::target::{Lanes, PhysicalRegister, RegisterClass, Target};

/// Models `LiveIntervals` (LiveIntervals.h), and `VirtRegMap` (VirtRegMap.h) for what is assigned and spilled.
pub struct LiveIntervals {
    pub all: PrimaryMap<IntervalId, LiveInterval>,
    /// The interval that covers all of a register's life.
    whole: SecondaryMap<VirtualId, PackedOption<IntervalId>>,
    /// For a register that was split: the piece that serves each instruction.
    pieces: FxHashMap<(VirtualId, InstrIndex), IntervalId>,
    /// Where each of those lies between its pieces.
    pub spilled: FxHashMap<VirtualId, SpillLocation>,
}

impl LiveIntervals {
    pub fn new(target: &Target, function: &Function, liveness: &Liveness, indexes: &SlotIndexes) -> Self {
        let mut intervals = Self {
            all: PrimaryMap::with_capacity(function.instructions.len()),
            whole: SecondaryMap::with_capacity(function.virtuals.len()),
            pieces: FxHashMap::default(),
            spilled: FxHashMap::default(),
        };
        let mut calc = IntervalCalc { function, intervals: &mut intervals, open: Vec::new(), touched: Vec::new() };
        for block in function.blocks.keys().rev() {
            calc.block(block, liveness, indexes);
        }
        intervals.all.values_mut().for_each(LiveInterval::finish);
        for block in function.blocks.keys() {
            intervals.add_fixed(target, function, block, indexes);
        }
        intervals
    }

    pub fn whole(&self, register: VirtualId) -> Option<IntervalId> {
        self.whole[register].expand()
    }

    /// The register that holds `register` for the instruction at `position`.
    pub fn unit_at(&self, register: VirtualId, position: InstrIndex) -> Option<FirstUnit> {
        self.serving(register, position).map_or_else(|| self.unit_between_blocks(register), |interval| interval.unit)
    }

    /// Where the value lies between blocks, if in a register.
    pub fn unit_between_blocks(&self, register: VirtualId) -> Option<FirstUnit> {
        match self.spilled.get(&register) {
            Some(&SpillLocation::OtherFile(unit)) => Some(unit),
            _ => self.all[self.whole(register)?].unit,
        }
    }

    /// The register's whole interval or, if that was split, its piece at `position`.
    pub fn serving(&self, register: VirtualId, position: InstrIndex) -> Option<&LiveInterval> {
        let whole = &self.all[self.whole(register)?];
        if whole.unit.is_some() {
            return Some(whole);
        }
        self.pieces.get(&(register, position)).map(|&piece| &self.all[piece])
    }

    pub fn add_piece(&mut self, register: VirtualId, piece: LiveInterval) -> IntervalId {
        let id = self.all.next_key();
        self.pieces.extend(piece.accesses.iter().map(|access| ((register, access.position), id)));
        self.all.push(piece)
    }

    /// Arguments, results, the operands of inline assembly, and what calls overwrite.
    /// Models `LiveIntervals::computeRegUnitRange` and `computeRegMasks` (LiveIntervals.cpp).
    fn add_fixed(&mut self, target: &Target, function: &Function, block: BlockId, indexes: &SlotIndexes) {
        let span = indexes.span(block);
        let units = |register: PhysicalRegister| {
            let reserved = target.registers.is_reserved(register);
            (register.first..register.first + register.halves).filter(move |_| !reserved)
        };
        let successors = function.blocks[block].successors.iter();
        let live_out = successors.flat_map(|&successor| &function.blocks[successor].live_ins);
        let mut ends: FxHashMap<u16, SlotIndex> =
            live_out.flat_map(|&register| units(register)).map(|unit| (unit, use_slot(span.end))).collect();
        for (position, id) in indexes.code(block).rev() {
            let instruction = &function[id];
            for operand in instruction.definitions() {
                let early = operand.is(OperandFlags::EARLY_CLOBBER);
                let start = if early { use_slot(position) } else { def_slot(position) };
                for first in operand.as_physical().into_iter().flat_map(units) {
                    let end = ends.remove(&first).unwrap_or(def_slot(position) + 1);
                    self.pin(PhysicalRegister { first, halves: 1 }, start, end);
                }
            }
            if instruction.operands.contains(&Operand::Clobbers) {
                for register in target.allocation.clobbered(&target.registers) {
                    self.pin(register, def_slot(position), def_slot(position) + 1);
                }
            }
            for unit in instruction.reads().filter_map(RegisterOperand::as_physical).flat_map(units) {
                ends.entry(unit).or_insert(use_slot(position) + 1);
            }
        }
        let mut live_in: Vec<_> = ends.into_iter().collect();
        live_in.sort_unstable();
        for (first, end) in live_in {
            let unit = PhysicalRegister { first, halves: 1 };
            // Hand-written MIR may not list what it reads from above; that is kept throughout.
            let is_listed = function.blocks[block].live_ins.iter().any(|register| register.contains(unit));
            if is_listed || block.index() == 0 {
                self.pin(unit, use_slot(span.start), end);
            } else {
                self.pin(unit, 0, use_slot(indexes.end()));
            }
        }
    }

    /// Takes a physical register for these slots, with as many intervals as its lanes need.
    fn pin(&mut self, register: PhysicalRegister, start: SlotIndex, end: SlotIndex) {
        for offset in (0..register.halves).step_by(Lanes::BITS as usize) {
            let halves = (register.halves - offset).min(Lanes::BITS as u16) as u8;
            let class = RegisterClass { halves, ..RegisterClass::default() };
            let segments = smallvec![LiveSegment { start, end, lanes: class.lanes() }];
            self.all.push(LiveInterval {
                class,
                segments,
                unit: Some(register.first + offset),
                ..LiveInterval::default()
            });
        }
    }
}

/// Goes through the function from its end, following the virtual registers.
/// Models `LiveIntervalCalc` (LiveIntervalCalc.h).
struct IntervalCalc<'a> {
    function: &'a Function,
    intervals: &'a mut LiveIntervals,
    /// By interval.
    open: Vec<OpenSegments>,
    /// The intervals that the present block names.
    touched: Vec<IntervalId>,
}

impl IntervalCalc<'_> {
    fn block(&mut self, block: BlockId, liveness: &Liveness, indexes: &SlotIndexes) {
        let span = indexes.span(block);
        for &(register, lanes) in liveness.live_out(block) {
            let (open, interval) = self.state(register);
            open.need(lanes, use_slot(span.end));
            interval.leaves_block = true;
        }
        for (position, id) in indexes.code(block).rev() {
            for (register, access) in accesses(&self.function[id], position) {
                let (open, interval) = self.state(register);
                open.step_up(InstrAccess { live_after: open.lanes(), ..access }, interval);
            }
        }
        for &(register, lanes) in liveness.live_in(block) {
            let (open, interval) = self.state(register);
            open.supply(lanes, use_slot(span.start), interval);
        }
        for id in self.touched.drain(..) {
            self.open[id.index()].clear();
        }
    }

    fn state(&mut self, register: VirtualId) -> (&mut OpenSegments, &mut LiveInterval) {
        let id = self.intervals.whole(register).unwrap_or_else(|| {
            let class = self.function.virtuals[register];
            let id =
                self.intervals.all.push(LiveInterval { register: Some(register), class, ..LiveInterval::default() });
            self.intervals.whole[register] = id.into();
            self.open.push(OpenSegments::default());
            id
        });
        self.touched.push(id);
        (&mut self.open[id.index()], &mut self.intervals.all[id])
    }
}

fn accesses(instruction: &Instruction, position: InstrIndex) -> SmallVec<[(VirtualId, InstrAccess); 4]> {
    let mut accesses = SmallVec::<[(VirtualId, InstrAccess); 4]>::new();
    for operand in instruction.registers() {
        let Some(register) = operand.as_virtual() else { continue };
        let index = accesses.iter().position(|&(seen, _)| seen == register).unwrap_or_else(|| {
            accesses.push((register, InstrAccess { position, ..InstrAccess::default() }));
            accesses.len() - 1
        });
        let access = &mut accesses[index].1;
        if operand.is_definition() {
            access.written |= operand.lanes;
            access.is_undef_write |= operand.is(OperandFlags::UNDEF);
            access.early_clobber |= operand.is(OperandFlags::EARLY_CLOBBER);
        } else if !operand.is(OperandFlags::UNDEF) {
            access.read |= operand.lanes;
        }
    }
    accesses
}
