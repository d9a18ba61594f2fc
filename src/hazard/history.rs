//! The producers that were issued lately, filed by rule.

use super::Kinds;
use super::table::{Contact, Table};
use crate::program::InstId;
use crate::target::PhysicalRegister;

#[derive(Clone, Copy)]
struct Mark {
    register: PhysicalRegister,
    producer: InstId,
    /// The clock just after the producer.
    time: u64,
    slot: u64,
}

pub struct History {
    /// By rule, oldest first.
    marks: Vec<Vec<Mark>>,
    /// Wait states so far.
    clock: u64,
    /// Instructions and idle cycles so far.
    slots: u64,
    /// The first slot that has not been forgotten.
    remembered: u64,
    previous: Kinds,
}

impl History {
    pub fn new(table: &Table) -> Self {
        let marks = vec![Vec::new(); table.rules.len()];
        Self { marks, clock: 0, slots: 0, remembered: 0, previous: Kinds::default() }
    }

    pub fn push(&mut self, table: &Table, producer: InstId) {
        let facts = table.facts(producer);
        self.clock += u64::from(facts.states);
        for &Contact { rule, register } in table.produced(producer) {
            self.marks[rule].push(Mark { register, producer, time: self.clock, slot: self.slots });
        }
        self.slots += 1;
        if facts.states > 0 {
            self.previous = facts.kinds;
        }
    }

    pub fn idle(&mut self, states: u64) {
        self.clock += states;
        self.slots += states;
        if states > 0 {
            self.previous = Kinds::default();
        }
    }

    /// Forgets all but the last `slots` instructions and idle cycles.
    pub fn keep(&mut self, slots: u64) {
        self.remembered = self.remembered.max(self.slots.saturating_sub(slots));
    }

    pub fn clear(&mut self) {
        self.marks.iter_mut().for_each(Vec::clear);
    }

    /// The wait states that must still pass before an instruction may issue.
    pub fn missing(&self, table: &Table, consumer: InstId) -> u32 {
        let each = table.consumed(consumer).iter().map(|&contact| self.missing_through(table, consumer, contact));
        each.max().unwrap_or(0)
    }

    fn missing_through(&self, table: &Table, consumer: InstId, contact: Contact) -> u32 {
        let rule = &table.rules[contact.rule];
        let mut passes = 0;
        for mark in self.marks[contact.rule].iter().rev() {
            let passed = self.clock - mark.time;
            if passed >= rule.reach || mark.slot < self.remembered {
                break;
            }
            let exact = mark.register == contact.register;
            if exact && rule.skips_exact {
                continue;
            }
            if rule.slowest_passes {
                passes = passes.max(table.facts(mark.producer).passes);
            }
            if mark.register.overlaps(contact.register) && rule.behind.is_none_or(|kind| self.previous.meets(kind)) {
                let producer = table.facts(mark.producer);
                let distance = rule.distance(producer, table.facts(consumer), passes.max(producer.passes), exact);
                return distance.saturating_sub(passed as u32);
            }
        }
        0
    }
}
