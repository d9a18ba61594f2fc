//! What the wait-state rules need to know of each instruction, worked out once per function.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;

use super::counters::nop_states;
use super::rules::Rule;
use super::{Classifier, Kinds, Selector};
use crate::program::{Function, InstId, Instruction, Operand};
use crate::target::{Class, Party, PhysicalRegister, Target, Traits, WaitStates};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Scheduling,
    Padding,
}

/// A register through which an instruction takes part in a rule.
#[derive(Clone, Copy)]
pub struct Contact {
    pub rule: usize,
    pub register: PhysicalRegister,
}

#[derive(Clone, Default)]
pub struct Facts {
    pub kinds: Kinds,
    /// Equal for equal opcodes.
    pub opcode: usize,
    pub passes: u16,
    /// The wait states that it supplies to later instructions.
    pub states: u32,
    pub emits_code: bool,
    pub stores: bool,
    /// The kind of clause that it joins, if any.
    pub clause: Kinds,
    produced: Range<usize>,
    consumed: Range<usize>,
    written: Range<usize>,
    read: Range<usize>,
    members: Range<usize>,
}

pub struct Table {
    pub rules: Vec<Rule>,
    /// How many instructions and idle cycles the compiler remembers.
    pub window: u64,
    facts: SecondaryMap<InstId, Facts>,
    contacts: Vec<Contact>,
    registers: Vec<PhysicalRegister>,
    members: Vec<InstId>,
}

impl Table {
    pub fn new(target: &Target, function: &Function, classifier: &mut Classifier, purpose: Purpose) -> Option<Self> {
        let model = target.hazards.wait_states.as_ref()?;
        let code = || function.blocks.values().flat_map(|block| &block.order);
        let mut facts = SecondaryMap::<InstId, Facts>::with_capacity(function.instructions.len());
        let mut present = Kinds::default();
        for &id in code().flat_map(|id| function.unbundled(id)) {
            facts[id].kinds = classifier.kinds(&function[id]);
            present = present.or(facts[id].kinds);
        }
        // Most rules are about instructions that a given function lacks.
        let occurs = |party: &Party| present.meets(Kinds::named(&target.hazards, [&party.kind]));
        let rules = model.rules.values().filter(|rule| {
            (purpose == Purpose::Padding || !rule.unscheduled) && occurs(&rule.producer) && occurs(&rule.consumer)
        });
        let mut table = Self {
            rules: rules.map(|rule| Rule::new(target, rule, model.reach)).collect(),
            window: window(target, model, function).max(1).into(),
            facts,
            contacts: Vec::new(),
            registers: Vec::new(),
            members: Vec::new(),
        };
        let clauses = clause_kinds(target, model, function);
        for id in code() {
            for &member in function.unbundled(id) {
                table.facts[member] = table.describe(&function[member], table.facts[member].kinds, clauses, &model.nop);
            }
            table.facts[*id].members = append(&mut table.members, function[*id].members.iter().copied());
        }
        Some(table)
    }

    fn describe(&mut self, instruction: &Instruction, kinds: Kinds, clauses: Kinds, nop: &str) -> Facts {
        let emits_code = !instruction.is(Traits::META) && !instruction.is_debug();
        let passes = instruction.opcode.timing.latencies.iter().max().copied().unwrap_or(0);
        let clause = kinds.and(clauses);
        let mut clause_registers = |written: bool| {
            let operands = if kinds.meets(clauses) { instruction.operands.as_slice() } else { &[] };
            let chosen = operands.iter().filter_map(Operand::register).filter(|found| found.is_definition() == written);
            append(&mut self.registers, chosen.filter_map(|operand| operand.as_physical()))
        };
        Facts {
            kinds,
            opcode: Arc::as_ptr(&instruction.opcode).addr(),
            passes: passes.try_into().unwrap_or(u16::MAX),
            // Inline assembly may be empty, so nothing is counted for it.
            states: nop_states(nop, instruction).max((emits_code && instruction.class() != Class::InlineAsm).into()),
            emits_code,
            stores: instruction.is(Traits::STORE),
            clause,
            written: clause_registers(true),
            read: clause_registers(false),
            produced: self.add_contacts(instruction, kinds, |rule| &rule.producer),
            consumed: self.add_contacts(instruction, kinds, |rule| &rule.consumer),
            members: 0..0,
        }
    }

    fn add_contacts(&mut self, instruction: &Instruction, kinds: Kinds, side: fn(&Rule) -> &Selector) -> Range<usize> {
        let start = self.contacts.len();
        for (rule, selector) in self.rules.iter().map(side).enumerate() {
            if kinds.meets(selector.kind) {
                selector.each(instruction, |register| self.contacts.push(Contact { rule, register }));
            }
        }
        start..self.contacts.len()
    }

    pub fn facts(&self, id: InstId) -> &Facts {
        &self.facts[id]
    }

    pub fn produced(&self, id: InstId) -> &[Contact] {
        &self.contacts[self.facts[id].produced.clone()]
    }

    pub fn consumed(&self, id: InstId) -> &[Contact] {
        &self.contacts[self.facts[id].consumed.clone()]
    }

    /// Empty unless the instruction can join a clause.
    pub fn written(&self, id: InstId) -> &[PhysicalRegister] {
        &self.registers[self.facts[id].written.clone()]
    }

    /// Empty unless the instruction can join a clause.
    pub fn read(&self, id: InstId) -> &[PhysicalRegister] {
        &self.registers[self.facts[id].read.clone()]
    }

    pub fn members(&self, id: InstId) -> &[InstId] {
        &self.members[self.facts[id].members.clone()]
    }
}

fn append<T>(pool: &mut Vec<T>, items: impl Iterator<Item = T>) -> Range<usize> {
    let start = pool.len();
    pool.extend(items);
    start..pool.len()
}

fn window(target: &Target, model: &WaitStates, function: &Function) -> u32 {
    let is_used = |register: PhysicalRegister| {
        let code = function.blocks.keys().flat_map(|block| function.code(block));
        let mut operands = code.filter(|(_, found)| !found.is_debug()).flat_map(|(_, found)| &found.operands);
        operands.any(|operand| match operand {
            Operand::Register(operand) => operand.as_physical().is_some_and(|found| found.overlaps(register)),
            operand => *operand == Operand::Clobbers,
        })
    };
    match &model.wide_window {
        Some(wide) if target.registers.physical(&wide.register).is_some_and(is_used) => wide.window,
        _ => model.window,
    }
}

fn clause_kinds(target: &Target, model: &WaitStates, function: &Function) -> Kinds {
    match &model.clauses {
        Some(clauses) if !function.attributes.has_feature(&clauses.unless_feature) => {
            Kinds::named(&target.hazards, &clauses.kinds)
        }
        _ => Kinds::default(),
    }
}
