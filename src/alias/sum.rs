//! Rewrites a pointer as a base, a constant and scaled indices.

use smallvec::SmallVec;

use super::Values;
use super::bits::{signed, unsigned};
use super::bounds::bounds;
use super::objects::{LONGEST_WALK, origin};
use crate::program::address::{Arithmetic, Conversion, Index, Operator, Step, Sum, Term, ValueId, ValueKind};

/// LLVM looks through at most this many operations of an index.
const DEEPEST: u32 = 6;
const NO_WRAP: Arithmetic = Arithmetic::NO_SIGNED_WRAP.union(Arithmetic::NO_UNSIGNED_WRAP);

pub fn of(values: &Values, pointer: ValueId) -> &Sum {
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

fn add_step(values: &Values, sum: &mut Sum, step: &Step) {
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
        let Linear { index, mut scale, constant, mut flags } = linear(values, index, 0).times(stride, step.flags);
        sum.constant = sum.constant.wrapping_add(constant);
        sum.flags &= flags | !Arithmetic::NO_UNSIGNED_WRAP;
        if let Some(position) =
            sum.terms.iter().position(|term| term.index.value == index.value && are_cast_alike(term.index, index))
        {
            scale = scale.wrapping_add(sum.terms.remove(position).scale);
            flags = Arithmetic::empty();
        }
        let (scale, is_exact) = (signed(scale, sum.bits), flags.contains(Arithmetic::NO_SIGNED_WRAP));
        if scale != 0 {
            sum.terms.push(Term { index, scale, is_exact, is_negated: false, bounds: bounds(values, index) });
        }
    }
}

pub fn plain(value: ValueId) -> Index {
    Index { value, truncated: 0, sign_extended: 0, zero_extended: 0, is_non_negative: false }
}

/// For two indices of the same width before their casts, and after.
pub fn are_cast_alike(a: Index, b: Index) -> bool {
    a.truncated == b.truncated && (a.sign_extended == b.sign_extended || a.is_non_negative || b.is_non_negative)
}

/// `scale * index + constant`.
pub struct Linear {
    pub index: Index,
    pub scale: i64,
    pub constant: i64,
    flags: Arithmetic,
}

impl Linear {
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

pub fn linear(values: &Values, index: Index, depth: u32) -> Linear {
    let whole = Linear { index, scale: 1, constant: 0, flags: NO_WRAP };
    let width = values[index.value].ty.bits;
    let cast = |constant: i64| {
        let kept = width - index.truncated;
        let extended = signed(constant, kept);
        if index.zero_extended > 0 { unsigned(extended, kept + index.sign_extended) as i64 } else { extended }
    };
    match values[index.value].kind {
        _ if depth == DEEPEST => whole,
        ValueKind::Constant(constant) => Linear { scale: 0, constant: cast(constant), ..whole },
        ValueKind::Convert(conversion @ (Conversion::ZeroExtend | Conversion::SignExtend), flags, value) => {
            let added = width - values[value].ty.bits;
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
                    Linear {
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
