//! Proves from the distance between two pointers that their accesses do not meet.

use super::decompose::{are_cast_alike, plain};
use super::known_bits::{signed, unsigned};
use super::linear::LinearIndex;
use super::non_zero::{are_unequal, is_non_zero};
use super::objects::AddressValues;
use crate::program::address::{Arithmetic, Sum, Term, ValueId};

/// `first - second`, bases aside. An index cancels only if it `is_fixed`: the same on both sides.
/// Models `BasicAAResult::subtractDecomposedGEPs` (BasicAliasAnalysis.cpp).
pub fn between(first: &Sum, second: &Sum, is_fixed: impl Fn(ValueId) -> bool) -> Sum {
    let bits = first.bits;
    let constant = signed(first.constant.wrapping_sub(second.constant), bits);
    let mut gap = Sum { constant, terms: smallvec::SmallVec::from_slice(&first.terms), ..*first };
    let mut may_borrow = unsigned(first.constant, bits) < unsigned(second.constant, bits);
    for term in &second.terms {
        let is_like = |other: &Term| other.index.value == term.index.value && are_cast_alike(other.index, term.index);
        let Some(position) = gap.terms.iter().position(is_like).filter(|_| is_fixed(term.index.value)) else {
            gap.terms.push(Term { is_negated: true, ..*term });
            may_borrow = true;
            continue;
        };
        let like = &mut gap.terms[position];
        let scale = if std::mem::take(&mut like.is_negated) { like.scale.wrapping_neg() } else { like.scale };
        may_borrow |= unsigned(scale, bits) < unsigned(term.scale, bits);
        like.scale = signed(scale.wrapping_sub(term.scale), bits);
        like.is_exact = false;
        if like.scale == 0 {
            gap.terms.remove(position);
        }
    }
    if may_borrow {
        gap.flags.remove(Arithmetic::NO_UNSIGNED_WRAP);
    }
    gap
}

/// Whether an access of `sizes[0]` bytes at `gap` misses one of `sizes[1]` bytes at zero.
/// Models the second half of `BasicAAResult::aliasGEP`.
pub fn clears(values: &AddressValues, gap: &Sum, sizes: [u64; 2], across_iterations: bool) -> bool {
    let [first, second] = sizes.map(i128::from);
    let constant = i128::from(gap.constant);
    // Addresses wrap round with this period.
    let whole = 1i128 << gap.bits;
    if gap.terms.is_empty() {
        return constant >= second || -constant >= first;
    }
    let only_grows = gap.flags.contains(Arithmetic::NO_UNSIGNED_WRAP);
    if only_grows && constant.rem_euclid(whole) >= second {
        return true;
    }
    // Whether every distance in a range, repeated with this period, is a safe one.
    let fits = |(low, high): (i128, i128), period: i128| {
        let start = low.rem_euclid(period);
        start >= second && start + (high - low) + first <= period
    };
    // Whether the indices move the address by so much, one way or the other, that the constant cannot undo it.
    let outweighs = |least: i128| least - constant >= first && least + constant >= second;
    if fits((constant, constant), period(gap)) || span(gap).is_some_and(|span| fits(span, whole)) {
        return true;
    }
    let stride = i128::from(gap.terms[0].scale).abs();
    match *gap.terms {
        [term] => outweighs(stride) && keeps_magnitude(term) && is_non_zero(values, term.index.value, 0),
        [a, b] if are_opposed(values, a, b, gap.bits) => {
            // Indices that differ within one iteration may be equal across two.
            let may_compare = !across_iterations && keeps_magnitude(a) && keeps_magnitude(b);
            if may_compare && outweighs(stride) && are_unequal(values, a.index.value, b.index.value, 0) {
                return true;
            }
            let Some(steps) = fixed_difference(values, a, b, across_iterations) else { return false };
            let bytes = unsigned(steps.wrapping_mul(stride as i64), gap.bits);
            i128::from(bytes) >= first.max(second) + constant.abs()
        }
        _ => false,
    }
}

/// A number that divides every term. A product that may overflow keeps only its factors of two.
fn period(gap: &Sum) -> i128 {
    let divisors = gap
        .terms
        .iter()
        .map(|term| if term.is_exact { term.scale.unsigned_abs() } else { 1 << term.scale.trailing_zeros() });
    // Their greatest common divisor, by Euclid's algorithm.
    let common = divisors.fold(0, |mut a, mut b| {
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a
    });
    common.into()
}

/// The least and the greatest distance.
fn span(gap: &Sum) -> Option<(i128, i128)> {
    let least = -1i128 << (gap.bits - 1);
    let greatest = (1i128 << (gap.bits - 1)) - 1;
    gap.terms.iter().try_fold((gap.constant.into(), gap.constant.into()), |(low, high): (i128, i128), term| {
        let ends = [term.bounds.0, term.bounds.1].map(|bound| i128::from(bound) * i128::from(term.scale));
        let clamped = ends.map(|end| end.clamp(least, greatest));
        let [a, b] = clamped.map(|end| if term.is_negated { -end } else { end });
        (term.is_exact || clamped == ends).then_some((low + a.min(b), high + a.max(b)))
    })
}

/// Whether an index that is not zero gives a product at least as large as the scale.
fn keeps_magnitude(term: Term) -> bool {
    let headroom = term.index.sign_extended + term.index.zero_extended;
    term.index.truncated == 0 && (term.is_exact || term.scale > 0 && term.scale >> headroom.min(63) == 0)
}

/// Whether two terms amount to `scale * (a - b)`.
fn are_opposed(values: &AddressValues, a: Term, b: Term, bits: u8) -> bool {
    let opposite = if a.is_negated == b.is_negated { signed(b.scale.wrapping_neg(), bits) } else { b.scale };
    a.scale == opposite
        && a.index.truncated == 0
        && values[a.index.value].ty == values[b.index.value].ty
        && are_cast_alike(a.index, b.index)
}

/// How far apart two indices are at least, if they differ by a constant before they are extended.
/// Models `BasicAAResult::constantOffsetHeuristic`.
fn fixed_difference(values: &AddressValues, a: Term, b: Term, across_iterations: bool) -> Option<i64> {
    let bits = values[a.index.value].ty.bits;
    let [a, b] = [a, b].map(|term| LinearIndex::of(values, plain(term.index.value)));
    let is_same = a.index.value == b.index.value && !(across_iterations && values[a.index.value].in_loop);
    (is_same && signed(a.scale, bits) == signed(b.scale, bits) && are_cast_alike(a.index, b.index))
        .then(|| signed(a.constant.wrapping_sub(b.constant), bits).wrapping_abs())
}
