//! The live ranges of a whole function, those of its fixed registers among them.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::range::{LiveRange, Mention, Pending, RangeId, Segment};
use super::split::Home;
use super::timeline::{Position, Slot, Timeline, reading, writing};
use crate::liveness::Liveness;
use crate::program::{BlockId, Function, Instruction, Operand, OperandFlags, RegisterOperand, VirtualId};
use crate::target::{Lanes, PhysicalRegister, RegisterClass, Target};

pub struct Ranges {
    pub all: PrimaryMap<RangeId, LiveRange>,
    /// The range that covers all of a register's life.
    whole: SecondaryMap<VirtualId, PackedOption<RangeId>>,
    /// For a register that was split: the piece that serves each instruction.
    pieces: FxHashMap<(VirtualId, Position), RangeId>,
    /// Where each of those waits between its pieces.
    pub homes: FxHashMap<VirtualId, Home>,
}

impl Ranges {
    pub fn new(target: &Target, function: &Function, liveness: &Liveness, timeline: &Timeline) -> Self {
        let mut ranges = Self {
            all: PrimaryMap::with_capacity(function.instructions.len()),
            whole: SecondaryMap::with_capacity(function.virtuals.len()),
            pieces: FxHashMap::default(),
            homes: FxHashMap::default(),
        };
        let mut walk = Walk { function, ranges: &mut ranges, pending: Vec::new(), touched: Vec::new() };
        function.blocks.keys().rev().for_each(|block| walk.block(block, liveness, timeline));
        ranges.all.values_mut().for_each(LiveRange::finish);
        function.blocks.keys().for_each(|block| ranges.add_fixed(target, function, block, timeline));
        ranges
    }

    pub fn whole(&self, register: VirtualId) -> Option<RangeId> {
        self.whole[register].expand()
    }

    /// The first unit of the register that holds `register` for the instruction at `position`.
    pub fn place(&self, register: VirtualId, position: Position) -> Option<u16> {
        self.serving(register, position).map_or_else(|| self.resting_place(register), |range| range.place)
    }

    /// Where the value lies between blocks, if in a register.
    pub fn resting_place(&self, register: VirtualId) -> Option<u16> {
        match self.homes.get(&register) {
            Some(&Home::Register(home)) => Some(home),
            _ => self.all[self.whole(register)?].place,
        }
    }

    /// The register's whole range or, if that was split, its piece at `position`.
    pub fn serving(&self, register: VirtualId, position: Position) -> Option<&LiveRange> {
        let whole = Some(&self.all[self.whole(register)?]).filter(|whole| whole.place.is_some());
        whole.or_else(|| Some(&self.all[*self.pieces.get(&(register, position))?]))
    }

    pub fn add_piece(&mut self, register: VirtualId, piece: LiveRange) -> RangeId {
        let id = self.all.next_key();
        self.pieces.extend(piece.mentions.iter().map(|mention| ((register, mention.position), id)));
        self.all.push(piece)
    }

    /// Arguments, results, the operands of inline assembly, and what calls overwrite.
    fn add_fixed(&mut self, target: &Target, function: &Function, block: BlockId, timeline: &Timeline) {
        let span = timeline.span(block);
        let units = |register: PhysicalRegister| {
            let reserved = target.registers.is_reserved(register);
            (register.first..register.first + register.halves).filter(move |_| !reserved)
        };
        let successors = function.blocks[block].successors.iter();
        let live_out = successors.flat_map(|&successor| &function.blocks[successor].live_ins);
        let mut ends: FxHashMap<u16, Slot> =
            live_out.flat_map(|&register| units(register)).map(|unit| (unit, reading(span.end))).collect();
        for (position, id) in timeline.code(block).rev() {
            let instruction = &function[id];
            for operand in instruction.definitions() {
                let early = operand.is(OperandFlags::EARLY_CLOBBER);
                let start = if early { reading(position) } else { writing(position) };
                for first in operand.as_physical().into_iter().flat_map(units) {
                    let end = ends.remove(&first).unwrap_or(writing(position) + 1);
                    self.pin(PhysicalRegister { first, halves: 1 }, start, end);
                }
            }
            if instruction.operands.contains(&Operand::Clobbers) {
                for register in target.allocation.clobbered(&target.registers) {
                    self.pin(register, writing(position), writing(position) + 1);
                }
            }
            for unit in instruction.reads().filter_map(RegisterOperand::as_physical).flat_map(units) {
                ends.entry(unit).or_insert(reading(position) + 1);
            }
        }
        let mut live_in: Vec<_> = ends.into_iter().collect();
        live_in.sort_unstable();
        for (first, end) in live_in {
            let unit = PhysicalRegister { first, halves: 1 };
            // Hand-written MIR may not list what it reads from above; that is kept throughout.
            let is_listed = function.blocks[block].live_ins.iter().any(|register| register.contains(unit));
            let (start, end) =
                if is_listed || block.index() == 0 { (reading(span.start), end) } else { (0, reading(timeline.end())) };
            self.pin(unit, start, end);
        }
    }

    fn pin(&mut self, register: PhysicalRegister, start: Slot, end: Slot) {
        for offset in (0..register.halves).step_by(Lanes::BITS as usize) {
            let halves = (register.halves - offset).min(Lanes::BITS as u16) as u8;
            let class = RegisterClass { halves, ..RegisterClass::default() };
            let segments = smallvec![Segment { start, end, lanes: class.lanes() }];
            self.all.push(LiveRange { class, segments, place: Some(register.first + offset), ..LiveRange::default() });
        }
    }
}

/// Goes through the function from its end, following the virtual registers.
struct Walk<'a> {
    function: &'a Function,
    ranges: &'a mut Ranges,
    pending: Vec<Pending>,
    touched: Vec<RangeId>,
}

impl Walk<'_> {
    fn block(&mut self, block: BlockId, liveness: &Liveness, timeline: &Timeline) {
        let span = timeline.span(block);
        for &(register, lanes) in liveness.live_out(block) {
            let (pending, range) = self.state(register);
            pending.need(lanes, reading(span.end));
            range.leaves_block = true;
        }
        for (position, id) in timeline.code(block).rev() {
            for (register, mention) in mentions(&self.function[id], position) {
                let (pending, range) = self.state(register);
                pending.step_up(Mention { live_after: pending.lanes(), ..mention }, range);
            }
        }
        for &(register, lanes) in liveness.live_in(block) {
            let (pending, range) = self.state(register);
            pending.supply(lanes, reading(span.start), range);
        }
        self.touched.drain(..).for_each(|id| self.pending[id.index()].clear());
    }

    fn state(&mut self, register: VirtualId) -> (&mut Pending, &mut LiveRange) {
        let id = self.ranges.whole(register).unwrap_or_else(|| {
            let class = self.function.virtuals[register];
            let id = self.ranges.all.push(LiveRange { register: Some(register), class, ..LiveRange::default() });
            self.ranges.whole[register] = id.into();
            self.pending.push(Pending::default());
            id
        });
        self.touched.push(id);
        (&mut self.pending[id.index()], &mut self.ranges.all[id])
    }
}

fn mentions(instruction: &Instruction, position: Position) -> SmallVec<[(VirtualId, Mention); 4]> {
    let mut mentions = SmallVec::<[(VirtualId, Mention); 4]>::new();
    for operand in instruction.registers() {
        let Some(register) = operand.as_virtual() else { continue };
        let index = mentions.iter().position(|&(seen, _)| seen == register).unwrap_or_else(|| {
            mentions.push((register, Mention { position, ..Mention::default() }));
            mentions.len() - 1
        });
        let mention = &mut mentions[index].1;
        if operand.is_definition() {
            mention.written |= operand.lanes;
            mention.ends_all |= operand.is(OperandFlags::UNDEF);
            mention.early_clobber |= operand.is(OperandFlags::EARLY_CLOBBER);
        } else if !operand.is(OperandFlags::UNDEF) {
            mention.read |= operand.lanes;
        }
    }
    mentions
}
