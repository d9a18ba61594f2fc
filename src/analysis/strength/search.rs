//! LLVM's choice of a basis: the nearest at a constant delta, or else the nearest at an available one.

use std::collections::BTreeSet;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::candidate::{BasisLink, CandidateFinder, CandidateId, CandidateKind, DeltaKind, SlsrCandidate};
use super::index::{Bucket, Deltas};
use crate::analysis::choices::BasisSearch;
use crate::analysis::symbols::{ScalarEvolution, word};
use crate::kernel::{Argument, Expression, PointerBase};

/// What candidates that differ in one part have in common.
#[derive(PartialEq, Eq, Hash)]
struct BucketKey {
    form: CandidateKind,
    base: Option<Expression>,
    index: Option<i64>,
    stride: Option<Expression>,
}

impl BucketKey {
    fn new(candidate: &SlsrCandidate, differing: DeltaKind) -> Self {
        Self {
            form: candidate.form,
            base: (differing != DeltaKind::Base).then(|| candidate.base.clone()),
            index: (differing != DeltaKind::Index).then_some(candidate.index),
            stride: (differing != DeltaKind::Stride).then(|| candidate.stride.clone()),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct BasisWork {
    /// Subtractions of one polynomial from another.
    pub differences: u64,
    pub bases: u64,
}

/// The candidates so far, all of which dominate the next. Models `CandidateDictTy`.
#[derive(Default)]
pub struct CandidateDictionary {
    pub candidates: PrimaryMap<CandidateId, SlsrCandidate>,
    buckets: FxHashMap<BucketKey, Bucket>,
    deltas: Deltas,
}

impl CandidateDictionary {
    pub fn add(&mut self, candidate: SlsrCandidate, variant: BasisSearch) {
        let id = self.candidates.next_key();
        for differing in [DeltaKind::Base, DeltaKind::Stride, DeltaKind::Index] {
            let bucket = self.buckets.entry(BucketKey::new(&candidate, differing)).or_default();
            bucket.members.push(id);
            if variant == BasisSearch::Indexed {
                bucket.index(id, &candidate, differing);
            }
        }
        self.candidates.push(candidate);
    }

    /// A computed value that has served as a stride may serve as a delta.
    pub fn offer_stride(&mut self, candidate: &SlsrCandidate, finder: &CandidateFinder) {
        if let Some(part) = candidate.stride_value.part().filter(|part| finder.is_settled(part.value)) {
            self.deltas.offer(&candidate.stride, part.value);
        }
    }
}

pub struct BasisFinder<'a> {
    pub variant: BasisSearch,
    pub known: &'a CandidateDictionary,
    pub symbols: &'a ScalarEvolution,
    pub finder: &'a CandidateFinder<'a>,
    pub candidate: &'a SlsrCandidate,
    pub work: &'a mut BasisWork,
}

impl BasisFinder<'_> {
    /// Models `StraightLineStrengthReduce::setBasisAndDeltaFor` (StraightLineStrengthReduce.cpp).
    pub fn run(&mut self) -> Option<BasisLink> {
        let mut fallback = None;
        let parts =
            if self.candidate.form == CandidateKind::Mul { &[][..] } else { &[DeltaKind::Base, DeltaKind::Stride] };
        let constant = parts.iter().find_map(|&differing| {
            let bucket = self.known.buckets.get(&BucketKey::new(self.candidate, differing))?;
            match self.variant {
                BasisSearch::Indexed => self.look_up(bucket, differing, &mut fallback),
                BasisSearch::Scan | BasisSearch::Filtered => self.scan(bucket, differing, &mut fallback),
            }
        });
        let link = constant.or_else(|| self.by_index()).or(fallback)?;
        Some(self.compress(link))
    }

    fn scan(&mut self, bucket: &Bucket, differing: DeltaKind, fallback: &mut Option<BasisLink>) -> Option<BasisLink> {
        let unknowns = |candidate: &SlsrCandidate| candidate.part(differing).symbols().collect::<BTreeSet<_>>();
        let own = unknowns(self.candidate);
        for &basis in bucket.members.iter().rev() {
            self.work.bases += 1;
            let is_filtering = self.variant == BasisSearch::Filtered && fallback.is_some();
            if is_filtering && unknowns(&self.known.candidates[basis]) != own {
                continue;
            }
            match self.link(basis, differing) {
                Some(link @ BasisLink { delta: Argument::Constant(_), .. }) => return Some(link),
                variable => *fallback = fallback.or(variable),
            }
        }
        None
    }

    /// What [`Self::scan`] finds, from a few probes.
    fn look_up(
        &mut self,
        bucket: &Bucket,
        differing: DeltaKind,
        fallback: &mut Option<BasisLink>,
    ) -> Option<BasisLink> {
        let known = self.known;
        let part = self.candidate.part(differing);
        let mut first_link = |bases: &mut dyn Iterator<Item = &CandidateId>| {
            bases.copied().find_map(|basis| {
                self.work.bases += 1;
                self.link(basis, differing)
            })
        };
        if let Some(link) = first_link(&mut bucket.at_constant_delta(part).iter()) {
            return Some(link);
        }
        if fallback.is_none() {
            let (bases, probes) = bucket.at_variable_delta(part, &known.deltas);
            *fallback = first_link(&mut bases.iter().rev());
            self.work.differences += probes;
        }
        None
    }

    fn difference(&mut self, basis: CandidateId, differing: DeltaKind) -> Option<Expression> {
        self.work.differences += 1;
        self.candidate.part(differing).checked_sub(self.known.candidates[basis].part(differing))
    }

    /// The link to a basis, if some value holds the difference.
    fn link(&mut self, basis: CandidateId, differing: DeltaKind) -> Option<BasisLink> {
        let difference = self.difference(basis, differing)?;
        if let Some(constant) = difference.as_constant() {
            return Some(constant_link(basis, differing, constant));
        }
        let opaque = difference.symbols().next().filter(|&symbol| difference == symbol.into());
        let holder = match opaque.map(|symbol| self.symbols.table[symbol].origin) {
            Some(PointerBase::Value(value)) => Some(value).filter(|&value| self.finder.is_settled(value)),
            Some(PointerBase::Global(_)) => None,
            None => self.known.deltas.holder(&difference),
        };
        let holder = holder.filter(|&value| self.symbols.value(value) == Some(&difference))?;
        Some(BasisLink { basis, differing, delta: holder.into() })
    }

    fn index_link(&self, basis: CandidateId) -> BasisLink {
        constant_link(basis, DeltaKind::Index, self.candidate.index - self.known.candidates[basis].index)
    }

    /// The nearest basis with another index from which the candidate costs no more.
    fn by_index(&mut self) -> Option<BasisLink> {
        let bucket = self.known.buckets.get(&BucketKey::new(self.candidate, DeltaKind::Index))?;
        let few = (self.variant == BasisSearch::Indexed).then(|| bucket.at_cheapest_indices(self.candidate.index));
        few.as_ref().unwrap_or(&bucket.members).iter().rev().find_map(|&basis| {
            self.work.bases += 1;
            Some(self.index_link(basis)).filter(|&link| self.candidate.cost_from(link) <= self.candidate.cost())
        })
    }

    /// Climbs the basis's own chain for as long as the delta is a constant, to keep chains short.
    /// Models `compressPath`.
    fn compress(&mut self, mut link: BasisLink) -> BasisLink {
        while self.candidate.form != CandidateKind::Mul
            && let Some(above) = self.known.candidates[link.basis].link
            && let Some(shorter) = self.step(above.basis)
        {
            link = shorter;
        }
        link
    }

    fn step(&mut self, basis: CandidateId) -> Option<BasisLink> {
        let own = self.candidate;
        let other = &self.known.candidates[basis];
        let differing = match (own.base == other.base, own.index == other.index, own.stride == other.stride) {
            (true, _, true) => {
                let is_cheap = matches!(own.index - other.index, 0 | 1) || own.stride.as_constant().is_some();
                return is_cheap.then(|| self.index_link(basis));
            }
            (true, true, false) => DeltaKind::Stride,
            (false, true, true) => DeltaKind::Base,
            _ => return None,
        };
        Some(constant_link(basis, differing, self.difference(basis, differing)?.as_constant()?))
    }
}

/// A delta is a word, so it wraps as the arithmetic does.
fn constant_link(basis: CandidateId, differing: DeltaKind, delta: i64) -> BasisLink {
    BasisLink { basis, differing, delta: Argument::Constant(word(delta)) }
}
