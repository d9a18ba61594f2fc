//! Sorts instructions into the kinds that a target's hazard rules name.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::program::{Instruction, Operand, OperandFlags};
use crate::target::{Hazards, ImmediateTest, KindConditions, Opcode};

/// A set of kinds, one bit for each in the order of the target's list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kinds(u64);

impl Kinds {
    pub fn named<'a>(hazards: &Hazards, names: impl IntoIterator<Item = &'a String>) -> Self {
        let positions = names.into_iter().filter_map(|name| hazards.kinds.get_index_of(name));
        Self(positions.fold(0, |bits, position| bits | bit(position)))
    }

    /// Whether the sets share a kind.
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

fn bit(position: usize) -> u64 {
    debug_assert!(position < Hazards::MOST_KINDS, "a target's kinds are counted as it is loaded");
    1 << position
}

/// Matches each opcode against the patterns once.
pub struct Classifier<'a> {
    hazards: &'a Hazards,
    by_opcode: FxHashMap<*const Opcode, OpcodeKinds<'a>>,
}

/// The kinds that an opcode always has, and those that it may have.
struct OpcodeKinds<'a> {
    /// Keeps the key's address from being reused.
    _opcode: Arc<Opcode>,
    certain: u64,
    depending_on_operands: Vec<(u64, &'a KindConditions)>,
}

impl<'a> Classifier<'a> {
    pub fn new(hazards: &'a Hazards) -> Self {
        Self { hazards, by_opcode: FxHashMap::default() }
    }

    pub fn kinds(&mut self, instruction: &Instruction) -> Kinds {
        let opcode = &instruction.opcode;
        let known = self.by_opcode.entry(Arc::as_ptr(opcode)).or_insert_with(|| OpcodeKinds::new(self.hazards, opcode));
        let fitting =
            known.depending_on_operands.iter().filter(|(_, conditions)| operands_fit(conditions, instruction));
        Kinds(fitting.fold(known.certain, |bits, (bit, _)| bits | bit))
    }
}

impl<'a> OpcodeKinds<'a> {
    fn new(hazards: &'a Hazards, opcode: &Arc<Opcode>) -> Self {
        let mut known = Self { _opcode: opcode.clone(), certain: 0, depending_on_operands: Vec::new() };
        for (position, kind) in hazards.kinds.values().enumerate() {
            for conditions in kind.iter().filter(|conditions| opcode_fits(conditions, opcode)) {
                let KindConditions { operands, constant, immediate, spaces, .. } = conditions;
                if operands.is_none() && constant.is_none() && immediate.is_none() && spaces.is_empty() {
                    known.certain |= bit(position);
                } else {
                    known.depending_on_operands.push((bit(position), conditions));
                }
            }
        }
        known
    }
}

pub(super) fn belongs(kind: &[KindConditions], instruction: &Instruction) -> bool {
    kind.iter().any(|conditions| opcode_fits(conditions, &instruction.opcode) && operands_fit(conditions, instruction))
}

fn opcode_fits(conditions: &KindConditions, opcode: &Opcode) -> bool {
    (conditions.any.is_empty() || opcode.traits.intersects(conditions.any))
        && opcode.traits.contains(conditions.all)
        && !opcode.traits.intersects(conditions.none)
        && conditions.opcodes.as_ref().is_none_or(|pattern| pattern.matches(&opcode.name))
        && !conditions.except.matches(&opcode.name)
}

fn operands_fit(conditions: &KindConditions, instruction: &Instruction) -> bool {
    let explicit = explicit_operands(instruction);
    let accesses = &instruction.accesses;
    conditions.operands.is_none_or(|[least, most]| (least..=most).contains(&explicit.len()))
        && conditions.constant.is_none_or(|role| instruction.operand(role).and_then(Operand::register).is_none())
        && conditions.immediate.is_none_or(|test| passes(test, explicit))
        && (conditions.spaces.is_empty()
            || accesses.is_empty()
            || accesses.iter().any(|access| conditions.spaces.contains(&access.space)))
}

fn explicit_operands(instruction: &Instruction) -> &[Operand] {
    let is_implicit = |operand: &&Operand| operand.register().is_some_and(|found| found.is(OperandFlags::IMPLICIT));
    let implicit = instruction.operands.iter().rev().take_while(is_implicit).count();
    &instruction.operands[..instruction.operands.len() - implicit]
}

fn passes(test: ImmediateTest, operands: &[Operand]) -> bool {
    let position = usize::try_from(test.at).ok().or(operands.len().checked_add_signed(test.at));
    let immediate = position.and_then(|position| operands.get(position)?.immediate());
    immediate.is_some_and(|immediate| (immediate & test.mask == test.value) == test.equal)
}
