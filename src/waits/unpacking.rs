//! Splits packed instructions behind a matrix instruction, where only their halves can run beside it.

use cranelift_entity::EntitySet;

use super::builder::InstructionBuilder;
use crate::hazard::{Classifier, Kinds};
use crate::program::{Function, InstId, Instruction, Operand, OperandFlags, Register, RegisterOperand};
use crate::target::{PhysicalRegister, Traits, Unpacking};

// The bits of a source's modifiers, for the low half of the result and for the high half.
const NEGATES: [i64; 2] = [1, 2];
const TAKES_HIGH: [i64; 2] = [4, 8];

/// Models `collectUnpackingCandidates` and `performF32Unpacking` (SIPreEmitPeephole.cpp).
pub fn apply(function: &mut Function, builder: &mut InstructionBuilder, classifier: &mut Classifier) {
    let hazards = &builder.target.hazards;
    let Some(rule) = &hazards.unpacking else { return };
    let behind = Kinds::named(hazards, [&rule.behind]);
    let until = Kinds::named(hazards, [&rule.until]);
    for block in function.blocks.keys() {
        let code: Vec<_> = function.code(block).map(|(id, instruction)| (id, classifier.kinds(instruction))).collect();
        let mut chosen = EntitySet::new();
        for (position, &(id, _)) in code.iter().enumerate().filter(|(_, (_, kinds))| kinds.meets(behind)) {
            let following = code[position + 1..].iter().map(|&(id, kinds)| (id, kinds.meets(until)));
            choose(function, rule, &function[id], following, &mut chosen);
        }
        let mut order = Vec::with_capacity(code.len());
        for (id, _) in code {
            if !chosen.contains(id) {
                order.push(id);
                continue;
            }
            let (opcode, halves) = split(rule, &function[id]).expect("only what can be split is chosen");
            for operands in halves {
                let half = builder.add(function, opcode, operands);
                function[half].origin = function[id].origin;
                order.push(half);
            }
        }
        function.blocks[block].order = order;
    }
}

/// Adds those of the following instructions whose halves both issue while the matrix unit is still busy.
fn choose(
    function: &Function,
    rule: &Unpacking,
    matrix: &Instruction,
    following: impl Iterator<Item = (InstId, bool)>,
    chosen: &mut EntitySet<InstId>,
) {
    let cycles = |instruction: &Instruction| instruction.opcode.timing.units.first().map_or(0, |&(_, held)| held);
    let Some(result) = matrix.definitions().find_map(RegisterOperand::as_physical) else { return };
    let mut left = cycles(matrix).saturating_sub(1);
    for (id, ends) in following.filter(|&(id, _)| !function[id].is(Traits::META) && !function[id].is_debug()) {
        let instruction = &function[id];
        let is_packed = rule.into.contains_key(&instruction.opcode.name);
        let cannot_overlap = if is_packed { split(rule, instruction).is_none() } else { ends };
        if cannot_overlap || cycles(instruction) >= left || touches(&instruction.operands, result) {
            return;
        }
        left = left.saturating_sub(if is_packed { 2 } else { cycles(instruction) });
        if is_packed && left > 0 {
            chosen.insert(id);
        }
    }
}

/// The opcode and the operands of each half, unless the first would overwrite a source of the second.
fn split<'a>(rule: &'a Unpacking, packed: &Instruction) -> Option<(&'a str, [Vec<Operand>; 2])> {
    let opcode = rule.into.get(&packed.opcode.name)?;
    let is_implicit = |operand: &Operand| operand.register().is_some_and(|found| found.is(OperandFlags::IMPLICIT));
    let (explicit, implicit) = packed.operands.split_at(packed.operands.partition_point(|found| !is_implicit(found)));
    // The sources, each after its modifiers, are followed by the clamp and four unused fields.
    let [result, sources @ .., clamp, _, _, _, _] = explicit else { return None };
    let [low, high] = [0, 1].map(|half| {
        let mut operands = vec![half_of(*result, half == 1)];
        for pair in sources.chunks_exact(2) {
            let has = |bits: [i64; 2]| pair[0].immediate().is_some_and(|modifiers| modifiers & bits[half] != 0);
            operands.extend([Operand::Immediate(has(NEGATES).into()), half_of(pair[1], has(TAKES_HIGH))]);
        }
        operands.extend([*clamp, Operand::Immediate(0)].iter().chain(implicit));
        operands
    });
    let first_result = low[0].register()?.as_physical()?;
    (!touches(&high, first_result)).then_some((opcode, [low, high]))
}

fn half_of(mut operand: Operand, high: bool) -> Operand {
    if let Some(RegisterOperand { register: Register::Physical(pair), flags, .. }) = operand.register_mut() {
        pair.halves /= 2;
        pair.first += pair.halves * u16::from(high);
        flags.remove(OperandFlags::KILLED);
    }
    operand
}

fn touches(operands: &[Operand], register: PhysicalRegister) -> bool {
    operands.iter().filter_map(|operand| operand.register()?.as_physical()).any(|found| found.overlaps(register))
}
