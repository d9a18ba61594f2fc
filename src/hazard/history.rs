//! The producers that were issued lately, filed by rule.

use super::kinds::Kinds;
use super::table::{HazardTable, RuleOperand};
use crate::program::InstId;
use crate::target::PhysicalRegister;

#[derive(Clone, Copy)]
struct IssuedProducer {
    register: PhysicalRegister,
    producer: InstId,
    /// The clock just after the producer.
    time: u64,
    slot: u64,
}

/// A pair of instructions that stand closer than a rule allows.
#[derive(Clone, Copy, Debug)]
pub struct Shortfall {
    /// A position among the target's rules.
    pub rule: usize,
    pub producer: InstId,
    pub consumer: InstId,
    /// The consumer's.
    pub register: PhysicalRegister,
    pub needed: u32,
    pub found: u32,
}

/// Models `EmittedInstrs` and the search through it, `getWaitStatesSince` (GCNHazardRecognizer.cpp).
pub struct IssueHistory {
    /// By rule, oldest first.
    producers: Vec<Vec<IssuedProducer>>,
    /// Wait states so far.
    clock: u64,
    /// Instructions and idle cycles so far.
    slots: u64,
    /// The first slot that has not been forgotten.
    remembered: u64,
    /// The kinds of the instruction just before, unless an idle cycle came since.
    previous: Kinds,
}

impl IssueHistory {
    pub fn new(table: &HazardTable) -> Self {
        let producers = vec![Vec::new(); table.rules.len()];
        Self { producers, clock: 0, slots: 0, remembered: 0, previous: Kinds::default() }
    }

    pub fn push(&mut self, table: &HazardTable, producer: InstId) {
        let facts = table.facts(producer);
        self.clock += u64::from(facts.states);
        for &RuleOperand { rule, register } in table.produced(producer) {
            self.producers[rule].push(IssuedProducer { register, producer, time: self.clock, slot: self.slots });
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
        self.producers.iter_mut().for_each(Vec::clear);
    }

    /// The wait states that must still pass before an instruction may issue.
    pub fn missing(&self, table: &HazardTable, consumer: InstId) -> u32 {
        self.shortfalls(table, consumer).map(|shortfall| shortfall.needed - shortfall.found).max().unwrap_or(0)
    }

    /// At most one for each register and rule through which the instruction consumes.
    pub fn shortfalls(&self, table: &HazardTable, consumer: InstId) -> impl Iterator<Item = Shortfall> {
        table.consumed(consumer).iter().filter_map(move |&operand| self.shortfall(table, consumer, operand))
    }

    /// Only the nearest producer of the register counts, even if one before it needs more.
    fn shortfall(&self, table: &HazardTable, consumer: InstId, operand: RuleOperand) -> Option<Shortfall> {
        let rule = &table.rules[operand.rule];
        let register = operand.register;
        let mut slowest = 0;
        for issued in self.producers[operand.rule].iter().rev() {
            let passed = self.clock - issued.time;
            if passed >= rule.reach || issued.slot < self.remembered {
                break;
            }
            let exact = issued.register == register;
            if exact && rule.skips_exact {
                continue;
            }
            let facts = table.facts(issued.producer);
            if rule.slowest_passes {
                slowest = slowest.max(facts.passes);
            }
            if issued.register.overlaps(register) && rule.behind.is_none_or(|kind| self.previous.meets(kind)) {
                let needed = rule.distance(facts, table.facts(consumer), slowest.max(facts.passes), exact);
                let found = passed as u32;
                let producer = issued.producer;
                return (found < needed).then_some(Shortfall {
                    rule: rule.position,
                    producer,
                    consumer,
                    register,
                    needed,
                    found,
                });
            }
        }
        None
    }
}
