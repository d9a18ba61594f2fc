//! What is unfinished on one counter at one point of a function.

use std::ops::Range;

use crate::target::PhysicalRegister;

/// Something that an unfinished operation may yet write: a whole register, or a stand-in past the registers.
pub type ScoreSlot = usize;

/// A write to half a register counts for all of it.
pub fn slots_of(register: PhysicalRegister) -> Range<ScoreSlot> {
    register.units().start / 2..register.units().end.div_ceil(2)
}

/// Operations are numbered from 1 as they issue. Models one counter of `WaitcntBrackets` (SIInsertWaitcnts.cpp).
pub struct Scoreboard {
    issued: u64,
    /// All up to this number have finished.
    finished: u64,
    /// One bit for each kind of operation since the counter was last zero.
    events: u64,
    /// The last operation to write each slot.
    writers: Vec<u64>,
}

/// A scoreboard at a block's boundary: the worst of every way there.
#[derive(Clone, Default)]
pub struct PendingScores {
    count: u64,
    events: u64,
    /// In ascending order, each slot with the fewest operations issued since its writer.
    ages: Vec<(ScoreSlot, u64)>,
}

impl Scoreboard {
    pub fn new(slots: usize) -> Self {
        Self { issued: 0, finished: 0, events: 0, writers: vec![0; slots] }
    }

    pub fn unfinished(&self) -> u64 {
        self.issued - self.finished
    }

    pub fn events(&self) -> u64 {
        self.events
    }

    pub fn issue(&mut self, event: u64, count: u64) {
        self.issued += count;
        self.events |= event;
    }

    /// Notes that the last operation writes these slots.
    pub fn writes(&mut self, slots: Range<ScoreSlot>) {
        self.writers[slots].fill(self.issued);
    }

    /// Moves each slot's writer on to the next slot. The first keeps its own, and the last the later of two.
    pub fn shift(&mut self, slots: Range<ScoreSlot>) {
        let writers = &mut self.writers[slots];
        let last = writers.len() - 1;
        let oldest = writers[last];
        writers.copy_within(..last, 1);
        writers[last] = writers[last].max(oldest);
    }

    /// How many operations have issued since the last unfinished one that writes any of these slots.
    pub fn age(&self, slots: Range<ScoreSlot>) -> Option<u64> {
        let writer = *self.writers[slots].iter().max()?;
        (writer > self.finished).then(|| self.issued - writer)
    }

    /// Notes that all but the last `allowed` operations have finished.
    pub fn finish(&mut self, allowed: u64) {
        self.finished = self.finished.max(self.issued.saturating_sub(allowed));
        if allowed == 0 {
            self.events = 0;
        }
    }

    /// Numbers go on rising, so that what other blocks wrote counts as finished without being erased.
    pub fn enter(&mut self, state: &PendingScores) {
        self.finish(0);
        self.issue(state.events, state.count);
        for &(slot, age) in &state.ages {
            self.writers[slot] = self.issued - age;
        }
    }

    pub fn leave(&self) -> PendingScores {
        let writers = if self.unfinished() > 0 { self.writers.as_slice() } else { &[] };
        let pending = writers.iter().enumerate().filter(|&(_, &writer)| writer > self.finished);
        let ages = pending.map(|(slot, writer)| (slot, self.issued - writer)).collect();
        PendingScores { count: self.unfinished(), events: self.events, ages }
    }
}

impl PendingScores {
    /// Returns whether some wait may have to tighten. A greater count alone is no reason, or a
    /// loop that never waits would never settle. Models `WaitcntBrackets::merge`.
    pub fn merge(&mut self, other: &Self) -> bool {
        let is_news = |&(slot, age): &(ScoreSlot, u64)| {
            let known = self.ages.binary_search_by_key(&slot, |&(slot, _)| slot);
            !known.is_ok_and(|position| self.ages[position].1 <= age)
        };
        let news: Vec<_> = other.ages.iter().copied().filter(is_news).collect();
        let changed = !news.is_empty() || other.events & !self.events != 0;
        self.count = self.count.max(other.count);
        self.events |= other.events;
        self.ages.extend(news);
        // The youngest age of each slot sorts first, and is the one that stays.
        self.ages.sort();
        self.ages.dedup_by_key(|&mut (slot, _)| slot);
        changed
    }
}
