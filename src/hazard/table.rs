//! What the wait-state rules need to know of each instruction, worked out once per function.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;

use super::counters::nop_states;
use super::facts::HazardFacts;
use super::kinds::{Classifier, Kinds};
use super::operands::OperandSelector;
use super::rules::WaitStateRule;
use crate::program::{Function, InstId, Instruction, Operand};
use crate::target::{Class, HazardOperands, PhysicalRegister, Target, Traits, WaitStates};

/// Each user of the rules sees a slightly different set of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Without the rules that the scheduler does not know.
    Scheduling,
    /// All that the compiler inserts nops for.
    Padding,
    /// Only what the hardware needs.
    Checking,
}

/// A register through which an instruction takes part in a rule.
#[derive(Clone, Copy)]
pub struct RuleOperand {
    pub rule: usize,
    pub register: PhysicalRegister,
}

/// One instruction. The ranges index the table's pools, which spares an allocation for each.
#[derive(Clone, Default)]
struct HazardRow {
    facts: HazardFacts,
    produced: Range<usize>,
    consumed: Range<usize>,
    written: Range<usize>,
    read: Range<usize>,
    members: Range<usize>,
}

pub struct HazardTable {
    pub rules: Vec<WaitStateRule>,
    /// How many instructions and idle cycles the compiler remembers. Models `MaxLookAhead` (GCNHazardRecognizer.cpp).
    pub window: u64,
    purpose: Purpose,
    /// The instructions that supply a state, if not all do.
    suppliers: Option<Kinds>,
    rows: SecondaryMap<InstId, HazardRow>,
    operands: Vec<RuleOperand>,
    registers: Vec<PhysicalRegister>,
    members: Vec<InstId>,
}

impl HazardTable {
    /// Absent where the target has no wait states.
    pub fn new(target: &Target, function: &Function, classifier: &mut Classifier, purpose: Purpose) -> Option<Self> {
        let model = target.hazards.wait_states.as_ref()?;
        let code = || function.blocks.values().flat_map(|block| &block.order);
        let mut rows = SecondaryMap::<InstId, HazardRow>::with_capacity(function.instructions.len());
        let mut present = Kinds::default();
        for &id in code().flat_map(|id| function.unbundled(id)) {
            let kinds = classifier.kinds(&function[id]);
            rows[id].facts.kinds = kinds;
            present = present.or(kinds);
        }
        // Most rules are about instructions that a given function lacks.
        let occurs = |side: &HazardOperands| present.meets(Kinds::named(&target.hazards, [&side.kind]));
        let mut rules = Vec::new();
        for (position, rule) in model.rules.values().enumerate() {
            let is_known = purpose != Purpose::Scheduling || !rule.unscheduled;
            if is_known && occurs(&rule.producer) && occurs(&rule.consumer) {
                rules.push(WaitStateRule::new(target, rule, position, model.reach));
            }
        }
        let mut table = Self {
            rules,
            window: window(target, model, function).max(1).into(),
            purpose,
            suppliers: model.supplied_by.as_ref().map(|name| Kinds::named(&target.hazards, [name])),
            rows,
            operands: Vec::new(),
            registers: Vec::new(),
            members: Vec::new(),
        };
        let clauses = clause_kinds(target, model, function, purpose);
        for id in code() {
            for &member in function.unbundled(id) {
                table.rows[member] = table.describe(&function[member], table.facts(member).kinds, clauses, &model.nop);
            }
            table.rows[*id].members = append(&mut table.members, function[*id].members.iter().copied());
        }
        Some(table)
    }

    fn describe(&mut self, instruction: &Instruction, kinds: Kinds, clauses: Kinds, nop: &str) -> HazardRow {
        let emits_code = !instruction.is(Traits::META) && !instruction.is_debug();
        // Inline assembly may be empty, so nothing is counted for it.
        let takes_a_state = emits_code
            && instruction.class() != Class::InlineAsm
            && self.suppliers.is_none_or(|suppliers| kinds.meets(suppliers));
        let passes = instruction.opcode.timing.latencies.iter().max().copied().unwrap_or(0);
        let facts = HazardFacts {
            kinds,
            opcode: Arc::as_ptr(&instruction.opcode).addr(),
            passes: passes.try_into().unwrap_or(u16::MAX),
            states: nop_states(nop, instruction).max(takes_a_state.into()),
            emits_code,
            stores: instruction.is(Traits::STORE),
            clause: kinds.and(clauses),
        };
        let mut row = HazardRow { facts, ..HazardRow::default() };
        if kinds.meets(clauses) {
            let registers = |written: bool| {
                let chosen = instruction.registers().filter(move |operand| operand.is_definition() == written);
                chosen.filter_map(|operand| operand.as_physical())
            };
            row.written = append(&mut self.registers, registers(true));
            row.read = append(&mut self.registers, registers(false));
        }
        let is_checking = self.purpose == Purpose::Checking;
        row.produced = self.add_operands(instruction, kinds, |rule| {
            // LLVM counts the definitions of a meta instruction as writes, but the hardware never sees them.
            let is_harmless = is_checking && (!emits_code || kinds.meets(rule.spurious));
            (!is_harmless).then_some(&rule.producer)
        });
        row.consumed = self.add_operands(instruction, kinds, |rule| Some(&rule.consumer));
        row
    }

    fn add_operands(
        &mut self,
        instruction: &Instruction,
        kinds: Kinds,
        side: impl Fn(&WaitStateRule) -> Option<&OperandSelector>,
    ) -> Range<usize> {
        let start = self.operands.len();
        for (rule, selector) in self.rules.iter().map(side).enumerate() {
            if let Some(selector) = selector.filter(|selector| kinds.meets(selector.kind)) {
                selector.each(instruction, |register| self.operands.push(RuleOperand { rule, register }));
            }
        }
        start..self.operands.len()
    }

    pub fn facts(&self, id: InstId) -> &HazardFacts {
        &self.rows[id].facts
    }

    pub fn produced(&self, id: InstId) -> &[RuleOperand] {
        &self.operands[self.rows[id].produced.clone()]
    }

    pub fn consumed(&self, id: InstId) -> &[RuleOperand] {
        &self.operands[self.rows[id].consumed.clone()]
    }

    /// Empty unless the instruction can join a clause.
    pub fn written(&self, id: InstId) -> &[PhysicalRegister] {
        &self.registers[self.rows[id].written.clone()]
    }

    /// Empty unless the instruction can join a clause.
    pub fn read(&self, id: InstId) -> &[PhysicalRegister] {
        &self.registers[self.rows[id].read.clone()]
    }

    /// Empty unless the instruction is a bundle's header.
    pub fn members(&self, id: InstId) -> &[InstId] {
        &self.members[self.rows[id].members.clone()]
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

fn clause_kinds(target: &Target, model: &WaitStates, function: &Function, purpose: Purpose) -> Kinds {
    match model.clauses.as_ref().filter(|clauses| purpose == Purpose::Scheduling || !clauses.unpadded) {
        Some(clauses) if !function.attributes.has_feature(&clauses.unless_feature) => {
            Kinds::named(&target.hazards, &clauses.kinds)
        }
        _ => Kinds::default(),
    }
}
