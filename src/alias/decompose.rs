//! Rewrites a pointer as a base, a constant and scaled indices.

use smallvec::SmallVec;

use super::known_bits::{signed, unsigned};
use super::objects::{AddressValues, LONGEST_WALK, origin};
use super::ranges::bounds;
use crate::program::address::{Arithmetic, Conversion, Index, Operator, Step, Sum, Term, ValueId, ValueKind};

/// LLVM looks through at most this many operations of an index.
const MAX_DEPTH: u32 = 6;
const NO_WRAP: Arithmetic = Arithmetic::NO_SIGNED_WRAP.union(Arithmetic::NO_UNSIGNED_WRAP);

/// Models `BasicAAResult::DecomposeGEPExpression` (BasicAliasAnalysis.cpp).
pub fn pointer(values: &AddressValues, pointer: ValueId) -> &Sum {
    values[pointer].sum.get_or_init(|| {
        let bits = values[pointer].ty.bits;
        let mut sum = Sum { base: pointer, bits, constant: 0, terms: SmallVec::new(), flags: Arithmetic::all() };
        for _ in 0..LONGEST_WALK {
            match &values[sum.base].kind {
                ValueKind::Cast(source) if values[*source].ty.bits != bits => break,
                ValueKind::Step(step) => add_step(values, &mut sum, step),
                _ => {}
            }
            let Some(base) = origin(values, sum.base) else { break };
            sum.base = base;
        }
        sum.constant = signed(sum.constant, bits);
        Box::new(sum)
    })
}

fn add_step(values: &AddressValues, sum: &mut Sum, step: &Step) {
    sum.flags &= step.flags;
    sum.constant = sum.constant.wrapping_add(step.constant);
    for &(value, stride) in &step.indices {
        let width = values[value].ty.bits;
        let index = Index {
            truncated: width.saturating_sub(sum.bits),
            sign_extended: sum.bits.saturating_sub(width),
            is_non_negative: step.flags.contains(NO_WRAP),
            ..plain(value)
        };
        let LinearIndex { index, mut scale, constant, mut flags } = linear(values, index, 0).times(stride, step.flags);
        sum.constant = sum.constant.wrapping_add(constant);
        sum.flags &= flags | !Arithmetic::NO_UNSIGNED_WRAP;
        // An index that occurs twice becomes one term, whose product may overflow though neither part did.
        if let Some(position) =
            sum.terms.iter().position(|term| term.index.value == index.value && are_cast_alike(term.index, index))
        {
            scale = scale.wrapping_add(sum.terms.remove(position).scale);
            flags = Arithmetic::empty();
        }
        let scale = signed(scale, sum.bits);
        let is_exact = flags.contains(Arithmetic::NO_SIGNED_WRAP);
        if scale != 0 {
            sum.terms.push(Term { index, scale, is_exact, is_negated: false, bounds: bounds(values, index) });
        }
    }
}

pub fn plain(value: ValueId) -> Index {
    Index { value, truncated: 0, sign_extended: 0, zero_extended: 0, is_non_negative: false }
}

/// For two indices of the same width before their casts, and after. Models `CastedValue::hasSameCastsAs`.
pub fn are_cast_alike(a: Index, b: Index) -> bool {
    a.truncated == b.truncated && (a.sign_extended == b.sign_extended || a.is_non_negative || b.is_non_negative)
}

/// `scale * index + constant`. Models `LinearExpression`.
pub struct LinearIndex {
    pub index: Index,
    pub scale: i64,
    pub constant: i64,
    flags: Arithmetic,
}

impl LinearIndex {
    fn times(self, factor: i64, mut flags: Arithmetic) -> Self {
        // That a product does not overflow says nothing of the products of its summands.
        if self.constant != 0 {
            flags.remove(Arithmetic::NO_SIGNED_WRAP);
        }
        let flags = if factor == 1 { self.flags } else { self.flags & flags };
        Self { scale: self.scale.wrapping_mul(factor), constant: self.constant.wrapping_mul(factor), flags, ..self }
    }

    fn plus(self, summand: i64, flags: Arithmetic) -> Self {
        Self { constant: self.constant.wrapping_add(summand), flags: self.flags & flags, ..self }
    }
}

/// Models `GetLinearExpression` (BasicAliasAnalysis.cpp).
pub fn linear(values: &AddressValues, index: Index, depth: u32) -> LinearIndex {
    let whole = LinearIndex { index, scale: 1, constant: 0, flags: NO_WRAP };
    let width = values[index.value].ty.bits;
    let cast = |constant: i64| {
        let kept = width - index.truncated;
        let extended = signed(constant, kept);
        if index.zero_extended > 0 { unsigned(extended, kept + index.sign_extended) as i64 } else { extended }
    };
    match values[index.value].kind {
        _ if depth == MAX_DEPTH => whole,
        ValueKind::Constant(constant) => LinearIndex { scale: 0, constant: cast(constant), ..whole },
        ValueKind::Convert(conversion @ (Conversion::ZeroExtend | Conversion::SignExtend), flags, value) => {
            let added = width - values[value].ty.bits;
            // An extension first undoes the truncation above it. A sign extension of a zero extension is one too.
            let mut inner = Index { value, truncated: index.truncated.saturating_sub(added), ..index };
            match added.saturating_sub(index.truncated) {
                0 => {}
                added if conversion == Conversion::SignExtend => inner.sign_extended += added,
                added => {
                    inner.zero_extended += std::mem::take(&mut inner.sign_extended) + added;
                    inner.is_non_negative = flags.contains(Arithmetic::NON_NEGATIVE);
                }
            }
            linear(values, inner, depth + 1)
        }
        ValueKind::Binary(operator, promised, value, right) if let ValueKind::Constant(right) = values[right].kind => {
            let flags = if promised.contains(Arithmetic::DISJOINT) { NO_WRAP } else { promised };
            // An extension distributes over an operation only if that cannot wrap in the same sense.
            if index.zero_extended > 0 && !flags.contains(Arithmetic::NO_UNSIGNED_WRAP)
                || index.sign_extended > 0 && !flags.contains(Arithmetic::NO_SIGNED_WRAP)
            {
                return whole;
            }
            let flags = if index.truncated > 0 { Arithmetic::empty() } else { flags };
            let left = |keeps_sign: bool| {
                linear(
                    values,
                    Index { value, is_non_negative: index.is_non_negative && keeps_sign, ..index },
                    depth + 1,
                )
            };
            match (operator, cast(right)) {
                (Operator::Add, right) => left(false).plus(right, flags),
                (Operator::Or, right) if promised.contains(Arithmetic::DISJOINT) => left(false).plus(right, flags),
                (Operator::Subtract, right) => {
                    left(false).plus(right.wrapping_neg(), flags - Arithmetic::NO_UNSIGNED_WRAP)
                }
                (Operator::Multiply, right) => left(false).times(right, flags),
                (Operator::ShiftLeft, amount @ 0..64) => {
                    let left = left(flags.contains(Arithmetic::NO_SIGNED_WRAP));
                    LinearIndex {
                        scale: left.scale << amount,
                        constant: left.constant << amount,
                        flags: left.flags & flags,
                        ..left
                    }
                }
                _ => whole,
            }
        }
        _ => whole,
    }
}
