//! Times an order before it has registers, waits or nops.
//!
//! It issues to units as the simulator does, and charges for the waits and nops that the order will need.

use super::model::PlanModel;
use super::timing::{PathIndex, TimedInstruction};
use crate::sim::{InFlight, Reservation, ReservationTable};
use crate::target::Hazards;

/// Where the count of wait states starts: further from zero than any hazard reaches.
const FIRST_WAIT_STATE: u32 = 1 << 16;

/// The latest result of an instruction.
#[derive(Clone, Copy, Default)]
struct TimedResult {
    ready: u64,
    /// The wait states that had passed once it had issued.
    wait_states: u32,
    /// Its number among the operations of its counter, from 1.
    number: u32,
}

#[derive(Clone, Copy, Default)]
struct CounterTally {
    issued: u32,
    /// The operations that a wait has seen finish.
    awaited: u32,
    all_ready: u64,
}

/// When an instruction would issue.
#[derive(Clone, Copy)]
pub struct PlannedIssue {
    pub cycle: u64,
    /// The wait states that have passed by then.
    wait_states: u32,
    /// Whether a wait comes before it.
    needs_wait: bool,
}

pub struct PlanClock<'a> {
    model: &'a PlanModel,
    now: u64,
    wait_states: u32,
    results: Vec<TimedResult>,
    counters: [CounterTally; Hazards::MOST_COUNTERS],
    units: ReservationTable,
    in_flight: Option<InFlight>,
    /// When each of the target's distances ends.
    distances: Vec<u64>,
    /// The cycles by which the memory is slower than in the run that is tuned for.
    memory_delay: u64,
}

impl<'a> PlanClock<'a> {
    pub fn new(model: &'a PlanModel, memory_delay: u64) -> Self {
        Self {
            model,
            now: 0,
            wait_states: FIRST_WAIT_STATE,
            results: vec![TimedResult::default(); model.instructions.len()],
            counters: Default::default(),
            units: model.units.clone(),
            in_flight: model.in_flight.clone(),
            distances: vec![0; model.distances],
            memory_delay,
        }
    }

    /// The cycles of a loop's second iteration, or of the only pass through other code.
    pub fn cycles(&mut self, order: &[PathIndex]) -> u64 {
        self.warm_up(order);
        let start = self.now;
        self.issue_all(order);
        self.now - start
    }

    /// Starts again, in the state that a first iteration leaves.
    pub fn warm_up(&mut self, order: &[PathIndex]) {
        self.now = 0;
        self.wait_states = FIRST_WAIT_STATE;
        self.counters = Default::default();
        self.results.fill(TimedResult::default());
        self.units.clear();
        self.in_flight.iter_mut().for_each(InFlight::clear);
        self.distances.fill(0);
        if self.model.is_loop {
            self.issue_all(order);
        }
    }

    pub fn issue_all(&mut self, order: &[PathIndex]) {
        for &index in order {
            self.issue(index);
        }
    }

    #[inline]
    pub fn next_issue(&self, instruction: &TimedInstruction) -> PlannedIssue {
        let mut needs_wait = false;
        let mut wait_ends = self.now;
        let mut operands_ready = 0;
        let mut hazards_end = 0;
        for operand in instruction.operands.as_slice() {
            let result = self.results[operand.producer as usize];
            operands_ready = operands_ready.max(result.ready);
            hazards_end = hazards_end.max(result.wait_states + u32::from(operand.wait_states));
            if operand.counter.is_some_and(|counter| result.number > self.counters[usize::from(counter)].awaited) {
                needs_wait = true;
                wait_ends = wait_ends.max(result.ready);
            }
        }
        for &counter in &instruction.drains {
            let counter = self.counters[usize::from(counter)];
            if counter.issued > counter.awaited {
                needs_wait = true;
                wait_ends = wait_ends.max(counter.all_ready);
            }
        }
        // A wait is an instruction: it takes a cycle, and supplies one of the wait states. Nops supply the rest.
        let wait_states = hazards_end.max(self.wait_states + u32::from(needs_wait));
        let mut ready = operands_ready.max(wait_ends + u64::from(wait_states - self.wait_states));
        let mut ends = instruction.effects.ends;
        while ends != 0 {
            ready = ready.max(self.distances[ends.trailing_zeros() as usize]);
            ends &= ends - 1;
        }
        if let Some(bus) = instruction.effects.bus {
            ready = self.units.issue_cycle(&[bus], ready);
        }
        if instruction.cost.bytes > 0
            && let Some(in_flight) = &self.in_flight
        {
            ready = ready.max(in_flight.gate.until);
        }
        PlannedIssue { cycle: self.units.issue_cycle(&instruction.cost.holds, ready), wait_states, needs_wait }
    }

    #[inline]
    fn issue(&mut self, index: PathIndex) {
        let instruction = &self.model.instructions[index as usize];
        let cost = &instruction.cost;
        let issue = self.next_issue(instruction);
        if issue.needs_wait {
            self.note_wait(instruction);
        }
        let effects = &instruction.effects;
        let start = self.units.reserve(&cost.holds, issue.cycle + u64::from(effects.delay), ());
        if let Some(bus) = effects.bus {
            self.units.reserve(&[bus], issue.cycle, ());
        }
        for &(position, cycles) in effects.starts.as_slice() {
            let end = &mut self.distances[position as usize];
            *end = (issue.cycle + u64::from(cycles)).max(*end);
        }
        self.now = issue.cycle + u64::from(effects.hold);
        self.wait_states = issue.wait_states + u32::from(cost.issues);

        let ready = start + u64::from(cost.latency) + if instruction.is_memory_access { self.memory_delay } else { 0 };
        if let Some(in_flight) = self.in_flight.as_mut().filter(|_| cost.bytes > 0) {
            in_flight.add(Reservation { until: ready, owner: () }, cost.bytes);
        }
        let mut result = TimedResult { ready, wait_states: self.wait_states, number: 0 };
        if let Some(counter) = instruction.counter {
            let counter = &mut self.counters[usize::from(counter)];
            counter.issued += 1;
            counter.all_ready = counter.all_ready.max(ready);
            // A wait for it is a wait for all before it.
            result.ready = counter.all_ready;
            result.number = counter.issued;
        }
        self.results[index as usize] = result;
    }

    fn note_wait(&mut self, instruction: &TimedInstruction) {
        for operand in &instruction.operands {
            if let Some(counter) = operand.counter {
                let counter = &mut self.counters[usize::from(counter)];
                counter.awaited = counter.awaited.max(self.results[operand.producer as usize].number);
            }
        }
        for &counter in &instruction.drains {
            let counter = &mut self.counters[usize::from(counter)];
            counter.awaited = counter.issued;
        }
    }
}
