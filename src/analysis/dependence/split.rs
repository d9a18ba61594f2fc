//! Recovers the subscripts of a flat address, and keeps them as each variant does.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::analysis::bounds::{Bounds, divide, divide_exactly};
use crate::analysis::symbols::{Symbols, Touch};
use crate::analysis::{SplitCache, Tally};
use crate::kernel::{Expression, Factors, OperationId};

/// An array's sizes, innermost first: its element's bytes, then the length of each dimension but the outermost.
pub type Sizes = Vec<Expression>;

/// An access in an array. Every subscript but the outermost is proved to lie within its size.
#[derive(Debug, PartialEq, Eq)]
pub struct Split {
    pub sizes: Sizes,
    /// Outermost first.
    pub subscripts: Vec<Expression>,
}

/// The terms that multiply a counter in an address, each with its magnitude.
fn strides<'a>(symbols: &'a Symbols, touch: &'a Touch) -> impl Iterator<Item = (Factors, i64)> {
    touch.offset.terms().filter_map(|(factors, coefficient)| {
        let (varying, fixed): (Factors, Factors) =
            factors.iter().copied().partition(|&s| symbols.table[s].varies_in.is_some());
        let is_stride = matches!(varying.as_slice(), &[symbol] if symbols.table[symbol].is_counter);
        Some((fixed, coefficient.checked_abs()?)).filter(|_| is_stride)
    })
}

/// The sizes that the strides of both accesses suggest: constant ones if all are, else the symbolic ones.
fn shared_sizes(symbols: &Symbols, pair: [&Touch; 2]) -> Option<Sizes> {
    let element = pair[0].bytes;
    if pair[1].bytes != element || symbols.table[pair[0].root].varies_in.is_some() {
        return None;
    }
    let all: Vec<_> = pair.into_iter().flat_map(|touch| strides(symbols, touch)).collect();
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

fn split(symbols: &Symbols, touch: &Touch, sizes: &Sizes) -> Option<Rc<Split>> {
    let bounds = Bounds::new(symbols);
    let (element, lengths) = sizes.split_first()?;
    let mut outer = divide_exactly(&touch.offset, element)?;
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
    Some(Rc::new(Split { sizes: sizes.clone(), subscripts }))
}

#[derive(PartialEq, Eq, Hash)]
struct Key<'a> {
    instruction: OperationId,
    in_loop: Option<OperationId>,
    access_function: &'a Expression,
    sizes: Option<Sizes>,
}

impl<'a> Key<'a> {
    fn new(touch: &'a Touch, sizes: Option<&Sizes>) -> Self {
        let in_loop = touch.nest.last().copied();
        Self { instruction: touch.operation, in_loop, access_function: &touch.offset, sizes: sizes.cloned() }
    }
}

pub struct Splitter<'a> {
    symbols: &'a Symbols,
    variant: SplitCache,
    cache: FxHashMap<Key<'a>, Option<Rc<Split>>>,
    pub computed: Tally,
    pub reused: Tally,
    /// Those of the reuses whose sizes were not the other access's.
    pub stale: Tally,
}

impl<'a> Splitter<'a> {
    pub fn new(symbols: &'a Symbols, variant: SplitCache) -> Self {
        let none = Tally::default();
        Self { symbols, variant, cache: FxHashMap::default(), computed: none, reused: none, stale: none }
    }

    /// Both accesses as subscripts. Their sizes differ only after a stale reuse.
    pub fn split_pair(&mut self, pair: [&'a Touch; 2]) -> Option<[Rc<Split>; 2]> {
        match self.variant {
            SplitCache::None => self.compute_pair(pair),
            SplitCache::ByInstruction => self.by_instruction(pair),
            SplitCache::BySizes => {
                let sizes = shared_sizes(self.symbols, pair)?;
                Some([self.by_sizes(pair[0], &sizes)?, self.by_sizes(pair[1], &sizes)?])
            }
        }
    }

    fn compute(&mut self, touch: &Touch, sizes: &Sizes) -> Option<Rc<Split>> {
        self.computed.add(sizes.len() as u64);
        split(self.symbols, touch, sizes)
    }

    fn compute_pair(&mut self, pair: [&Touch; 2]) -> Option<[Rc<Split>; 2]> {
        let sizes = shared_sizes(self.symbols, pair)?;
        Some([self.compute(pair[0], &sizes)?, self.compute(pair[1], &sizes)?])
    }

    /// Keeps only successes, and needs both accesses for a hit.
    fn by_instruction(&mut self, pair: [&'a Touch; 2]) -> Option<[Rc<Split>; 2]> {
        if let [Some(one), Some(other)] = pair.map(|touch| self.cache.get(&Key::new(touch, None)).cloned().flatten())
            && one.subscripts.len() == other.subscripts.len()
        {
            for split in [&one, &other] {
                self.reused.add(split.sizes.len() as u64);
                self.stale.times += u64::from(one.sizes != other.sizes);
            }
            return Some([one, other]);
        }
        let splits = self.compute_pair(pair)?;
        for (touch, split) in pair.into_iter().zip(&splits) {
            self.cache.entry(Key::new(touch, None)).or_insert_with(|| Some(split.clone()));
        }
        Some(splits)
    }

    fn by_sizes(&mut self, touch: &'a Touch, sizes: &Sizes) -> Option<Rc<Split>> {
        let key = Key::new(touch, Some(sizes));
        if let Some(known) = self.cache.get(&key) {
            self.reused.add(sizes.len() as u64);
            return known.clone();
        }
        let split = self.compute(touch, sizes);
        self.cache.insert(key, split.clone());
        split
    }
}
