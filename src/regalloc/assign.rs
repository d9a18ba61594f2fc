//! Gives each range a register, in the order and with the preferences of LLVM's greedy allocator.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::OutOfRegisters;
use super::evict::Neighbours;
use super::matrix::Matrix;
use super::places::Places;
use super::range::{LiveRange, Mention, RangeId};
use super::ranges::Ranges;
use super::split::{self, Home};
use super::timeline::{Timeline, reading};
use crate::program::{Base, Budget, Function, InstId, OperandFlags, Register, RegisterOperand, VirtualId};
use crate::target::{FileId, FileKind, RegisterClass, Target, Traits};

/// Tuples of this many registers are placed as if they lived across blocks.
const ALWAYS_GLOBAL: u32 = 16;
/// Added to a range's length in slots, so that a short range's weight follows its number of mentions.
const LENGTH_BIAS: f32 = 50.0;
/// The least weight of a range that splitting cannot help.
const INDIVISIBLE: f32 = 1e30;
/// A range that has lost its register this often evicts no more, which bounds the work.
const EVICTIONS: u8 = 6;

/// Compared field by field; the greatest is placed first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Priority {
    first_try: bool,
    fixed_hint: bool,
    global: bool,
    one_file: bool,
    width: u8,
    /// A global range's length, or how far above the function's end a local one starts.
    extent: u32,
    register: Reverse<Option<VirtualId>>,
}

#[derive(Clone, Copy, Default)]
struct History {
    deferred: bool,
    evictions: u8,
}

pub struct Assigner<'a> {
    target: &'a Target,
    function: &'a Function,
    timeline: &'a Timeline,
    ranges: &'a mut Ranges,
    places: Places<'a>,
    matrix: Matrix,
    queue: BinaryHeap<(Priority, RangeId)>,
    weights: SecondaryMap<RangeId, f32>,
    histories: SecondaryMap<RangeId, History>,
    neighbours: Neighbours,
    homes: FxHashMap<VirtualId, Home>,
    last_slot: Option<i32>,
}

impl<'a> Assigner<'a> {
    pub fn new(
        target: &'a Target,
        budget: &'a Budget,
        function: &'a Function,
        timeline: &'a Timeline,
        ranges: &'a mut Ranges,
    ) -> Self {
        Self {
            target,
            function,
            timeline,
            places: Places::new(target, budget),
            matrix: Matrix::new(target.registers.unit_count(), reading(timeline.end())),
            queue: BinaryHeap::with_capacity(ranges.all.len()),
            weights: SecondaryMap::with_default(f32::INFINITY),
            histories: SecondaryMap::new(),
            neighbours: Neighbours::default(),
            homes: FxHashMap::default(),
            last_slot: None,
            ranges,
        }
    }

    /// Places every range or its pieces, and returns the homes of the registers that were split.
    pub fn run(mut self) -> Result<FxHashMap<VirtualId, Home>, OutOfRegisters> {
        for id in self.ranges.all.keys() {
            match self.ranges.all[id].place {
                Some(place) => self.matrix.take(&self.ranges.all[id], place),
                None => self.enqueue(id),
            }
        }
        while let Some((_, id)) = self.queue.pop() {
            self.select(id)?;
        }
        Ok(self.homes)
    }

    fn enqueue(&mut self, id: RangeId) {
        let range = &self.ranges.all[id];
        let (class, length) = (range.class, range.length());
        let (start, end) = range.extent().map_or((0, 0), |(start, end)| (start / 2, (end - 1) / 2));
        let first_try = !self.histories[id].deferred;
        let is_long = length / 2 > 2 * self.places.of(class).len() as u32;
        // A range that reaches either end of its block is live across that end.
        let is_local = self.timeline.instruction(start).is_some()
            && self.timeline.block(start) == self.timeline.block(end)
            && range
                .mentions
                .last()
                .is_some_and(|last| last.position == end && (last.live_after == 0 || self.is_piece(id)));
        let global = !is_local || is_long || class.size() >= ALWAYS_GLOBAL;
        let priority = Priority {
            first_try,
            fixed_hint: first_try && self.partners(range).any(|(.., partner)| partner.as_physical().is_some()),
            global: first_try && global,
            one_file: first_try && class.alternative.is_none(),
            // Half registers rank with triples.
            width: if !first_try {
                0
            } else if class.halves == 1 {
                3
            } else {
                class.size() as u8
            },
            extent: if first_try && !global { self.timeline.end() - start } else { length },
            register: Reverse(range.register),
        };
        self.weights[id] = self.weight(id, length);
        self.queue.push((priority, id));
    }

    fn is_piece(&self, id: RangeId) -> bool {
        self.ranges.all[id].register.and_then(|register| self.ranges.whole(register)) != Some(id)
    }

    /// How much the range gains from each slot in which it holds a register.
    fn weight(&self, id: RangeId, length: u32) -> f32 {
        let range = &self.ranges.all[id];
        if self.is_indivisible(id) {
            return INDIVISIBLE * f32::from(range.class.halves);
        }
        let cost = |mention: &Mention| {
            f32::from(u8::from(mention.read != 0) + u8::from(mention.written != 0))
                * self.timeline.frequency(mention.position)
        };
        let discount = if self.constant(range).is_some() { 0.5 } else { 1.0 };
        discount * range.mentions.iter().map(cost).sum::<f32>() / (length as f32 + LENGTH_BIAS)
    }

    /// Some files cannot be spilled, a piece for one instruction cannot shrink, and no store can follow a terminator.
    fn is_indivisible(&self, id: RangeId) -> bool {
        let mentions = &self.ranges.all[id].mentions;
        let writers = mentions.iter().filter(|mention| mention.written != 0);
        let mut writers = writers.filter_map(|mention| self.timeline.instruction(mention.position));
        let rules = self.target.allocation.rules(&self.target.registers, self.ranges.all[id].class.file);
        rules.is_none_or(|rules| rules.spills.is_empty())
            || mentions.len() == 1 && self.is_piece(id)
            || writers.any(|writer| self.function[writer].is(Traits::TERMINATOR))
    }

    fn select(&mut self, id: RangeId) -> Result<(), OutOfRegisters> {
        let range = &self.ranges.all[id];
        let places = self.places.of(range.class);
        let hinted = self.hints(range).find(|hint| places.contains(hint) && self.matrix.is_free(range, *hint));
        if let Some(place) = hinted.or_else(|| self.matrix.first_free(range, &places)) {
            self.settle(id, place);
            return Ok(());
        }
        let History { deferred, evictions } = self.histories[id];
        let indivisible = self.is_indivisible(id);
        if (indivisible || !deferred && evictions < EVICTIONS)
            && let Some((place, holders)) = self.neighbours.cheapest(&self.ranges.all, &self.weights, id, &places)
        {
            holders.into_iter().for_each(|holder| self.evict(holder));
            self.settle(id, place);
        } else if indivisible {
            return Err(self.failure(id));
        } else if deferred {
            self.split(id);
        } else {
            // Splitting waits until all the smaller ranges show what room is left.
            self.histories[id].deferred = true;
            self.enqueue(id);
        }
        Ok(())
    }

    fn settle(&mut self, id: RangeId, place: u16) {
        self.matrix.take(&self.ranges.all[id], place);
        self.ranges.all[id].place = Some(place);
    }

    fn evict(&mut self, id: RangeId) {
        if let Some(place) = self.ranges.all[id].place.take() {
            self.matrix.release(&self.ranges.all[id], place);
        }
        self.histories[id].evictions = self.histories[id].evictions.saturating_add(1);
        self.enqueue(id);
    }

    fn failure(&self, id: RangeId) -> OutOfRegisters {
        let range = &self.ranges.all[id];
        let instruction = range.mentions.first().and_then(|mention| self.timeline.instruction(mention.position));
        OutOfRegisters {
            function: self.function.name.clone(),
            opcode: instruction.map(|id| self.function[id].opcode.name.clone()).unwrap_or_default(),
            line: instruction.and_then(|id| self.function[id].origin).map(|origin| origin.line),
            file: self.target.registers.file(range.class.file).name.clone(),
        }
    }

    /// For each copy to or from the range: the mention, the range's own operand and the other one.
    fn partners(&self, range: &LiveRange) -> impl Iterator<Item = (Mention, RegisterOperand, RegisterOperand)> {
        range.mentions.iter().filter_map(|&mention| {
            let (to, from) = self.function[self.timeline.instruction(mention.position)?].as_copy()?;
            Some(if to.as_virtual() == range.register { (mention, *to, *from) } else { (mention, *from, *to) })
        })
    }

    /// The places that would make a copy vanish: fixed registers first, then by how often it runs.
    fn hints(&self, range: &LiveRange) -> impl Iterator<Item = u16> + use<> {
        let mut hints = SmallVec::<[(u16, bool, f32); 4]>::new();
        for (mention, own, partner) in self.partners(range) {
            let part = |operand: RegisterOperand| operand.is(OperandFlags::SUBREGISTER).then_some(operand.lanes);
            let place = match partner.register {
                Register::Physical(register) => register.first.checked_sub(own.lanes.trailing_zeros() as u16),
                // LLVM sees no hint in a copy between different subregisters.
                Register::Virtual(_) if part(own) != part(partner) => None,
                Register::Virtual(register) => self.ranges.place(register, mention.position),
            };
            let Some(place) = place else { continue };
            let frequency = self.timeline.frequency(mention.position);
            match hints.iter_mut().find(|hint| hint.0 == place) {
                Some(hint) => hint.2 += frequency,
                None => hints.push((place, partner.as_physical().is_some(), frequency)),
            }
        }
        hints.sort_by(|a, b| b.1.cmp(&a.1).then(b.2.total_cmp(&a.2)));
        hints.into_iter().map(|(place, ..)| place)
    }

    fn split(&mut self, id: RangeId) {
        let Some(register) = self.ranges.all[id].register else { return };
        let pieces = if self.is_piece(id) {
            split::at_widest_gap(&self.ranges.all[id])
        } else {
            let home = self.find_home(id);
            self.homes.insert(register, home);
            split::by_block(&self.ranges.all[id], self.timeline)
        };
        for piece in pieces {
            let piece = self.ranges.add_piece(register, piece);
            self.enqueue(piece);
        }
    }

    fn find_home(&mut self, id: RangeId) -> Home {
        if let Some(definition) = self.constant(&self.ranges.all[id]) {
            return Home::Constant(definition);
        }
        let range = &self.ranges.all[id];
        if let Some(file) = self.sister_file(range.class) {
            let class = RegisterClass { file, ..range.class };
            let home = LiveRange { class, segments: range.segments.clone(), ..LiveRange::default() };
            if let Some(place) = self.matrix.first_free(&home, &self.places.of(class)) {
                let home = self.ranges.all.push(home);
                self.settle(home, place);
                return Home::Register(place);
            }
        }
        let last = self.last_slot.unwrap_or_else(|| {
            let accesses = self.function.instructions.values().flat_map(|instruction| &instruction.accesses);
            let slots =
                accesses.filter_map(|access| if let Base::Spill(slot) = access.base { Some(slot) } else { None });
            slots.fold(-1, i32::max)
        });
        Home::Slot(*self.last_slot.insert(last.wrapping_add(1)))
    }

    /// Vector and accumulator registers are a copy apart, which is far cheaper than memory.
    fn sister_file(&self, class: RegisterClass) -> Option<FileId> {
        let files = &self.target.registers.files;
        let wanted = match self.target.registers.file(class.file).kind {
            _ if class.alternative.is_some() || class.halves < 2 => return None,
            FileKind::Vector => FileKind::Accumulator,
            FileKind::Accumulator => FileKind::Vector,
            _ => return None,
        };
        files.iter().position(|file| file.kind == wanted).map(|index| FileId(index as u8))
    }

    /// The range's only definition, if that moves an immediate into all of it and no read takes a part.
    fn constant(&self, range: &LiveRange) -> Option<InstId> {
        let mut writers = range.mentions.iter().filter(|mention| mention.written != 0);
        let (Some(only), None) = (writers.next(), writers.next()) else { return None };
        let is_whole = |mention: &Mention| mention.read == 0 || mention.read == only.written;
        let id = self.timeline.instruction(only.position)?;
        (only.written == range.class.lanes()
            && range.mentions.iter().all(is_whole)
            && self.function[id].moves_constant())
        .then_some(id)
    }
}
