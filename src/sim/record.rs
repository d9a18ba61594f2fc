//! What a core did: the raw material of an estimate.

use std::ops::Range;

use super::StallCause;

/// One instruction on its way through the core.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub step: u32,
    pub wave: u32,
    pub issue: u64,
    pub start: u64,
    /// The ticks of issue that it used.
    pub used: u32,
}

/// What an instruction waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Blame {
    pub cause: StallCause,
    /// A counter for [`StallCause::Counter`], otherwise a unit.
    pub resource: Option<u32>,
    pub step: Option<u32>,
}

impl Blame {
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
    pub blame: Option<Blame>,
}

impl Earliest {
    pub fn at(cycle: u64) -> Self {
        Self { cycle, blame: None }
    }

    pub fn not_before(&mut self, cycle: u64, blame: impl FnOnce() -> Blame) {
        if cycle > self.cycle {
            *self = Self { cycle, blame: Some(blame()) };
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Loss {
    /// The position of the event that lost the time.
    pub event: usize,
    pub ticks: u64,
    pub blame: Blame,
}

/// Every tick of every wave is either used by an event or lost by one.
#[derive(Debug)]
pub struct Record {
    /// A tick is one issue slot.
    pub ticks_per_cycle: u32,
    pub waves: u32,
    pub events: Vec<Event>,
    pub losses: Vec<Loss>,
    /// The events that are measured; those before them only warm up.
    pub window: Range<usize>,
}

impl Record {
    pub fn new(ticks_per_cycle: u32, waves: u32, steps: usize) -> Self {
        let events = Vec::with_capacity(3 * steps);
        Self { ticks_per_cycle, waves, events, losses: Vec::with_capacity(steps), window: 0..0 }
    }

    /// Charges lost time to the latest event.
    pub fn lose(&mut self, ticks: u64, blame: Blame) {
        if ticks > 0 {
            self.losses.push(Loss { event: self.events.len().saturating_sub(1), ticks, blame });
        }
    }

    pub fn measured_events(&self) -> &[Event] {
        &self.events[self.window.clone()]
    }

    pub fn measured_losses(&self) -> impl Iterator<Item = &Loss> {
        self.losses.iter().filter(|loss| self.window.contains(&loss.event))
    }

    pub fn used_ticks(&self) -> u64 {
        self.measured_events().iter().map(|event| u64::from(event.used)).sum()
    }

    /// Ticks summed over the window, as the SIMD's cycles for one iteration of `steps` instructions.
    pub fn per_iteration(&self, ticks: u64, steps: usize) -> f64 {
        let divisor = self.window.len().max(1) as f64 * f64::from(self.ticks_per_cycle * self.waves);
        ticks as f64 * steps as f64 / divisor
    }

    pub fn cycles(&self, steps: usize) -> f64 {
        self.per_iteration(self.used_ticks() + self.measured_losses().map(|loss| loss.ticks).sum::<u64>(), steps)
    }
}
