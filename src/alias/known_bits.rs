//! What is known of an integer's bits, looking only as deep as LLVM does.

use super::objects::AddressValues;
use crate::program::address::{Arithmetic, Conversion, Operator, ValueId, ValueKind};

/// LLVM's `MaxAnalysisRecursionDepth`.
pub const MAX_DEPTH: u32 = 6;

/// The low `bits` bits, sign-extended.
pub fn signed(value: i64, bits: u8) -> i64 {
    let spare = 64 - u32::from(bits.clamp(1, 64));
    value << spare >> spare
}

pub fn unsigned(value: i64, bits: u8) -> u64 {
    value as u64 & low_bits(bits.into())
}

pub fn low_bits(count: u32) -> u64 {
    1u64.checked_shl(count).map_or(u64::MAX, |bit| bit - 1)
}

/// The bits that must be set, and those that may be. As numbers, they are the least and greatest unsigned values.
/// Models `KnownBits` (KnownBits.h).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownBits {
    pub must: u64,
    pub may: u64,
}

impl KnownBits {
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
        // The low bits of a product depend only on the low bits of its factors, and trailing zeros add up.
        let zeros = [self, other].map(|factor| factor.may.trailing_zeros());
        let known = [self, other].map(|factor| factor.unknown().trailing_zeros());
        let low = low_bits((known[0] + zeros[1]).min(known[1] + zeros[0]));
        let product = self.must.wrapping_mul(other.must) & low;
        Self { must: product, may: product | !low }.both(Self::between(0, self.may.saturating_mul(other.may)))
    }
}

/// Models `computeKnownBits` (ValueTracking.cpp).
pub fn known(values: &AddressValues, id: ValueId, depth: u32) -> KnownBits {
    let value = &values[id];
    let bits = value.ty.bits;
    let all = unsigned(-1, bits);
    let operand = |operand| known(values, operand, depth + 1);
    let computed = match value.kind {
        ValueKind::Constant(constant) => KnownBits::exactly(constant as u64),
        _ if depth >= MAX_DEPTH => return KnownBits::among(all),
        ValueKind::Convert(Conversion::SignExtend, _, source) => {
            operand(source).map(|word| signed(word as i64, values[source].ty.bits) as u64)
        }
        ValueKind::Convert(Conversion::ZeroExtend, flags, source) if flags.contains(Arithmetic::NON_NEGATIVE) => {
            operand(source).map(|word| word & low_bits(u32::from(values[source].ty.bits) - 1))
        }
        ValueKind::Convert(Conversion::ZeroExtend | Conversion::Truncate, _, source) => operand(source),
        ValueKind::Binary(operator, flags, left, right) => binary(operator, flags, operand(left), operand(right), bits),
        ValueKind::Select { arms: [a, b], .. } => operand(a).either(operand(b)),
        ValueKind::Phi { ref incoming, .. } => {
            match SimpleRecurrence::of(values, id).map(|found| found.known(values, depth)) {
                Some(found) if found != KnownBits::among(all) => found,
                // One level only, so that loops are not gone round.
                _ if depth + 1 < MAX_DEPTH => (incoming.iter().filter(|pair| pair.1 != id))
                    .map(|pair| known(values, pair.1, MAX_DEPTH - 1))
                    .reduce(KnownBits::either)
                    .unwrap_or(KnownBits::among(all)),
                _ => KnownBits::among(all),
            }
        }
        _ => KnownBits::among(all),
    };
    let declared = value.range.map(|(low, end)| (unsigned(low, bits), unsigned(end.wrapping_sub(1), bits)));
    let declared = declared
        .filter(|(low, high)| low <= high)
        .map_or(KnownBits::among(all), |(low, high)| KnownBits::between(low, high));
    computed.both(declared)
}

fn binary(operator: Operator, flags: Arithmetic, a: KnownBits, b: KnownBits, bits: u8) -> KnownBits {
    let all = unsigned(-1, bits);
    let is_non_negative = |operand: KnownBits| operand.may <= all >> 1;
    // What holds for every amount that the known bits of `b` allow.
    let shifted = |shift: &dyn Fn(u64, u64) -> u64| {
        let amounts = (b.must..=b.may.min(u64::from(bits) - 1))
            .filter(|amount| amount & b.must == b.must && amount & !b.may == 0);
        amounts
            .map(|amount| a.map(|word| shift(word, amount)))
            .reduce(KnownBits::either)
            .unwrap_or(KnownBits::among(all))
    };
    let result = match operator {
        Operator::And => KnownBits { must: a.must & b.must, may: a.may & b.may },
        Operator::Or => KnownBits { must: a.must | b.must, may: a.may | b.may },
        Operator::Xor => {
            let unknown = a.unknown() | b.unknown();
            KnownBits { must: (a.must ^ b.must) & !unknown, may: (a.must ^ b.must) | unknown }
        }
        Operator::Add => a.plus(b, 0),
        // `a - b` is `a + !b + 1`.
        Operator::Subtract if flags.contains(Arithmetic::NO_UNSIGNED_WRAP) => a
            .plus(KnownBits { must: !b.may, may: !b.must }, 1)
            .both(KnownBits::between(0, a.may.saturating_sub(b.must))),
        Operator::Subtract => a.plus(KnownBits { must: !b.may, may: !b.must }, 1),
        Operator::Multiply => a.times(b),
        Operator::ShiftLeft => shifted(&|word, amount| word << amount),
        Operator::ShiftRight => shifted(&|word, amount| word >> amount),
        Operator::SignedShiftRight => shifted(&|word, amount| (signed(word as i64, bits) >> amount) as u64),
        Operator::Divide => KnownBits::between(0, a.may / b.must.max(1)),
        Operator::Remainder if b.unknown() == 0 && b.must.is_power_of_two() => a.map(|word| word & (b.must - 1)),
        Operator::Remainder => {
            let low = low_bits(b.may.trailing_zeros());
            KnownBits { must: a.must & low, may: a.may | !low }.both(KnownBits::between(0, a.may.min(b.may)))
        }
        Operator::Minimum => a.either(b).both(KnownBits::between(0, a.may.min(b.may))),
        Operator::SignedMinimum if is_non_negative(a) && is_non_negative(b) => {
            a.either(b).both(KnownBits::between(0, a.may.min(b.may)))
        }
        Operator::SignedMaximum if is_non_negative(a) || is_non_negative(b) => {
            a.either(b).both(KnownBits::among(all >> 1))
        }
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

/// A phi that starts at one value, and is combined with a step each time round. Models `matchSimpleRecurrence`.
pub struct SimpleRecurrence {
    pub start: ValueId,
    pub operator: Operator,
    pub flags: Arithmetic,
    pub step: ValueId,
}

impl SimpleRecurrence {
    pub fn of(values: &AddressValues, phi: ValueId) -> Option<Self> {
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

    fn known(&self, values: &AddressValues, depth: u32) -> KnownBits {
        let all = unsigned(-1, values[self.start].ty.bits);
        let start = known(values, self.start, depth + 1);
        let aligned = |bits: u64| all & !low_bits(bits.trailing_zeros());
        KnownBits::among(match self.operator {
            Operator::ShiftLeft => aligned(start.may),
            Operator::ShiftRight | Operator::Divide | Operator::Remainder => KnownBits::between(0, start.may).may,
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
