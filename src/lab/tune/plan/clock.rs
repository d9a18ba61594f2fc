//! Times an order before it has registers, waits or nops, at a few nanoseconds an instruction.
//!
//! It charges for the waits and nops that the order will need. The simulator has the last word.

use super::model::{Model, Step, Timing};
use crate::target::Hazards;

/// Further from the first instruction than any hazard reaches.
const FIRST_SLOT: u32 = 1 << 16;

#[derive(Clone, Copy, Default)]
struct Output {
    ready: u32,
    /// The wait states that had been supplied once it had issued.
    slot: u32,
    /// Its number among the operations of its counter, from 1.
    ticket: u32,
}

#[derive(Clone, Copy, Default)]
struct Counter {
    issued: u32,
    /// The operations that a wait has seen finish.
    awaited: u32,
    all_ready: u32,
}

#[derive(Clone, Default)]
struct Unit {
    free: u32,
    /// When each of the latest instructions leaves the queue; a ring, with the oldest at `next`.
    queue: Vec<u32>,
    next: usize,
}

/// When an instruction would issue, and the wait states supplied by then.
#[derive(Clone, Copy)]
pub struct Start {
    pub cycle: u32,
    slot: u32,
    waits: bool,
}

pub struct Clock<'a> {
    model: &'a Model,
    now: u32,
    slot: u32,
    outputs: Vec<Output>,
    counters: [Counter; Hazards::MOST_COUNTERS],
    units: Vec<Unit>,
}

impl<'a> Clock<'a> {
    pub fn new(model: &'a Model) -> Self {
        let units = model.queues.iter().map(|&size| Unit { queue: vec![0; size], ..Unit::default() }).collect();
        let outputs = vec![Output::default(); model.timings.len()];
        Self { model, now: 0, slot: FIRST_SLOT, outputs, counters: Default::default(), units }
    }

    /// The cycles of a loop's second iteration, or of the only pass through other code.
    pub fn cycles(&mut self, order: &[Step]) -> u32 {
        self.warm_up(order);
        let start = self.now;
        order.iter().for_each(|&step| self.issue(step));
        self.now - start
    }

    /// Starts again, in the state that a first iteration leaves.
    pub fn warm_up(&mut self, order: &[Step]) {
        (self.now, self.slot, self.counters) = (0, FIRST_SLOT, Default::default());
        self.outputs.fill(Output::default());
        for unit in &mut self.units {
            unit.free = 0;
            unit.queue.fill(0);
        }
        if self.model.repeats {
            order.iter().for_each(|&step| self.issue(step));
        }
    }

    #[inline]
    pub fn start(&self, timing: &Timing) -> Start {
        let (mut waits, mut awaited, mut ready, mut safe_slot) = (false, self.now, 0, 0);
        for source in timing.sources.as_slice() {
            let output = self.outputs[source.step as usize];
            ready = ready.max(output.ready);
            safe_slot = safe_slot.max(output.slot + u32::from(source.states));
            if source.counter.is_some_and(|counter| output.ticket > self.counters[usize::from(counter)].awaited) {
                (waits, awaited) = (true, awaited.max(output.ready));
            }
        }
        for counter in drained(timing).map(|counter| self.counters[counter]) {
            if counter.issued > counter.awaited {
                (waits, awaited) = (true, awaited.max(counter.all_ready));
            }
        }
        let slot = self.slot + u32::from(waits);
        let nops = safe_slot.saturating_sub(slot);
        let mut cycle = ready.max(awaited + u32::from(waits) + nops);
        for &(unit, _) in timing.holds.as_slice() {
            let unit = &self.units[usize::from(unit)];
            cycle = cycle.max(unit.queue.get(unit.next).copied().unwrap_or(unit.free));
        }
        Start { cycle, slot: slot + nops, waits }
    }

    #[inline]
    pub fn issue(&mut self, step: Step) {
        let timing = &self.model.timings[step as usize];
        let Start { cycle, slot, waits } = self.start(timing);
        if waits {
            self.note_waits(timing);
        }
        let mut begins = cycle;
        for &(unit, cycles) in timing.holds.as_slice() {
            let unit = &mut self.units[usize::from(unit)];
            begins = begins.max(unit.free);
            unit.free = begins + u32::from(cycles);
            if let Some(place) = unit.queue.get_mut(unit.next) {
                *place = begins;
                unit.next = if unit.next + 1 < unit.queue.len() { unit.next + 1 } else { 0 };
            }
        }
        (self.now, self.slot) = (cycle + u32::from(timing.issues), slot + u32::from(timing.issues));
        let mut output = Output { ready: begins + timing.latency, slot: self.slot, ticket: 0 };
        if let Some(counter) = timing.counter {
            let counter = &mut self.counters[usize::from(counter)];
            (counter.issued, counter.all_ready) = (counter.issued + 1, counter.all_ready.max(output.ready));
            (output.ticket, output.ready) = (counter.issued, counter.all_ready);
        }
        self.outputs[step as usize] = output;
    }

    fn note_waits(&mut self, timing: &Timing) {
        for source in &timing.sources {
            if let Some(counter) = source.counter {
                let awaited = &mut self.counters[usize::from(counter)].awaited;
                *awaited = self.outputs[source.step as usize].ticket.max(*awaited);
            }
        }
        drained(timing).for_each(|counter| self.counters[counter].awaited = self.counters[counter].issued);
    }
}

fn drained(timing: &Timing) -> impl Iterator<Item = usize> {
    let bits = timing.drains;
    (0..(u8::BITS - bits.leading_zeros()) as usize).filter(move |counter| bits >> counter & 1 == 1)
}
