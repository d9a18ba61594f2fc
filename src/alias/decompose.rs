//! Writes a pointer as a base, a constant and scaled indices.
//!
//! The pointer is the sum of all the offsets on the way to its base. Each index of a GEP is one linear expression, and
//! like terms are collected. A term is exact if it stands once, and its own arithmetic cannot wrap.

use smallvec::SmallVec;

use super::known_bits::signed;
use super::linear::{AffineStep, LinearIndex, NO_WRAP};
use super::objects::{AddressValues, origin};
use super::ranges::bounds;
use crate::program::address::{Arithmetic, Index, Step, Sum, Term, ValueId, ValueKind};

/// Models `BasicAAResult::DecomposeGEPExpression` (BasicAliasAnalysis.cpp).
pub fn pointer(values: &AddressValues, pointer: ValueId, depth: u8) -> &Sum {
    values[pointer].sum.get_or_init(|| {
        let bits = values[pointer].ty.bits;
        let (base, steps) = steps_to_base(values, pointer, depth);
        let offsets: Vec<LinearIndex> = steps.iter().flat_map(|step| variable_offsets(values, step, bits)).collect();

        let constants = steps.iter().map(|step| step.constant).chain(offsets.iter().map(|offset| offset.constant));
        let constant = signed(constants.fold(0, i64::wrapping_add), bits);
        let mut flags = steps.iter().fold(Arithmetic::all(), |flags, step| flags & step.flags);
        if !offsets.iter().all(|offset| offset.flags.contains(Arithmetic::NO_UNSIGNED_WRAP)) {
            flags -= Arithmetic::NO_UNSIGNED_WRAP;
        }
        Box::new(Sum { base, bits, constant, terms: collect_terms(values, &offsets, bits), flags })
    })
}

/// The GEPs from a pointer down to its base. A cast that changes the width of offsets is a base too.
fn steps_to_base(values: &AddressValues, pointer: ValueId, depth: u8) -> (ValueId, Vec<&Step>) {
    let mut base = pointer;
    let mut steps = Vec::new();
    for _ in 0..depth {
        match &values[base].kind {
            ValueKind::Cast(source) if values[*source].ty.bits != values[pointer].ty.bits => break,
            ValueKind::Step(step) => steps.push(step),
            _ => {}
        }
        let Some(next) = origin(values, base) else { break };
        base = next;
    }
    (base, steps)
}

/// In bytes. A GEP truncates or sign-extends each index to `bits`.
fn variable_offsets(values: &AddressValues, step: &Step, bits: u8) -> impl Iterator<Item = LinearIndex> {
    step.indices.iter().map(move |&(value, stride)| {
        let width = values[value].ty.bits;
        let index = Index {
            truncated: width.saturating_sub(bits),
            sign_extended: bits.saturating_sub(width),
            is_non_negative: step.flags.contains(NO_WRAP),
            ..plain(value)
        };
        LinearIndex::of(values, index).then(AffineStep::Multiply(stride), step.flags)
    })
}

/// Each term stands where its index last occurs, and those that cancel are left out.
fn collect_terms(values: &AddressValues, offsets: &[LinearIndex], bits: u8) -> SmallVec<[Term; 4]> {
    let mut terms = SmallVec::<[Term; 4]>::new();
    for &LinearIndex { index, scale, flags, .. } in offsets {
        let is_like = |term: &Term| term.index.value == index.value && are_cast_alike(term.index, index);
        let like = terms.iter().position(is_like).map(|position| terms.remove(position));
        terms.push(Term {
            index,
            scale: signed(like.map_or(scale, |like| like.scale.wrapping_add(scale)), bits),
            is_exact: like.is_none() && flags.contains(Arithmetic::NO_SIGNED_WRAP),
            is_negated: false,
            bounds: bounds(values, index),
        });
        terms.retain(|term| term.scale != 0);
    }
    terms
}

pub fn plain(value: ValueId) -> Index {
    Index { value, truncated: 0, sign_extended: 0, zero_extended: 0, is_non_negative: false }
}

/// For two indices of the same width before their casts, and after. Models `CastedValue::hasSameCastsAs`.
pub fn are_cast_alike(a: Index, b: Index) -> bool {
    a.truncated == b.truncated && (a.sign_extended == b.sign_extended || a.is_non_negative || b.is_non_negative)
}
