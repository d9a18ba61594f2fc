//! What a core did: the raw material of an estimate.

use std::ops::Range;

use super::estimate::{SimulationStop, StallCause};

/// One execution of a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Issuer {
    pub step: u32,
    /// Among all waves, which are numbered across the SIMDs first: the oldest of each, then the next of each.
    pub wave: u32,
}

/// One instruction on its way through the core.
#[derive(Clone, Copy, Debug)]
pub struct IssueEvent {
    pub by: Issuer,
    /// When it left the wave or the decoder.
    pub issue: u64,
    /// When its unit took it.
    pub start: u64,
}

/// What an instruction waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StallReason {
    pub cause: StallCause,
    /// A counter for [`StallCause::Counter`], a distance for [`StallCause::Distance`], otherwise a unit.
    pub resource: Option<u32>,
    /// What made the value, held the unit or came late.
    pub by: Option<Issuer>,
}

impl StallReason {
    pub fn plain(cause: StallCause) -> Self {
        Self { cause, resource: None, by: None }
    }

    pub fn on(cause: StallCause, resource: Option<usize>, by: Issuer) -> Self {
        Self { cause, resource: resource.map(|resource| resource as u32), by: Some(by) }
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
    #[inline]
    pub fn not_before(&mut self, cycle: u64, reason: impl FnOnce() -> StallReason) {
        if cycle > self.cycle {
            *self = Self { cycle, reason: Some(reason()) };
        }
    }
}

/// Time in which an instruction could not issue.
#[derive(Clone, Copy, Debug)]
pub struct StallEvent {
    pub of: Issuer,
    /// Its position among the events, if it is one of them.
    pub event: Option<u32>,
    pub ticks: u64,
    pub reason: StallReason,
}

/// How much a record keeps beyond its sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// The sums of a shorter run.
    Rough,
    Sums,
    Stalls,
    /// The stalls, and the events of the first SIMD.
    Events,
}

/// The sums over all waves at some point of a run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub issued: u64,
    used_ticks: u64,
    lost_ticks: u64,
    events: usize,
    stalls: usize,
}

/// Every tick of every wave is either used by an instruction or lost by one.
#[derive(Debug)]
pub struct SimulationRecord {
    /// A tick is one issue slot.
    pub ticks_per_cycle: u32,
    pub simds: u32,
    /// On each SIMD.
    pub waves: u32,
    /// What is measured; all before it only warms up.
    pub window: Range<Totals>,
    pub stop: SimulationStop,
    pub detail: Detail,
    totals: Totals,
    events: Vec<IssueEvent>,
    stalls: Vec<StallEvent>,
}

impl SimulationRecord {
    pub fn new(ticks_per_cycle: u32, simds: u32, waves: u32, detail: Detail) -> Self {
        let totals = Totals::default();
        Self {
            ticks_per_cycle,
            simds,
            waves,
            window: totals..totals,
            stop: SimulationStop::End,
            detail,
            totals,
            events: Vec::new(),
            stalls: Vec::new(),
        }
    }

    pub fn totals(&self) -> Totals {
        Totals { events: self.events.len(), stalls: self.stalls.len(), ..self.totals }
    }

    #[inline]
    pub fn issue(&mut self, event: IssueEvent, used_ticks: u32) {
        self.totals.issued += 1;
        self.totals.used_ticks += u64::from(used_ticks);
        if self.detail == Detail::Events && event.by.wave.is_multiple_of(self.simds) {
            self.events.push(event);
        }
    }

    /// Counts ticks of issue that belong to an instruction still to come.
    pub fn prefix(&mut self, used_ticks: u32) {
        self.totals.used_ticks += u64::from(used_ticks);
    }

    #[inline]
    pub fn stall(&mut self, of: Issuer, ticks: u64, reason: StallReason) {
        self.totals.lost_ticks += ticks;
        if ticks > 0 && self.detail >= Detail::Stalls {
            let is_latest = self.events.last().is_some_and(|latest| latest.by == of);
            let event = is_latest.then(|| self.events.len() as u32 - 1);
            self.stalls.push(StallEvent { of, event, ticks, reason });
        }
    }

    /// The position of the first of them among all events, and the measured events.
    pub fn measured_events(&self) -> (usize, &[IssueEvent]) {
        (self.window.start.events, &self.events[self.window.start.events..self.window.end.events])
    }

    pub fn measured_stalls(&self) -> &[StallEvent] {
        &self.stalls[self.window.start.stalls..self.window.end.stalls]
    }

    pub fn used_ticks(&self) -> u64 {
        self.window.end.used_ticks - self.window.start.used_ticks
    }

    /// Ticks summed over the window, as a SIMD's cycles for one iteration of `steps` instructions.
    pub fn per_iteration(&self, ticks: u64, steps: usize) -> f64 {
        let issued = self.window.end.issued - self.window.start.issued;
        debug_assert!(issued > 0, "a run measures at least one instruction");
        ticks as f64 * steps as f64 / (issued as f64 * f64::from(self.ticks_per_cycle * self.waves))
    }

    pub fn cycles(&self, steps: usize) -> f64 {
        self.per_iteration(self.used_ticks() + self.window.end.lost_ticks - self.window.start.lost_ticks, steps)
    }
}
