//! What is known of an integer's bits, looking only as deep as LLVM does.

use super::Values;
use crate::program::address::{Arithmetic, Conversion, Operator, ValueId, ValueKind};

const DEEPEST: u32 = 6;

/// The low `bits` bits, sign-extended.
pub fn signed(value: i64, bits: u8) -> i64 {
    let spare = 64 - u32::from(bits.clamp(1, 64));
    value << spare >> spare
}

pub fn unsigned(value: i64, bits: u8) -> u64 {
    value as u64 & low_bits(bits.into())
}

fn low_bits(count: u32) -> u64 {
    1u64.checked_shl(count).map_or(u64::MAX, |bit| bit - 1)
}

/// The bits that must be set, and those that may be. As numbers, they are the least and greatest unsigned values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    pub must: u64,
    pub may: u64,
}

impl Bits {
    fn exactly(value: u64) -> Self {
        Self { must: value, may: value }
    }

    fn among(may: u64) -> Self {
        Self { must: 0, may }
    }

    /// The high bits that all numbers from `low` to `high` share.
    fn between(low: u64, high: u64) -> Self {
        let varying = low_bits(64 - (low ^ high).leading_zeros());
        Self { must: low & !varying, may: high | varying }
    }

    fn unknown(self) -> u64 {
        self.must ^ self.may
    }

    fn map(self, operation: impl Fn(u64) -> u64) -> Self {
        Self { must: operation(self.must), may: operation(self.may) }
    }

    fn either(self, other: Self) -> Self {
        Self { must: self.must & other.must, may: self.may | other.may }
    }

    fn both(self, other: Self) -> Self {
        let may = self.may & other.may;
        Self { must: (self.must | other.must) & may, may }
    }

    /// A bit of a sum is known if the operands' bits are, and the least and the greatest sum carry alike into it.
    fn plus(self, other: Self, carry: u64) -> Self {
        let least = self.must.wrapping_add(other.must).wrapping_add(carry);
        let greatest = self.may.wrapping_add(other.may).wrapping_add(carry);
        let unknown = self.unknown() | other.unknown() | (least ^ greatest);
        Self { must: least & !unknown, may: least | unknown }
    }

    fn times(self, other: Self) -> Self {
        let zeros = [self, other].map(|factor| factor.may.trailing_zeros());
        let known = [self, other].map(|factor| factor.unknown().trailing_zeros());
        let low = low_bits((known[0] + zeros[1]).min(known[1] + zeros[0]));
        let product = self.must.wrapping_mul(other.must) & low;
        Self { must: product, may: product | !low }.both(Self::between(0, self.may.saturating_mul(other.may)))
    }
}

pub fn known(values: &Values, id: ValueId, depth: u32) -> Bits {
    let value = &values[id];
    let bits = value.ty.bits;
    let all = unsigned(-1, bits);
    let operand = |operand| known(values, operand, depth + 1);
    let computed = match value.kind {
        ValueKind::Constant(constant) => Bits::exactly(constant as u64),
        _ if depth >= DEEPEST => return Bits::among(all),
        ValueKind::Convert(Conversion::SignExtend, _, source) => {
            operand(source).map(|word| signed(word as i64, values[source].ty.bits) as u64)
        }
        ValueKind::Convert(Conversion::ZeroExtend, flags, source) if flags.contains(Arithmetic::NON_NEGATIVE) => {
            operand(source).map(|word| word & low_bits(u32::from(values[source].ty.bits) - 1))
        }
        ValueKind::Convert(Conversion::ZeroExtend | Conversion::Truncate, _, source) => operand(source),
        ValueKind::Binary(operator, flags, left, right) => binary(operator, flags, operand(left), operand(right), bits),
        ValueKind::Select { arms: [a, b], .. } => operand(a).either(operand(b)),
        ValueKind::Phi { ref incoming, .. } => match Recurrence::of(values, id).map(|found| found.known(values, depth))
        {
            Some(found) if found != Bits::among(all) => found,
            // One level only, so that loops are not gone round.
            _ if depth + 1 < DEEPEST => (incoming.iter().filter(|pair| pair.1 != id))
                .map(|pair| known(values, pair.1, DEEPEST - 1))
                .reduce(Bits::either)
                .unwrap_or(Bits::among(all)),
            _ => Bits::among(all),
        },
        _ => Bits::among(all),
    };
    let declared = value.range.map(|(low, end)| (unsigned(low, bits), unsigned(end.wrapping_sub(1), bits)));
    let declared =
        declared.filter(|(low, high)| low <= high).map_or(Bits::among(all), |(low, high)| Bits::between(low, high));
    computed.both(declared)
}

fn binary(operator: Operator, flags: Arithmetic, a: Bits, b: Bits, bits: u8) -> Bits {
    let all = unsigned(-1, bits);
    let is_non_negative = |operand: Bits| operand.may <= all >> 1;
    let shifted = |shift: &dyn Fn(u64, u64) -> u64| {
        let amounts = (b.must..=b.may.min(u64::from(bits) - 1))
            .filter(|amount| amount & b.must == b.must && amount & !b.may == 0);
        amounts.map(|amount| a.map(|word| shift(word, amount))).reduce(Bits::either).unwrap_or(Bits::among(all))
    };
    let result = match operator {
        Operator::And => Bits { must: a.must & b.must, may: a.may & b.may },
        Operator::Or => Bits { must: a.must | b.must, may: a.may | b.may },
        Operator::Xor => {
            let unknown = a.unknown() | b.unknown();
            Bits { must: (a.must ^ b.must) & !unknown, may: (a.must ^ b.must) | unknown }
        }
        Operator::Add => a.plus(b, 0),
        Operator::Subtract if flags.contains(Arithmetic::NO_UNSIGNED_WRAP) => {
            a.plus(Bits { must: !b.may, may: !b.must }, 1).both(Bits::between(0, a.may.saturating_sub(b.must)))
        }
        Operator::Subtract => a.plus(Bits { must: !b.may, may: !b.must }, 1),
        Operator::Multiply => a.times(b),
        Operator::ShiftLeft => shifted(&|word, amount| word << amount),
        Operator::ShiftRight => shifted(&|word, amount| word >> amount),
        Operator::SignedShiftRight => shifted(&|word, amount| (signed(word as i64, bits) >> amount) as u64),
        Operator::Divide => Bits::between(0, a.may / b.must.max(1)),
        Operator::Remainder if b.unknown() == 0 && b.must.is_power_of_two() => a.map(|word| word & (b.must - 1)),
        Operator::Remainder => {
            let low = low_bits(b.may.trailing_zeros());
            Bits { must: a.must & low, may: a.may | !low }.both(Bits::between(0, a.may.min(b.may)))
        }
        Operator::Minimum => a.either(b).both(Bits::between(0, a.may.min(b.may))),
        Operator::SignedMinimum if is_non_negative(a) && is_non_negative(b) => {
            a.either(b).both(Bits::between(0, a.may.min(b.may)))
        }
        Operator::SignedMaximum if is_non_negative(a) || is_non_negative(b) => a.either(b).both(Bits::among(all >> 1)),
        Operator::Maximum | Operator::SignedMinimum | Operator::SignedMaximum => a.either(b),
    };
    let keeps_sign = match operator {
        Operator::Add | Operator::Multiply => is_non_negative(b),
        operator => operator == Operator::ShiftLeft,
    };
    // A negative number cannot double without wrapping as an unsigned one.
    let doubles = operator == Operator::ShiftLeft && b.must > 0
        || operator == Operator::Multiply && b.must > 1 && is_non_negative(b);
    let stays_non_negative = flags.contains(Arithmetic::NO_SIGNED_WRAP)
        && (is_non_negative(a) && keeps_sign || doubles && flags.contains(Arithmetic::NO_UNSIGNED_WRAP));
    result.map(|word| word & if stays_non_negative { all >> 1 } else { all })
}

/// A phi that starts at one value, and is combined with a step each time round.
struct Recurrence {
    start: ValueId,
    operator: Operator,
    flags: Arithmetic,
    step: ValueId,
}

impl Recurrence {
    fn of(values: &Values, phi: ValueId) -> Option<Self> {
        let ValueKind::Phi { incoming, .. } = &values[phi].kind else { return None };
        let [(_, a), (_, b)] = **incoming else { return None };
        [(a, b), (b, a)].into_iter().find_map(|(start, next)| match values[next].kind {
            ValueKind::Binary(operator, flags, left, step) if left == phi => {
                Some(Self { start, operator, flags, step })
            }
            ValueKind::Binary(operator, flags, step, right) if right == phi && is_commutative(operator) => {
                Some(Self { start, operator, flags, step })
            }
            _ => None,
        })
    }

    fn known(&self, values: &Values, depth: u32) -> Bits {
        let all = unsigned(-1, values[self.start].ty.bits);
        let start = known(values, self.start, depth + 1);
        let aligned = |bits: u64| all & !low_bits(bits.trailing_zeros());
        Bits::among(match self.operator {
            Operator::ShiftLeft => aligned(start.may),
            Operator::ShiftRight | Operator::Divide | Operator::Remainder => Bits::between(0, start.may).may,
            Operator::Add | Operator::Subtract | Operator::And | Operator::Or | Operator::Multiply => {
                let both = start.may | known(values, self.step, depth + 1).may;
                let grows = self.flags.contains(Arithmetic::NO_SIGNED_WRAP) && self.operator != Operator::Subtract;
                aligned(both) & if grows && both <= all >> 1 { all >> 1 } else { all }
            }
            _ => all,
        })
    }
}

fn is_commutative(operator: Operator) -> bool {
    matches!(operator, Operator::Add | Operator::Multiply | Operator::And | Operator::Or | Operator::Xor)
}

fn cannot_wrap(flags: Arithmetic) -> bool {
    flags.intersects(Arithmetic::NO_SIGNED_WRAP | Arithmetic::NO_UNSIGNED_WRAP)
}

pub fn is_non_zero(values: &Values, id: ValueId, depth: u32) -> bool {
    let value = &values[id];
    let operand = |operand| is_non_zero(values, operand, depth + 1);
    let bits_of = |operand| known(values, operand, depth + 1);
    let is_non_negative = |operand| signed(bits_of(operand).may as i64, value.ty.bits) >= 0;
    known(values, id, depth).must != 0
        || value.range.is_some_and(|(low, end)| 0 < low && (low < end || end <= 0))
        || depth < DEEPEST
            && match value.kind {
                ValueKind::Convert(Conversion::ZeroExtend | Conversion::SignExtend, _, source) => operand(source),
                ValueKind::Select { arms, .. } => arms.into_iter().all(operand),
                ValueKind::Binary(operator, flags, a, b) => match operator {
                    Operator::Or | Operator::Maximum => operand(a) || operand(b),
                    Operator::Add => {
                        (flags.contains(Arithmetic::NO_UNSIGNED_WRAP) || is_non_negative(a) && is_non_negative(b))
                            && (operand(a) || operand(b))
                    }
                    Operator::Subtract | Operator::Xor => are_unequal(values, a, b, depth + 1),
                    Operator::Multiply if cannot_wrap(flags) => operand(a) && operand(b),
                    Operator::Multiply => match [a, b].map(|factor| bits_of(factor).must.trailing_zeros()) {
                        [0, _] => operand(b),
                        [_, 0] => operand(a),
                        [first, second] => first + second < value.ty.bits.into(),
                    },
                    Operator::ShiftLeft | Operator::ShiftRight | Operator::SignedShiftRight => {
                        let most = bits_of(b).may.min(64) as u32;
                        let all = unsigned(-1, value.ty.bits);
                        let lost = if operator == Operator::ShiftLeft {
                            !all.checked_shr(most).unwrap_or(0)
                        } else {
                            low_bits(most)
                        };
                        let loses_nothing =
                            cannot_wrap(flags) || flags.contains(Arithmetic::EXACT) || bits_of(a).may & lost == 0;
                        bits_of(a).must & !lost != 0 || loses_nothing && operand(a)
                    }
                    _ => flags.contains(Arithmetic::EXACT) && operand(a),
                },
                ValueKind::Phi { .. } => Recurrence::of(values, id).is_some_and(|found| {
                    let (ValueKind::Constant(start), ValueKind::Constant(step)) =
                        (&values[found.start].kind, &values[found.step].kind)
                    else {
                        return false;
                    };
                    let moves_away = found.flags.contains(Arithmetic::NO_UNSIGNED_WRAP) || (*start < 0) == (*step < 0);
                    *start != 0 && found.operator == Operator::Add && cannot_wrap(found.flags) && moves_away
                }),
                _ => false,
            }
}

pub fn are_unequal(values: &Values, a: ValueId, b: ValueId, depth: u32) -> bool {
    if a == b || values[a].ty != values[b].ty || depth >= DEEPEST {
        return false;
    }
    if let Some((a, b)) = before_same_operation(values, a, b).or_else(|| starts_of_same_recurrence(values, a, b)) {
        return are_unequal(values, a, b, depth + 1);
    }
    let (first, second) = (known(values, a, depth), known(values, b, depth));
    first.must & !second.may != 0
        || second.must & !first.may != 0
        || changes(values, a, b, depth)
        || changes(values, b, a, depth)
}

fn adds(operator: Operator, flags: Arithmetic) -> bool {
    matches!(operator, Operator::Add | Operator::Xor) || flags.contains(Arithmetic::DISJOINT)
}

/// Whether `result` is `source` put through something that surely changes it.
fn changes(values: &Values, result: ValueId, source: ValueId, depth: u32) -> bool {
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

/// The operands from which one and the same reversible operation makes `a` and `b`.
fn before_same_operation(values: &Values, a: ValueId, b: ValueId) -> Option<(ValueId, ValueId)> {
    match (&values[a].kind, &values[b].kind) {
        (
            &ValueKind::Convert(conversion @ (Conversion::ZeroExtend | Conversion::SignExtend), _, a),
            &ValueKind::Convert(other, _, b),
        ) => (conversion == other && values[a].ty == values[b].ty).then_some((a, b)),
        (&ValueKind::Binary(operator, flags, a, by), &ValueKind::Binary(other, other_flags, b, other_by))
            if operator == other =>
        {
            let flags = flags & other_flags;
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
            pairings
                .into_iter()
                .take(usable)
                .find(|pairing| pairing.0 == pairing.1)
                .map(|pairing| (pairing.2, pairing.3))
        }
        _ => None,
    }
}

fn starts_of_same_recurrence(values: &Values, a: ValueId, b: ValueId) -> Option<(ValueId, ValueId)> {
    let parts = |phi: ValueId| {
        let (ValueKind::Phi { block, incoming }, found) = (&values[phi].kind, Recurrence::of(values, phi)?) else {
            return None;
        };
        Some((*block, found.start, incoming.iter().find(|pair| pair.1 != found.start)?.1))
    };
    let (first, second) = (parts(a)?, parts(b)?);
    (first.0 == second.0 && before_same_operation(values, first.2, second.2) == Some((a, b)))
        .then_some((first.1, second.1))
}
