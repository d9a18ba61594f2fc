//! Finds the few bases that a scan could pick, without the scan.
//!
//! If `part = basis + delta`, each term of `part` is a term of the basis too, or else its symbols
//! are those of a term of the delta. So any one term narrows the search to two lists, and the
//! rarest term gives the shortest.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::candidate::{CandidateId, DeltaKind, SlsrCandidate};
use crate::kernel::{Expression, Factors, KernelValueId};

/// The computed values that may serve as deltas. An opaque value always may.
#[derive(Default)]
pub struct Deltas {
    holders: FxHashMap<Expression, KernelValueId>,
    by_factors: FxHashMap<Factors, Vec<Expression>>,
}

impl Deltas {
    pub fn offer(&mut self, delta: &Expression, holder: KernelValueId) {
        if self.holders.insert(delta.clone(), holder).is_none() {
            for (factors, _) in delta.terms() {
                self.by_factors.entry(factors.clone()).or_default().push(delta.clone());
            }
        }
    }

    pub fn holder(&self, delta: &Expression) -> Option<KernelValueId> {
        self.holders.get(delta).copied()
    }
}

/// Candidates that differ in one part only. Every list is in the order written.
#[derive(Default)]
pub struct Bucket {
    pub members: Vec<CandidateId>,
    /// The last one with each value of that part, with each value but for its constant, and with each index.
    by_part: FxHashMap<Expression, CandidateId>,
    by_symbolic_part: FxHashMap<Expression, CandidateId>,
    by_index: FxHashMap<i64, CandidateId>,
    by_term: FxHashMap<(Factors, i64), Vec<CandidateId>>,
}

fn symbolic(part: &Expression) -> Expression {
    part.filter(|factors| !factors.is_empty())
}

impl Bucket {
    pub fn index(&mut self, id: CandidateId, candidate: &SlsrCandidate, differing: DeltaKind) {
        if differing == DeltaKind::Index {
            self.by_index.insert(candidate.index, id);
            return;
        }
        let part = candidate.part(differing);
        self.by_part.insert(part.clone(), id);
        self.by_symbolic_part.insert(symbolic(part), id);
        for (factors, coefficient) in part.terms() {
            self.by_term.entry((factors.clone(), coefficient)).or_default().push(id);
        }
    }

    pub fn at_constant_delta(&self, part: &Expression) -> Option<CandidateId> {
        self.by_symbolic_part.get(&symbolic(part)).copied()
    }

    /// Bases among which is the nearest at an available delta, and the subtractions that finding them took.
    pub fn at_variable_delta(&self, part: &Expression, deltas: &Deltas) -> (Cow<'_, [CandidateId]>, u64) {
        let lists = part.terms().map(|(factors, coefficient)| {
            let bases = self.by_term.get(&(factors.clone(), coefficient)).map_or(&[][..], Vec::as_slice);
            (factors, bases, deltas.by_factors.get(factors).map_or(&[][..], Vec::as_slice))
        });
        let rarest = lists.min_by_key(|(_, bases, deltas)| bases.len() + deltas.len());
        let Some((factors, bases, computed)) =
            rarest.filter(|(_, bases, deltas)| bases.len() + deltas.len() < self.members.len())
        else {
            return (Cow::Borrowed(&self.members), 0);
        };
        let opaque = match **factors {
            [symbol] => Some(Expression::from(symbol)).filter(|symbol| deltas.holder(symbol).is_none()),
            _ => None,
        };
        let probes: Vec<_> = computed.iter().chain(&opaque).filter_map(|delta| part.checked_sub(delta)).collect();
        let mut found: Vec<_> =
            probes.iter().filter_map(|basis| self.by_part.get(basis)).chain(bases).copied().collect();
        found.sort_unstable();
        found.dedup();
        (Cow::Owned(found), probes.len() as u64)
    }

    /// The nearest basis, and those one index away or less: from any other, the cost is that from the first.
    pub fn at_cheapest_indices(&self, index: i64) -> Vec<CandidateId> {
        let close = (index - 1..=index + 1).filter_map(|index| self.by_index.get(&index));
        let mut found: Vec<_> = close.chain(self.members.last()).copied().collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}
