//! Gives each range a register, in the order and with the preferences of LLVM's greedy allocator.

mod evict;
mod hints;
mod homes;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;

use self::evict::Contest;
use super::OutOfRegisters;
use super::matrix::Matrix;
use super::places::Places;
use super::range::{LiveRange, RangeId};
use super::ranges::Ranges;
use super::timeline::{Timeline, reading};
use crate::program::{Budget, Function, VirtualId};
use crate::target::{Target, Traits};

/// Tuples of this many registers are placed as if they lived across blocks.
const ALWAYS_GLOBAL: u32 = 16;
/// The effort that eviction may take, for any function and for each instruction.
const BASE_EFFORT: usize = 400_000;
const EFFORT_PER_INSTRUCTION: usize = 40;

/// Compared field by field; the greatest is placed first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Priority {
    first_try: bool,
    hinted: bool,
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
    /// Of two ranges, only the one with the higher number may evict the other. 0 until it is needed.
    cascade: u32,
}

pub struct Assigner<'a> {
    target: &'a Target,
    function: &'a Function,
    timeline: &'a Timeline,
    ranges: &'a mut Ranges,
    places: Places<'a>,
    matrix: Matrix,
    queue: BinaryHeap<(Priority, RangeId)>,
    histories: SecondaryMap<RangeId, History>,
    /// Most functions never evict, so this waits until one does.
    contest: Option<Contest>,
    /// Whether a value may wait in a sister file.
    lends_files: bool,
    /// Once it is spent, only what cannot be split evicts, and takes the first place that it can clear.
    effort_left: usize,
    last_slot: Option<i32>,
}

impl<'a> Assigner<'a> {
    pub fn new(
        target: &'a Target,
        budget: &'a Budget,
        function: &'a Function,
        timeline: &'a Timeline,
        ranges: &'a mut Ranges,
        lends_files: bool,
    ) -> Self {
        Self {
            target,
            function,
            timeline,
            places: Places::new(target, budget),
            matrix: Matrix::new(target.registers.unit_count(), reading(timeline.end())),
            queue: BinaryHeap::with_capacity(ranges.all.len()),
            histories: SecondaryMap::new(),
            contest: None,
            lends_files,
            effort_left: BASE_EFFORT + EFFORT_PER_INSTRUCTION * timeline.end() as usize,
            last_slot: None,
            ranges,
        }
    }

    /// Places every range or its pieces.
    pub fn run(mut self) -> Result<(), OutOfRegisters> {
        for id in self.ranges.all.keys() {
            match self.ranges.all[id].place {
                Some(place) => self.matrix.take(&self.ranges.all[id], place),
                None => self.enqueue(id),
            }
        }
        while let Some((_, id)) = self.queue.pop() {
            // A chain may have taken it to another file while it waited.
            let has_left =
                self.ranges.all[id].register.is_some_and(|register| self.ranges.homes.contains_key(&register));
            if !has_left || self.is_piece(id) {
                self.select(id)?;
            }
        }
        Ok(())
    }

    fn enqueue(&mut self, id: RangeId) {
        let range = &self.ranges.all[id];
        let (class, length) = (range.class, range.length());
        let start = range.extent().map_or(0, |(start, _)| start / 2);
        let first_try = !self.histories[id].deferred;
        let is_long = length / 2 > 2 * self.places.of(class).len() as u32;
        let global = !self.is_local(range) || is_long || class.size() >= ALWAYS_GLOBAL;
        let priority = Priority {
            first_try,
            hinted: first_try && self.first_hint(range).is_some(),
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
        self.queue.push((priority, id));
    }

    /// Whether it begins and ends at instructions of one block.
    fn is_local(&self, range: &LiveRange) -> bool {
        let Some((start, end)) = range.extent() else { return true };
        let block = self.timeline.block(start / 2);
        self.timeline.instruction(start / 2).is_some()
            && self.timeline.block((end - 1) / 2) == block
            && !range.leaves_block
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

    fn is_piece(&self, id: RangeId) -> bool {
        self.ranges.all[id].register.and_then(|register| self.ranges.whole(register)) != Some(id)
    }

    fn select(&mut self, id: RangeId) -> Result<(), OutOfRegisters> {
        let range = &self.ranges.all[id];
        let places = self.places.of(range.class);
        let mut hints = self.hints(range);
        hints.retain(|hint| places.contains(hint));
        let hinted = hints.iter().copied().find(|&hint| self.matrix.is_free(range, hint));
        let mut free = hinted.or_else(|| self.matrix.first_free(range, &places));
        if hinted.is_none()
            && free.is_some()
            && let Some(wanted) = self.fixed_hint(range).filter(|wanted| places.contains(wanted))
        {
            free = self.claim(id, wanted).or(free);
        }
        let (deferred, indivisible) = (self.histories[id].deferred, self.is_indivisible(id));
        let may_evict = indivisible || !deferred && self.effort_left > 0;
        if let Some(place) = free.or_else(|| may_evict.then(|| self.make_room(id, &hints, &places))?) {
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
        let range = &mut self.ranges.all[id];
        range.place = Some(place);
        self.matrix.take(range, place);
        if let Some(contest) = &mut self.contest {
            contest.enter(id, range, place);
        }
    }

    fn unsettle(&mut self, id: RangeId) {
        let range = &mut self.ranges.all[id];
        let Some(place) = range.place.take() else { return };
        self.matrix.release(range, place);
        if let Some(contest) = &mut self.contest {
            contest.leave(range, place);
        }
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
}
