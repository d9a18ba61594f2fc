//! The least and the greatest value of an index.

use super::known_bits::{known, signed, unsigned};
use super::objects::AddressValues;
use crate::program::address::{Arithmetic, Index, Operator, ValueId, ValueKind};

/// Signed bounds, after the index's casts: where the limits of its operation meet those of its known bits.
/// Models `computeConstantRange` (ValueTracking.cpp), as `BasicAAResult::aliasGEP` uses it.
pub fn bounds(values: &AddressValues, index: Index) -> (i64, i64) {
    let bits = values[index.value].ty.bits;
    let sign = 1u64 << (bits - 1);
    let least = signed(sign as i64, bits);
    let greatest = (sign - 1) as i64;
    // The least value has the sign bit if it may, and no other that it need not have; the greatest the reverse.
    let known = known(values, index.value, 0);
    let known_low = signed((known.must | known.may & sign) as i64, bits);
    let known_high = signed((known.may & !sign | known.must & sign) as i64, bits);

    let (low, high) = limits(values, index.value, 0);
    let [low, high] = [low, high].map(|limit| signed(limit, bits));
    let pieces = if low <= high {
        [(low, high); 2]
    } else if known_low <= high && low <= known_high && (known_low, known_high) != (least, greatest) {
        // LLVM holds one range at a time, and forgets a hole in the middle of it.
        [(known_low, known_high); 2]
    } else {
        // The limits wrap round.
        [(least, high), (low, greatest)]
    };

    // A zero extension puts the negative numbers above the others, so each half is cast on its own.
    let may_be_negative = !index.is_non_negative || index.truncated > 0;
    let halves = may_be_negative.then_some((least, -1)).into_iter().chain([(0, greatest)]);
    let mut all: Option<(i64, i64)> = None;
    for (half_low, half_high) in halves {
        for (piece_low, piece_high) in pieces {
            let low = half_low.max(piece_low).max(known_low);
            let high = half_high.min(piece_high).min(known_high);
            if low <= high {
                let (low, high) = after_casts(index, bits, low, high);
                all = Some(all.map_or((low, high), |(all_low, all_high)| (all_low.min(low), all_high.max(high))));
            }
        }
    }
    // Limits that contradict each other describe poison, of which nothing is assumed.
    all.unwrap_or((i64::MIN, i64::MAX))
}

fn after_casts(index: Index, bits: u8, mut low: i64, mut high: i64) -> (i64, i64) {
    let kept = bits - index.truncated;
    if signed(low, kept) != low || signed(high, kept) != high {
        low = if index.is_non_negative { 0 } else { signed(1 << (kept - 1), kept) };
        high = unsigned(-1, kept - 1) as i64;
    }
    let width = kept + index.sign_extended;
    if index.zero_extended == 0 {
        (low, high)
    } else if (low < 0) == (high < 0) {
        (unsigned(low, width) as i64, unsigned(high, width) as i64)
    } else {
        (0, unsigned(-1, width) as i64)
    }
}

/// The first and last value that the outermost operation can give, counting upwards and wrapping round.
/// Models `setLimitsForBinOp`.
fn limits(values: &AddressValues, id: ValueId, depth: u32) -> (i64, i64) {
    const ANY: (i64, i64) = (0, -1);
    let value = &values[id];
    let bits = value.ty.bits;
    let greatest = unsigned(-1, bits - 1) as i64;
    let least = signed(1 << (bits - 1), bits);
    match value.kind {
        ValueKind::Constant(constant) => (constant, constant),
        _ if let Some((low, end)) = value.range => (low, end.wrapping_sub(1)),
        ValueKind::Select { arms, .. } if depth < 6 => {
            let [a, b] = arms
                .map(|arm| limits(values, arm, depth + 1))
                .map(|(low, high)| (unsigned(low, bits), unsigned(high, bits)));
            if a.0 <= a.1 && b.0 <= b.1 { (a.0.min(b.0) as i64, a.1.max(b.1) as i64) } else { ANY }
        }
        ValueKind::Binary(operator, flags, _, right) if let ValueKind::Constant(constant) = values[right].kind => {
            match operator {
                Operator::Add if flags.contains(Arithmetic::NO_UNSIGNED_WRAP) => (constant, -1),
                Operator::Add if flags.contains(Arithmetic::NO_SIGNED_WRAP) => {
                    (least.wrapping_add(constant.max(0)), greatest.wrapping_add(constant.min(0)))
                }
                Operator::Or | Operator::Maximum => (constant, -1),
                Operator::And | Operator::Minimum => (0, constant),
                Operator::Remainder => (0, constant.wrapping_sub(1)),
                Operator::Divide => (0, (unsigned(-1, bits) / unsigned(constant, bits).max(1)) as i64),
                Operator::SignedShiftRight if (0..bits.into()).contains(&constant) => {
                    (least >> constant, greatest >> constant)
                }
                Operator::SignedMinimum => (least, constant),
                Operator::SignedMaximum => (constant, greatest),
                _ => ANY,
            }
        }
        _ => ANY,
    }
}
