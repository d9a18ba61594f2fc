//! A core that decodes in groups, executes out of order, oldest first, and retires in order.
//!
//! The front end counts in ticks of one decoder slot. It loses them to short groups, and to a full
//! window; those go to whatever kept the oldest instruction from retiring.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::estimate::StallCause;
use super::record::{Earliest, IssueEvent, Issuer, SimulationRecord, StallReason};
use super::steady::{CoreModel, ResultTimes};
use super::trace::{Trace, TraceStep};
use crate::hazard::Decoder;
use crate::target::{HardwareModel, OutOfOrder};

/// The cycles `start..end` of one unit belong to `step`.
#[derive(Clone, Copy)]
struct BusyInterval {
    start: u64,
    end: u64,
    step: u32,
}

/// The intervals of one unit that have not ended, in order of time.
#[derive(Clone, Default)]
struct BusyIntervals(VecDeque<BusyInterval>);

impl BusyIntervals {
    /// The first gap of this length from `from` on, and the position of the interval after it.
    fn gap(&self, from: u64, length: u64) -> (u64, usize) {
        let mut start = from;
        for (position, interval) in self.0.iter().enumerate() {
            if start + length <= interval.start {
                return (start, position);
            }
            start = start.max(interval.end);
        }
        (start, self.0.len())
    }
}

/// An instruction between dispatch and retirement.
struct WindowEntry {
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
    busy: Vec<Vec<BusyIntervals>>,
    results: ResultTimes,
    window: VecDeque<WindowEntry>,
    slots_in_flight: u64,
}

impl<'a> OutOfOrderCore<'a> {
    pub fn new(hardware: &'a HardwareModel, shape: &'a OutOfOrder, trace: &'a Trace) -> Self {
        let busy = hardware.units.values().map(|unit| vec![BusyIntervals::default(); unit.count.get().into()]);
        Self {
            hardware,
            shape,
            trace,
            decoder: Decoder::new(shape.group),
            now: 0,
            side: 0,
            busy: busy.collect(),
            results: ResultTimes::new(trace),
            window: VecDeque::new(),
            slots_in_flight: 0,
        }
    }

    /// Closes the open group, and returns the slots that went to waste.
    fn close_group(&mut self) -> u64 {
        let spare = self.decoder.spare();
        let groups = self.side + u64::from(self.decoder.close());
        let sides = u64::from(self.shape.sides.get());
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

    /// Reserves the step's units from when its operands are ready, and says when it starts.
    fn execute(&mut self, position: u32, step: &TraceStep) -> Earliest {
        let trace = self.trace;
        let mut start = Earliest::at(self.now);
        self.results.await_operands(trace, step, 0, &mut start);
        let operands = start.cycle;
        for &(unit, cycles) in &trace.cost(step).holds {
            let copies = &mut self.busy[unit];
            let length = u64::from(cycles);
            let own = self.side as usize % copies.len();
            let usable = if self.hardware.units[unit].per_side { own..own + 1 } else { 0..copies.len() };
            let gaps = usable.map(|copy| (copies[copy].gap(operands, length), copy));
            let ((from, place), copy) = gaps.min_by_key(|&((from, _), _)| from).expect("a unit has a copy");
            let intervals = &mut copies[copy].0;
            if place > 0 {
                let by = Issuer { step: intervals[place - 1].step, wave: 0 };
                start.not_before(from, || StallReason::on(StallCause::Unit, Some(unit), by));
            }
            intervals.insert(place, BusyInterval { start: from, end: from + length, step: position });
            while intervals.pop_front_if(|interval| interval.end <= self.now).is_some() {}
        }
        start
    }

    fn dispatch(&mut self, position: u32, step: &TraceStep, record: &mut SimulationRecord) {
        let decoding = self.trace.model(step).decoding;
        let mut wasted = if self.decoder.fits(decoding) { 0 } else { self.close_group() };
        let room = self.make_room(decoding.slots);
        let waited = room.cycle - self.now;
        self.now = room.cycle;
        let start = self.execute(position, step);

        let by = Issuer { step: position, wave: 0 };
        record.issue(IssueEvent { by, issue: self.now, start: start.cycle }, decoding.slots);
        if let Some(reason) = room.reason {
            record.stall(by, waited * u64::from(record.ticks_per_cycle), reason);
        }
        let cost = self.trace.cost(step);
        self.results.push(start.cycle + u64::from(cost.latency));
        // Retirement is in order, so what held up an older instruction holds up this one too.
        let mut retires = self.window.back().map_or(Earliest::at(0), |youngest| youngest.retires);
        let reason = || start.reason.unwrap_or(StallReason::on(StallCause::Operand, cost.unit(), by));
        retires.not_before(start.cycle + cost.duration(), reason);
        self.window.push_back(WindowEntry { slots: decoding.slots, retires });

        let ends_group = step.is_taken_branch || (step.is_branch && self.decoder.closes_at_untaken_branch());
        if self.decoder.add(decoding) || ends_group {
            wasted += self.close_group();
        }
        record.stall(by, wasted, StallReason::plain(StallCause::Decoder));
        if step.is_taken_branch {
            let cycles = u64::from(self.hardware.taken_branch);
            self.now += cycles;
            record.stall(by, cycles * u64::from(record.ticks_per_cycle), StallReason::plain(StallCause::Branch));
        }
    }
}

impl CoreModel for OutOfOrderCore<'_> {
    fn iterate(&mut self, record: &mut SimulationRecord) {
        for (position, step) in (0..).zip(&self.trace.steps) {
            self.dispatch(position, step, record);
        }
    }

    fn fingerprint(&self, state: &mut FxHasher) {
        let ahead = |cycle: u64| cycle.saturating_sub(self.now);
        (self.decoder, self.side).hash(state);
        // A store delays a load for some cycles after its own result is ready.
        let forgotten = self.now.saturating_sub(self.shape.store_to_load.into());
        self.results.fingerprint(self.trace, forgotten, state);
        // What has retired but still counts as in flight can no longer hold anything up.
        for entry in self.window.iter().filter(|entry| entry.retires.cycle > self.now) {
            state.write_u64(ahead(entry.retires.cycle));
        }
        for intervals in self.busy.iter().flatten() {
            // Keeps one unit's intervals apart from the next one's.
            state.write_u64(u64::MAX);
            for interval in intervals.0.iter().filter(|interval| interval.end > self.now) {
                (ahead(interval.start), ahead(interval.end)).hash(state);
            }
        }
    }

    fn drain(&mut self, record: &mut SimulationRecord) {
        let ticks_per_cycle = u64::from(record.ticks_per_cycle);
        let decoded =
            self.now * ticks_per_cycle + self.side * u64::from(self.decoder.slots()) + u64::from(self.decoder.filled());
        let end = self.window.back().map_or(0, |youngest| youngest.retires.cycle);
        record.stall(
            Issuer::default(),
            (end * ticks_per_cycle).saturating_sub(decoded),
            StallReason::plain(StallCause::Drain),
        );
    }
}
