//! The least and the greatest value of an index.

use super::Values;
use super::bits::{known, signed, unsigned};
use crate::program::address::{Arithmetic, Index, Operator, ValueId, ValueKind};

/// Signed bounds, after the index's casts.
pub fn bounds(values: &Values, index: Index) -> (i64, i64) {
    let bits = values[index.value].ty.bits;
    let kept = bits - index.truncated;
    let (sign, known) = (1u64 << (bits - 1), known(values, index.value, 0));
    let by_bits = (
        signed((known.must | known.may & sign) as i64, bits),
        signed((known.may & !sign | known.must & sign) as i64, bits),
    );
    // The operation's own limits may wrap round, so the negative numbers and the others are kept apart.
    let (low, high) = limits(values, index.value, 0);
    let halves = [(signed(sign as i64, bits), -1), (0, (sign - 1) as i64)];
    let (low, high) = (signed(low, bits), signed(high, bits));
    let pieces = match () {
        () if low <= high => [(low, high); 2],
        // LLVM holds one range at a time, and forgets a hole in the middle of it.
        () if by_bits.0 <= high && low <= by_bits.1 && by_bits != (halves[0].0, halves[1].1) => [by_bits; 2],
        () => [(halves[0].0, high), (low, halves[1].1)],
    };
    let allowed = halves.into_iter().skip(usize::from(index.is_non_negative && index.truncated == 0));
    let parts = allowed
        .flat_map(|half| pieces.map(|piece| (half.0.max(piece.0).max(by_bits.0), half.1.min(piece.1).min(by_bits.1))));
    let cast = |(low, high): (i64, i64)| {
        let (low, high) = match signed(low, kept) == low && signed(high, kept) == high {
            true => (low, high),
            false => {
                (if index.is_non_negative { 0 } else { signed(1 << (kept - 1), kept) }, unsigned(-1, kept - 1) as i64)
            }
        };
        let width = kept + index.sign_extended;
        match index.zero_extended {
            0 => (low, high),
            _ if (low < 0) == (high < 0) => (unsigned(low, width) as i64, unsigned(high, width) as i64),
            _ => (0, unsigned(-1, width) as i64),
        }
    };
    parts
        .filter(|part| part.0 <= part.1)
        .map(cast)
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        .unwrap_or((i64::MIN, i64::MAX))
}

/// The first and last value that the outermost operation can give, counting upwards and wrapping round.
fn limits(values: &Values, id: ValueId, depth: u32) -> (i64, i64) {
    const ANY: (i64, i64) = (0, -1);
    let value = &values[id];
    let bits = value.ty.bits;
    let (greatest, least) = (unsigned(-1, bits - 1) as i64, signed(1 << (bits - 1), bits));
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
