//! What a core did: the raw material of an estimate.

use std::ops::Range;

use super::estimate::{SimulationStop, StallCause};

/// One instruction on its way through the core.
#[derive(Clone, Copy, Debug)]
pub struct IssueEvent {
    pub step: u32,
    pub wave: u32,
    /// When it left the wave or the decoder.
    pub issue: u64,
    /// When its unit took it.
    pub start: u64,
    /// The ticks of issue that it used.
    pub used: u32,
}

/// What an instruction waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StallReason {
    pub cause: StallCause,
    /// A counter for [`StallCause::Counter`], otherwise a unit.
    pub resource: Option<u32>,
    /// The step that made the value or held the unit.
    pub step: Option<u32>,
}

impl StallReason {
    pub fn plain(cause: StallCause) -> Self {
        Self { cause, resource: None, step: None }
    }

    pub fn on(cause: StallCause, resource: Option<usize>, step: u32) -> Self {
        Self { cause, resource: resource.map(|resource| resource as u32), step: Some(step) }
    }
}

/// The earliest cycle at which something can happen, and what says so.
#[derive(Clone, Copy, Debug)]
pub struct Earliest {
    pub cycle: u64,
    pub reason: Option<StallReason>,
}

impl Earliest {
    pub fn at(cycle: u64) -> Self {
        Self { cycle, reason: None }
    }

    /// Of two reasons for the same cycle, the first stays.
    pub fn not_before(&mut self, cycle: u64, reason: impl FnOnce() -> StallReason) {
        if cycle > self.cycle {
            *self = Self { cycle, reason: Some(reason()) };
        }
    }
}

/// Time in which an instruction could not issue.
#[derive(Clone, Copy, Debug)]
pub struct StallEvent {
    /// The position of the event that lost the time.
    pub event: usize,
    pub ticks: u64,
    pub reason: StallReason,
}

/// Every tick of every wave is either used by an event or lost by one.
#[derive(Debug)]
pub struct SimulationRecord {
    /// A tick is one issue slot.
    pub ticks_per_cycle: u32,
    pub waves: u32,
    pub events: Vec<IssueEvent>,
    pub stalls: Vec<StallEvent>,
    /// The events that are measured; those before them only warm up.
    pub window: Range<usize>,
    pub stop: SimulationStop,
}

impl SimulationRecord {
    pub fn new(ticks_per_cycle: u32, waves: u32, steps: usize) -> Self {
        let events = Vec::with_capacity(3 * steps);
        Self {
            ticks_per_cycle,
            waves,
            events,
            stalls: Vec::with_capacity(steps),
            window: 0..0,
            stop: SimulationStop::End,
        }
    }

    /// Charges lost time to the latest event.
    pub fn stall(&mut self, ticks: u64, reason: StallReason) {
        if ticks > 0 {
            let event = self.events.len().checked_sub(1).expect("an event is recorded before its stalls");
            self.stalls.push(StallEvent { event, ticks, reason });
        }
    }

    pub fn measured_events(&self) -> &[IssueEvent] {
        &self.events[self.window.clone()]
    }

    pub fn measured_stalls(&self) -> impl Iterator<Item = &StallEvent> {
        self.stalls.iter().filter(|stall| self.window.contains(&stall.event))
    }

    pub fn used_ticks(&self) -> u64 {
        self.measured_events().iter().map(|event| u64::from(event.used)).sum()
    }

    /// Ticks summed over the window, as the SIMD's cycles for one iteration of `steps` instructions.
    pub fn per_iteration(&self, ticks: u64, steps: usize) -> f64 {
        debug_assert!(!self.window.is_empty(), "a run measures at least one event");
        let divisor = self.window.len() as f64 * f64::from(self.ticks_per_cycle * self.waves);
        ticks as f64 * steps as f64 / divisor
    }

    pub fn cycles(&self, steps: usize) -> f64 {
        self.per_iteration(self.used_ticks() + self.measured_stalls().map(|stall| stall.ticks).sum::<u64>(), steps)
    }
}
