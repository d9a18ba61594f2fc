//! Recovers the subscripts of a flat address, and keeps them as each variant does.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::analysis::bounds::{SymbolBounds, divide, divide_exactly};
use crate::analysis::choices::SplitCache;
use crate::analysis::symbols::{ScalarEvolution, SymbolicAccess};
use crate::analysis::work::UseCount;
use crate::kernel::{Expression, Factors, OperationId};

/// An array's sizes, innermost first: its element's bytes, then the length of each dimension but the outermost.
pub type ArraySizes = Vec<Expression>;

/// An access in an array. Every subscript but the outermost is proved to lie within its size.
#[derive(Debug, PartialEq, Eq)]
pub struct Delinearization {
    pub sizes: ArraySizes,
    /// Outermost first.
    pub subscripts: Vec<Expression>,
}

/// The terms that multiply a counter in an address, each with its magnitude. Models `collectParametricTerms`.
fn strides<'a>(symbols: &'a ScalarEvolution, access: &'a SymbolicAccess) -> impl Iterator<Item = (Factors, i64)> {
    access.offset.terms().filter_map(|(factors, coefficient)| {
        let (varying, fixed): (Factors, Factors) =
            factors.iter().copied().partition(|&s| symbols.table[s].varies_in.is_some());
        let is_stride = matches!(varying.as_slice(), &[symbol] if symbols.table[symbol].is_counter);
        Some((fixed, coefficient.checked_abs()?)).filter(|_| is_stride)
    })
}

/// The sizes that the strides of both accesses suggest: constant ones if all are, else the symbolic ones.
/// Models `findArrayDimensions` (Delinearization.cpp).
fn shared_sizes(symbols: &ScalarEvolution, pair: [&SymbolicAccess; 2]) -> Option<ArraySizes> {
    let element = pair[0].bytes;
    if pair[1].bytes != element || symbols.table[pair[0].root].varies_in.is_some() {
        return None;
    }
    let all: Vec<_> = pair.into_iter().flat_map(|access| strides(symbols, access)).collect();
    let is_fixed = all.iter().all(|(factors, _)| factors.is_empty());
    let ascending: BTreeSet<_> = all
        .into_iter()
        .filter(|(factors, bytes)| if is_fixed { *bytes != element } else { !factors.is_empty() })
        .map(|(factors, bytes)| (factors.len(), if is_fixed { bytes } else { element }, factors))
        .collect();
    let mut inner = Expression::from(element);
    let mut sizes = vec![inner.clone()];
    for (_, bytes, factors) in ascending {
        let stride = Expression::term(bytes, factors);
        sizes.push(divide_exactly(&stride, &inner)?);
        inner = stride;
    }
    (sizes.len() > 1).then_some(sizes)
}

/// Models `computeAccessFunctions` (Delinearization.cpp), with the check that each subscript is in range.
fn split(symbols: &ScalarEvolution, access: &SymbolicAccess, sizes: &ArraySizes) -> Option<Rc<Delinearization>> {
    let bounds = SymbolBounds::new(&symbols.table);
    let (element, lengths) = sizes.split_first()?;
    let mut outer = divide_exactly(&access.offset, element)?;
    let mut subscripts = Vec::new();
    for length in lengths {
        let (mut quotient, mut inner) = divide(&outer, length)?;
        // In `n*i + n - 1 - j`, the second `n` belongs to the inner subscript.
        if !bounds.is_at_least(&inner, 0) {
            (quotient, inner) = (quotient.checked_sub(&1.into())?, inner.checked_add(length)?);
        }
        if !bounds.is_at_least(&inner, 0) || !bounds.is_at_least(&length.checked_sub(&inner)?, 1) {
            return None;
        }
        subscripts.push(inner);
        outer = quotient;
    }
    subscripts.push(outer);
    subscripts.reverse();
    Some(Rc::new(Delinearization { sizes: sizes.clone(), subscripts }))
}

#[derive(PartialEq, Eq, Hash)]
struct DelinearizationKey<'a> {
    instruction: OperationId,
    in_loop: Option<OperationId>,
    access_function: &'a Expression,
    sizes: Option<ArraySizes>,
}

impl<'a> DelinearizationKey<'a> {
    fn new(access: &'a SymbolicAccess, sizes: Option<&ArraySizes>) -> Self {
        let in_loop = access.nest.last().copied();
        Self { instruction: access.operation, in_loop, access_function: &access.offset, sizes: sizes.cloned() }
    }
}

pub struct Delinearizer<'a> {
    symbols: &'a ScalarEvolution,
    variant: SplitCache,
    cache: FxHashMap<DelinearizationKey<'a>, Option<Rc<Delinearization>>>,
    pub computed: UseCount,
    pub reused: UseCount,
    /// Those of the reuses whose sizes were not the other access's.
    pub stale: UseCount,
}

impl<'a> Delinearizer<'a> {
    pub fn new(symbols: &'a ScalarEvolution, variant: SplitCache) -> Self {
        let none = UseCount::default();
        Self { symbols, variant, cache: FxHashMap::default(), computed: none, reused: none, stale: none }
    }

    /// Both accesses as subscripts. Their sizes differ only after a stale reuse.
    pub fn split_pair(&mut self, pair: [&'a SymbolicAccess; 2]) -> Option<[Rc<Delinearization>; 2]> {
        match self.variant {
            SplitCache::None => self.compute_pair(pair),
            SplitCache::ByInstruction => self.by_instruction(pair),
            SplitCache::BySizes => {
                let sizes = shared_sizes(self.symbols, pair)?;
                Some([self.by_sizes(pair[0], &sizes)?, self.by_sizes(pair[1], &sizes)?])
            }
        }
    }

    fn compute(&mut self, access: &SymbolicAccess, sizes: &ArraySizes) -> Option<Rc<Delinearization>> {
        self.computed.add(sizes.len() as u64);
        split(self.symbols, access, sizes)
    }

    fn compute_pair(&mut self, pair: [&SymbolicAccess; 2]) -> Option<[Rc<Delinearization>; 2]> {
        let sizes = shared_sizes(self.symbols, pair)?;
        Some([self.compute(pair[0], &sizes)?, self.compute(pair[1], &sizes)?])
    }

    /// Keeps only successes, and needs both accesses for a hit.
    fn by_instruction(&mut self, pair: [&'a SymbolicAccess; 2]) -> Option<[Rc<Delinearization>; 2]> {
        if let [Some(one), Some(other)] =
            pair.map(|access| self.cache.get(&DelinearizationKey::new(access, None)).cloned().flatten())
            && one.subscripts.len() == other.subscripts.len()
        {
            for split in [&one, &other] {
                self.reused.add(split.sizes.len() as u64);
                self.stale.times += u64::from(one.sizes != other.sizes);
            }
            return Some([one, other]);
        }
        let splits = self.compute_pair(pair)?;
        for (access, split) in pair.into_iter().zip(&splits) {
            self.cache.entry(DelinearizationKey::new(access, None)).or_insert_with(|| Some(split.clone()));
        }
        Some(splits)
    }

    fn by_sizes(&mut self, access: &'a SymbolicAccess, sizes: &ArraySizes) -> Option<Rc<Delinearization>> {
        let key = DelinearizationKey::new(access, Some(sizes));
        if let Some(known) = self.cache.get(&key) {
            self.reused.add(sizes.len() as u64);
            return known.clone();
        }
        let split = self.compute(access, sizes);
        self.cache.insert(key, split.clone());
        split
    }
}
