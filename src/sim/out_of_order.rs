//! A core that decodes in groups, executes out of order, oldest first, and retires in order.
//!
//! The front end counts in ticks of one decoder slot. It loses them to short groups, and to a full
//! window; those go to whatever kept the oldest instruction from retiring.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::StallCause;
use super::record::{Blame, Earliest, Event, Record};
use super::steady::{Core, Results};
use super::trace::{Step, Trace};
use crate::hazard::Decoder;
use crate::target::{HardwareModel, OutOfOrder};

/// The cycles `start..end` of one unit belong to `step`.
#[derive(Clone, Copy)]
struct Booking {
    start: u64,
    end: u64,
    step: u32,
}

/// The bookings of one unit that have not ended, in order of time.
#[derive(Clone, Default)]
struct Calendar(VecDeque<Booking>);

impl Calendar {
    /// The first gap of this length from `from` on, and the position of the booking after it.
    fn gap(&self, from: u64, length: u64) -> (u64, usize) {
        let mut start = from;
        for (position, booking) in self.0.iter().enumerate() {
            if start + length <= booking.start {
                return (start, position);
            }
            start = start.max(booking.end);
        }
        (start, self.0.len())
    }
}

struct InFlight {
    slots: u32,
    retires: Earliest,
}

pub struct OutOfOrderCore<'a> {
    hardware: &'a HardwareModel,
    shape: &'a OutOfOrder,
    trace: &'a Trace,
    decoder: Decoder,
    /// The cycle in which the open group is dispatched, and the side that it goes to.
    now: u64,
    side: u64,
    /// By unit, then by copy.
    calendars: Vec<Vec<Calendar>>,
    results: Results,
    window: VecDeque<InFlight>,
    slots_in_flight: u64,
}

impl<'a> OutOfOrderCore<'a> {
    pub fn new(hardware: &'a HardwareModel, shape: &'a OutOfOrder, trace: &'a Trace) -> Self {
        let calendars = hardware.units.values().map(|unit| vec![Calendar::default(); unit.count.get().into()]);
        Self {
            hardware,
            shape,
            trace,
            decoder: Decoder::new(shape.group),
            now: 0,
            side: 0,
            calendars: calendars.collect(),
            results: Results::new(trace),
            window: VecDeque::new(),
            slots_in_flight: 0,
        }
    }

    /// Closes the open group, and returns the slots that went to waste.
    fn close_group(&mut self) -> u64 {
        let spare = self.decoder.spare();
        let (groups, sides) = (self.side + u64::from(self.decoder.close()), u64::from(self.shape.sides.get()));
        self.now += groups / sides;
        self.side = groups % sides;
        spare.into()
    }

    /// Retires instructions until this many more micro-ops fit, and says when that is.
    fn make_room(&mut self, slots: u32) -> Earliest {
        let mut room = Earliest::at(self.now);
        self.slots_in_flight += u64::from(slots);
        while self.slots_in_flight > self.shape.window.get().into()
            && let Some(oldest) = self.window.pop_front()
        {
            self.slots_in_flight -= u64::from(oldest.slots);
            if oldest.retires.cycle > room.cycle {
                room = oldest.retires;
            }
        }
        room
    }

    /// Books the step's units from when its operands are ready, and says when it starts.
    fn execute(&mut self, position: u32, step: &Step) -> Earliest {
        let trace = self.trace;
        let mut start = Earliest::at(self.now);
        for source in trace.sources(step) {
            let blame = || Blame::on(StallCause::Operand, trace.cost_at(source.step).unit(), source.step);
            start.not_before(self.results.ready(source.back).saturating_add_signed(source.delay.into()), blame);
        }
        let operands = start.cycle;
        for &(unit, cycles) in &trace.cost(step).holds {
            let (copies, length) = (&mut self.calendars[unit], u64::from(cycles));
            let own = self.side as usize % copies.len();
            let usable = if self.hardware.units[unit].per_side { own..own + 1 } else { 0..copies.len() };
            let gaps = usable.map(|copy| (copies[copy].gap(operands, length), copy));
            let Some(((from, place), copy)) = gaps.min_by_key(|&((from, _), _)| from) else { continue };
            let bookings = &mut copies[copy].0;
            if let Some(before) = place.checked_sub(1).map(|place| bookings[place].step) {
                start.not_before(from, || Blame::on(StallCause::Unit, Some(unit), before));
            }
            bookings.insert(place, Booking { start: from, end: from + length, step: position });
            while bookings.pop_front_if(|booking| booking.end <= self.now).is_some() {}
        }
        start
    }

    fn dispatch(&mut self, position: u32, step: &Step, record: &mut Record) {
        let decoding = self.trace.decoding(step);
        let mut wasted = if self.decoder.fits(decoding) { 0 } else { self.close_group() };
        let room = self.make_room(decoding.slots);
        let waited = room.cycle - std::mem::replace(&mut self.now, room.cycle);
        let start = self.execute(position, step);

        record.events.push(Event {
            step: position,
            wave: 0,
            issue: self.now,
            start: start.cycle,
            used: decoding.slots,
        });
        if let Some(blame) = room.blame {
            record.lose(waited * u64::from(record.ticks_per_cycle), blame);
        }
        let cost = self.trace.cost(step);
        self.results.push(start.cycle + u64::from(cost.latency));
        let mut retires = self.window.back().map_or(Earliest::at(0), |youngest| youngest.retires);
        let blame = || start.blame.unwrap_or(Blame::on(StallCause::Operand, cost.unit(), position));
        retires.not_before(start.cycle + self.trace.duration(position), blame);
        self.window.push_back(InFlight { slots: decoding.slots, retires });

        let branches = step.is_taken_branch || step.is_branch && self.decoder.closes_at_untaken_branch();
        if self.decoder.add(decoding) || branches {
            wasted += self.close_group();
        }
        record.lose(wasted, Blame::plain(StallCause::Decoder));
        if step.is_taken_branch {
            let cycles = u64::from(self.hardware.taken_branch);
            self.now += cycles;
            record.lose(cycles * u64::from(record.ticks_per_cycle), Blame::plain(StallCause::Branch));
        }
    }
}

impl Core for OutOfOrderCore<'_> {
    fn iterate(&mut self, record: &mut Record) {
        for (position, step) in (0..).zip(&self.trace.steps) {
            self.dispatch(position, step, record);
        }
    }

    fn fingerprint(&self, state: &mut FxHasher) {
        let ahead = |cycle: u64| cycle.saturating_sub(self.now);
        (self.decoder, self.side).hash(state);
        let forgotten = self.now.saturating_sub(self.shape.store_to_load.into());
        self.results.fingerprint(self.trace, forgotten, state);
        // What has retired but still counts as in flight can no longer hold anything up.
        let flying = self.window.iter().filter(|entry| entry.retires.cycle > self.now);
        flying.for_each(|entry| state.write_u64(ahead(entry.retires.cycle)));
        for calendar in self.calendars.iter().flatten() {
            state.write_u64(u64::MAX);
            for booking in calendar.0.iter().filter(|booking| booking.end > self.now) {
                (ahead(booking.start), ahead(booking.end)).hash(state);
            }
        }
    }

    fn drain(&mut self, record: &mut Record) {
        let ticks_per_cycle = u64::from(record.ticks_per_cycle);
        let decoded =
            self.now * ticks_per_cycle + self.side * u64::from(self.decoder.slots()) + u64::from(self.decoder.filled());
        let end = self.window.back().map_or(0, |youngest| youngest.retires.cycle);
        record.lose((end * ticks_per_cycle).saturating_sub(decoded), Blame::plain(StallCause::Drain));
    }
}
