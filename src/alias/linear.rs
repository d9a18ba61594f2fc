//! Writes an index as `scale * leaf + constant`. Models `GetLinearExpression` (BasicAliasAnalysis.cpp).
//!
//! An index is a chain of operations with a constant, and of extensions, that ends in a leaf. The extensions are
//! moved down to the leaf, which is sound only past operations that cannot wrap in the extension's sense. What is
//! left is a list of additions and scalings, which are applied from the leaf outwards.

use smallvec::SmallVec;

use super::known_bits::{signed, unsigned};
use super::objects::AddressValues;
use crate::program::address::{Arithmetic, Conversion, Index, Operator, ValueId, ValueKind};

/// LLVM looks through at most this many links of the chain.
const LONGEST_CHAIN: usize = 6;
pub const NO_WRAP: Arithmetic = Arithmetic::NO_SIGNED_WRAP.union(Arithmetic::NO_UNSIGNED_WRAP);

/// `scale * index + constant`. Models `LinearExpression`.
pub struct LinearIndex {
    pub index: Index,
    pub scale: i64,
    pub constant: i64,
    /// The senses in which none of that arithmetic wraps.
    pub flags: Arithmetic,
}

#[derive(Clone, Copy)]
pub enum AffineStep {
    Add(i64),
    Multiply(i64),
    ShiftLeft(i64),
}

impl LinearIndex {
    pub fn of(values: &AddressValues, mut leaf: Index) -> Self {
        let mut steps = SmallVec::<[(AffineStep, Arithmetic); LONGEST_CHAIN]>::new();
        let mut constant = None;
        for _ in 0..LONGEST_CHAIN {
            if let Some(inner) = below_extension(values, leaf) {
                leaf = inner;
            } else if let Some((inner, step, flags)) = below_operation(values, leaf) {
                leaf = inner;
                steps.push((step, flags));
            } else {
                constant = constant_value(values, leaf, leaf.value);
                break;
            }
        }
        let start =
            Self { index: leaf, scale: i64::from(constant.is_none()), constant: constant.unwrap_or(0), flags: NO_WRAP };
        steps.into_iter().rev().fold(start, |so_far, (step, flags)| so_far.then(step, flags))
    }

    /// `flags` are the senses in which the step does not wrap.
    pub fn then(self, step: AffineStep, flags: Arithmetic) -> Self {
        let (factor, summand, flags) = match step {
            AffineStep::Add(summand) => (1, summand, flags),
            AffineStep::ShiftLeft(amount) => (1 << amount, 0, flags),
            AffineStep::Multiply(1) => return self,
            // That a product does not overflow says nothing of the products of its summands.
            AffineStep::Multiply(factor) if self.constant != 0 => (factor, 0, flags - Arithmetic::NO_SIGNED_WRAP),
            AffineStep::Multiply(factor) => (factor, 0, flags),
        };
        Self {
            index: self.index,
            scale: self.scale.wrapping_mul(factor),
            constant: self.constant.wrapping_mul(factor).wrapping_add(summand),
            flags: self.flags & flags,
        }
    }
}

/// The same index in terms of what its value extends, if that is an extension.
fn below_extension(values: &AddressValues, index: Index) -> Option<Index> {
    let ValueKind::Convert(conversion @ (Conversion::ZeroExtend | Conversion::SignExtend), flags, value) =
        values[index.value].kind
    else {
        return None;
    };
    // The new bits and those that are truncated above cancel.
    let new_bits = values[index.value].ty.bits - values[value].ty.bits;
    let kept_bits = new_bits.saturating_sub(index.truncated);
    let inner = Index { value, truncated: index.truncated.saturating_sub(new_bits), ..index };
    if kept_bits == 0 || conversion == Conversion::SignExtend {
        return Some(Index { sign_extended: inner.sign_extended + kept_bits, ..inner });
    }
    // The top bit is now zero, so every extension above adds zeros.
    let zero_extended = inner.zero_extended + inner.sign_extended + kept_bits;
    Some(Index { sign_extended: 0, zero_extended, is_non_negative: flags.contains(Arithmetic::NON_NEGATIVE), ..inner })
}

/// The index of the variable operand, and the step from it, if the value is affine in that under the index's casts.
fn below_operation(values: &AddressValues, index: Index) -> Option<(Index, AffineStep, Arithmetic)> {
    let ValueKind::Binary(operator, stated, value, operand) = values[index.value].kind else { return None };
    let operand = constant_value(values, index, operand)?;
    let is_disjoint = stated.contains(Arithmetic::DISJOINT);
    let mut flags = if is_disjoint { NO_WRAP } else { stated };

    let mut needed = Arithmetic::empty();
    needed.set(Arithmetic::NO_UNSIGNED_WRAP, index.zero_extended > 0);
    needed.set(Arithmetic::NO_SIGNED_WRAP, index.sign_extended > 0);
    if !flags.contains(needed) {
        return None;
    }
    let step = match operator {
        Operator::Add => AffineStep::Add(operand),
        Operator::Or if is_disjoint => AffineStep::Add(operand),
        Operator::Subtract => AffineStep::Add(operand.wrapping_neg()),
        Operator::Multiply => AffineStep::Multiply(operand),
        Operator::ShiftLeft if (0..64).contains(&operand) => AffineStep::ShiftLeft(operand),
        _ => return None,
    };
    // What holds at the full width need not hold in fewer bits, nor for the addition of a negated constant.
    if index.truncated > 0 {
        flags = Arithmetic::empty();
    } else if operator == Operator::Subtract {
        flags -= Arithmetic::NO_UNSIGNED_WRAP;
    }
    let keeps_sign = operator == Operator::ShiftLeft && flags.contains(Arithmetic::NO_SIGNED_WRAP);
    Some((Index { value, is_non_negative: index.is_non_negative && keeps_sign, ..index }, step, flags))
}

/// `value` under the casts of `index`, if it is a constant.
fn constant_value(values: &AddressValues, index: Index, value: ValueId) -> Option<i64> {
    let ValueKind::Constant(constant) = values[value].kind else { return None };
    let kept = values[index.value].ty.bits - index.truncated;
    let extended = signed(constant, kept);
    Some(if index.zero_extended > 0 { unsigned(extended, kept + index.sign_extended) as i64 } else { extended })
}
