//! Whether an integer is surely not zero, and whether two surely differ.

use super::known_bits::{MAX_DEPTH, SimpleRecurrence, known, low_bits, signed, unsigned};
use super::objects::AddressValues;
use crate::program::address::{Arithmetic, Conversion, Operator, ValueId, ValueKind};

fn cannot_wrap(flags: Arithmetic) -> bool {
    flags.intersects(Arithmetic::NO_SIGNED_WRAP | Arithmetic::NO_UNSIGNED_WRAP)
}

/// Models `isKnownNonZero` (ValueTracking.cpp).
pub fn is_non_zero(values: &AddressValues, id: ValueId, depth: u32) -> bool {
    let value = &values[id];
    let excludes_zero = |(low, end): (i64, i64)| 0 < low && (low < end || end <= 0);
    if known(values, id, depth).must != 0 || value.range.is_some_and(excludes_zero) {
        return true;
    }
    if depth >= MAX_DEPTH {
        return false;
    }
    let operand = |operand| is_non_zero(values, operand, depth + 1);
    match value.kind {
        ValueKind::Convert(Conversion::ZeroExtend | Conversion::SignExtend, _, source) => operand(source),
        ValueKind::Select { arms, .. } => arms.into_iter().all(operand),
        ValueKind::Binary(operator, flags, a, b) => is_non_zero_result(values, operator, flags, [a, b], depth + 1),
        ValueKind::Phi { .. } => {
            SimpleRecurrence::of(values, id).is_some_and(|found| moves_away_from_zero(values, &found))
        }
        _ => false,
    }
}

/// `depth` is that of the operands.
fn is_non_zero_result(
    values: &AddressValues,
    operator: Operator,
    flags: Arithmetic,
    [a, b]: [ValueId; 2],
    depth: u32,
) -> bool {
    let bits = values[a].ty.bits;
    let operand = |operand| is_non_zero(values, operand, depth);
    let bits_of = |operand| known(values, operand, depth);
    let is_non_negative = |operand| signed(bits_of(operand).may as i64, bits) >= 0;
    match operator {
        Operator::Or | Operator::Maximum => operand(a) || operand(b),
        Operator::Add => {
            let cannot_cancel =
                flags.contains(Arithmetic::NO_UNSIGNED_WRAP) || is_non_negative(a) && is_non_negative(b);
            cannot_cancel && (operand(a) || operand(b))
        }
        Operator::Subtract | Operator::Xor => are_unequal(values, a, b, depth),
        Operator::Multiply if cannot_wrap(flags) => operand(a) && operand(b),
        // An odd factor is invertible. Otherwise the product's lowest set bit must stay within the type.
        Operator::Multiply => match [a, b].map(|factor| bits_of(factor).must.trailing_zeros()) {
            [0, _] => operand(b),
            [_, 0] => operand(a),
            [first, second] => first + second < bits.into(),
        },
        Operator::ShiftLeft | Operator::ShiftRight | Operator::SignedShiftRight => {
            // The bits that the longest possible shift pushes out.
            let longest = bits_of(b).may.min(64) as u32;
            let lost = match operator {
                Operator::ShiftLeft => !unsigned(-1, bits).checked_shr(longest).unwrap_or(0),
                _ => low_bits(longest),
            };
            let loses_nothing = cannot_wrap(flags) || flags.contains(Arithmetic::EXACT) || bits_of(a).may & lost == 0;
            bits_of(a).must & !lost != 0 || loses_nothing && operand(a)
        }
        _ => flags.contains(Arithmetic::EXACT) && operand(a),
    }
}

/// Models `isNonZeroRecurrence`.
fn moves_away_from_zero(values: &AddressValues, recurrence: &SimpleRecurrence) -> bool {
    let ValueKind::Constant(start) = values[recurrence.start].kind else { return false };
    let ValueKind::Constant(step) = values[recurrence.step].kind else { return false };
    let moves_away = recurrence.flags.contains(Arithmetic::NO_UNSIGNED_WRAP) || (start < 0) == (step < 0);
    start != 0 && recurrence.operator == Operator::Add && cannot_wrap(recurrence.flags) && moves_away
}

/// Models `isKnownNonEqual` (ValueTracking.cpp).
pub fn are_unequal(values: &AddressValues, a: ValueId, b: ValueId, depth: u32) -> bool {
    if a == b || values[a].ty != values[b].ty || depth >= MAX_DEPTH {
        return false;
    }
    if let Some((a, b)) = before_same_operation(values, a, b).or_else(|| starts_of_same_recurrence(values, a, b)) {
        return are_unequal(values, a, b, depth + 1);
    }
    let [first, second] = [a, b].map(|value| known(values, value, depth));
    first.must & !second.may != 0
        || second.must & !first.may != 0
        || changes(values, a, b, depth)
        || changes(values, b, a, depth)
}

fn adds(operator: Operator, flags: Arithmetic) -> bool {
    matches!(operator, Operator::Add | Operator::Xor) || flags.contains(Arithmetic::DISJOINT)
}

/// Whether `result` is `source` put through something that surely changes it.
fn changes(values: &AddressValues, result: ValueId, source: ValueId, depth: u32) -> bool {
    let is_non_zero = |value| is_non_zero(values, value, depth + 1);
    match values[result].kind {
        ValueKind::Binary(operator, flags, a, b) if adds(operator, flags) => {
            a == source && is_non_zero(b) || b == source && is_non_zero(a)
        }
        ValueKind::Binary(operator, flags, a, b) if let ValueKind::Constant(by) = values[b].kind => {
            let scales = operator == Operator::ShiftLeft || operator == Operator::Multiply && by != 1;
            a == source && scales && by != 0 && cannot_wrap(flags) && is_non_zero(a)
        }
        ValueKind::Select { arms, .. } => arms.into_iter().all(|arm| are_unequal(values, arm, source, depth + 1)),
        _ => false,
    }
}

/// The operands from which one and the same reversible operation makes `a` and `b`. Models `getInvertibleOperands`.
fn before_same_operation(values: &AddressValues, a: ValueId, b: ValueId) -> Option<(ValueId, ValueId)> {
    match (&values[a].kind, &values[b].kind) {
        (
            &ValueKind::Convert(conversion @ (Conversion::ZeroExtend | Conversion::SignExtend), _, a),
            &ValueKind::Convert(other, _, b),
        ) => (conversion == other && values[a].ty == values[b].ty).then_some((a, b)),
        (&ValueKind::Binary(operator, flags, a, by), &ValueKind::Binary(other, other_flags, b, other_by))
            if operator == other =>
        {
            let flags = flags & other_flags;
            // Each names two operands that must be the same, and then the two that may differ. The first so many
            // apply: all four where the operation commutes.
            let pairings = [(by, other_by, a, b), (a, b, by, other_by), (a, other_by, by, b), (by, b, a, other_by)];
            let usable = match operator {
                _ if adds(operator, flags) => 4,
                Operator::Subtract => 2,
                Operator::Multiply => {
                    usize::from(cannot_wrap(flags) && matches!(values[by].kind, ValueKind::Constant(by) if by != 0))
                }
                Operator::ShiftLeft => cannot_wrap(flags).into(),
                Operator::ShiftRight | Operator::SignedShiftRight => flags.contains(Arithmetic::EXACT).into(),
                _ => 0,
            };
            pairings.into_iter().take(usable).find_map(|(one, other, a, b)| (one == other).then_some((a, b)))
        }
        _ => None,
    }
}

/// Two phis of one loop that take the same invertible step differ for ever if they do at the start.
fn starts_of_same_recurrence(values: &AddressValues, a: ValueId, b: ValueId) -> Option<(ValueId, ValueId)> {
    let parts = |phi: ValueId| {
        let ValueKind::Phi { block, incoming } = &values[phi].kind else { return None };
        let start = SimpleRecurrence::of(values, phi)?.start;
        let &(_, next) = incoming.iter().find(|&&(_, value)| value != start)?;
        Some((*block, start, next))
    };
    let (a_block, a_start, a_next) = parts(a)?;
    let (b_block, b_start, b_next) = parts(b)?;
    (a_block == b_block && before_same_operation(values, a_next, b_next) == Some((a, b))).then_some((a_start, b_start))
}
