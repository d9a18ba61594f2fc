//! Decides whether two accesses can meet, and how many iterations apart.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::split::Delinearization;
use crate::analysis::bounds::{SymbolBounds, divide, divide_exactly, negated};
use crate::analysis::results::DependenceResult;
use crate::analysis::symbol::SymbolId;
use crate::analysis::symbols::{ScalarEvolution, SymbolicAccess};
use crate::kernel::{Expression, OperationId};

/// The first access's address or subscript less the second's, and how wide each is.
#[derive(Clone)]
struct SubscriptGap {
    value: Expression,
    widths: [i64; 2],
}

impl SubscriptGap {
    /// The gaps at which the two overlap.
    fn window(&self) -> (i64, i64) {
        (1 - self.widths[0], self.widths[1] - 1)
    }

    /// Models `DependenceInfo::gcdMIVtest` and the range tests (DependenceAnalysis.cpp).
    fn never_closes(&self, bounds: SymbolBounds) -> bool {
        let (low, high) = self.window();
        let symbolic = self.value.terms().filter(|(factors, _)| !factors.is_empty());
        let divisor = symbolic.fold(0, |divisor, (_, coefficient)| gcd(divisor, coefficient.unsigned_abs()));
        let past_low = i128::from(self.value.constant_term()) - i128::from(low);
        // The gap moves in steps of the divisor, which may carry it past the window every time.
        let steps_over = divisor != 0 && past_low.rem_euclid(divisor.into()) > i128::from(high - low);
        steps_over || bounds.is_at_least(&self.value, high + 1) || bounds.is_at_most(&self.value, low - 1)
    }

    /// The only distance that closes a gap of the form `step * (counter - twin) + rest`.
    /// Models `DependenceInfo::strongSIVtest`.
    fn distance(&self, counter: SymbolId, bounds: SymbolBounds) -> Option<i64> {
        if self.value.symbols().all(|symbol| symbol != counter) {
            return None;
        }
        let (step, _) = divide(&self.value, &counter.into())?;
        let apart = Expression::from(counter).checked_sub(&bounds.twin(counter).into())?;
        let rest = self.value.checked_sub(&step.checked_mul(&apart)?)?;
        let widest = self.widths[0].max(self.widths[1]);
        let size = if bounds.is_at_least(&step, widest) { step.clone() } else { negated(&step)? };
        let exceeds = |part: &Expression| size.checked_sub(part).is_some_and(|room| bounds.is_at_least(&room, widest));
        if !exceeds(&0.into()) {
            return None;
        }
        // What is too small to make up for one step leaves only the same iteration.
        let steps = divide_exactly(&rest, &step).and_then(|steps| steps.as_constant());
        steps.or_else(|| (exceeds(&rest) && exceeds(&negated(&rest)?)).then_some(0))
    }

    /// The gap between iterations that are known to be so far apart.
    fn at_distances(&self, counters: &[SymbolId], distances: &[Option<i64>], bounds: SymbolBounds) -> Option<Self> {
        if distances.iter().all(Option::is_none) {
            return Some(self.clone());
        }
        let value = self.value.substitute(|symbol| {
            let level = counters.iter().position(|&counter| bounds.twin(counter) == symbol)?;
            Expression::from(counters[level]).checked_add(&distances[level]?.into())
        })?;
        Some(Self { value, ..*self })
    }
}

fn gcd(one: u64, other: u64) -> u64 {
    if other == 0 { one } else { gcd(other, one % other) }
}

pub struct DependenceTester<'a> {
    symbols: &'a ScalarEvolution,
    bounds: SymbolBounds<'a>,
    counters: FxHashMap<OperationId, SymbolId>,
}

impl<'a> DependenceTester<'a> {
    pub fn new(symbols: &'a ScalarEvolution) -> Self {
        let counters = symbols.table.iter().filter(|(_, symbol)| symbol.is_counter);
        let counters = counters.filter_map(|(id, symbol)| Some((symbol.varies_in?, id))).collect();
        Self { symbols, bounds: SymbolBounds::new(&symbols.table), counters }
    }

    /// Two accesses meet only where their flat addresses do, and each pair of subscripts as well.
    pub fn verdict(
        &self,
        [first, second]: [&SymbolicAccess; 2],
        splits: Option<&[Rc<Delinearization>; 2]>,
    ) -> DependenceResult {
        let common: Vec<_> = common_loops(first, second).map(|id| self.counters[&id]).collect();
        let mut distances = vec![None; common.len()];
        if self.symbols.table[first.root].varies_in.is_some() {
            return DependenceResult::Dependent(distances);
        }
        let subscripts = splits.into_iter().flat_map(|[one, other]| one.subscripts.iter().zip(&other.subscripts));
        let flat = (&first.offset, &second.offset, [first.bytes, second.bytes]);
        for (one, other, widths) in subscripts.map(|(one, other)| (one, other, [1, 1])).chain([flat]) {
            let Some(value) = one.checked_sub(&self.bounds.in_other_iteration(other)) else { continue };
            let mut gap = Some(SubscriptGap { value, widths });
            // Each distance that is found simplifies the gap, and may reveal another.
            while let Some(whole) = gap.take()
                && let Some(left) = whole.at_distances(&common, &distances, self.bounds)
            {
                if whole.never_closes(self.bounds) || (left.value != whole.value && left.never_closes(self.bounds)) {
                    return DependenceResult::Independent;
                }
                let mut open = (0..common.len()).filter(|&level| distances[level].is_none());
                if let Some((level, distance)) =
                    open.find_map(|level| Some((level, left.distance(common[level], self.bounds)?)))
                {
                    distances[level] = Some(distance);
                    gap = Some(left);
                }
            }
        }
        if first.operation == second.operation && distances.iter().all(|&distance| distance == Some(0)) {
            return DependenceResult::Independent;
        }
        DependenceResult::Dependent(distances)
    }

    /// Whether two accesses of one body never overlap within one iteration.
    pub fn are_apart(&self, [first, second]: [&SymbolicAccess; 2], verdict: &DependenceResult) -> bool {
        let DependenceResult::Dependent(distances) = verdict else { return true };
        let gap = || {
            Some(SubscriptGap { value: first.offset.checked_sub(&second.offset)?, widths: [first.bytes, second.bytes] })
        };
        distances.iter().flatten().any(|&distance| distance != 0)
            || gap().is_some_and(|gap| gap.never_closes(self.bounds))
    }

    /// Whether `load` is certain to read what `store` wrote `distance` iterations of their own loop before.
    pub fn carries(&self, store: &SymbolicAccess, load: &SymbolicAccess, distance: i64) -> Option<bool> {
        let carrier = *store.nest.last()?;
        let counter = self.counters[&carrier];
        let mut used = store.offset.symbols().chain(load.offset.symbols()).chain([store.root]);
        let is_regular = used.all(|symbol| symbol == counter || !self.symbols.varies_within(symbol, carrier));
        let later = Expression::from(counter).checked_add(&distance.into())?;
        let loaded = load.offset.substitute(|symbol| (symbol == counter).then(|| later.clone()))?;
        let gap = SubscriptGap { value: store.offset.checked_sub(&loaded)?, widths: [store.bytes, load.bytes] };
        let (low, high) = gap.window();
        let may_get_there = !self.bounds.is_at_most(&counter.into(), distance - 1);
        Some(is_regular && may_get_there && (low..=high).contains(&gap.value.as_constant()?))
    }
}

fn common_loops<'a>(one: &'a SymbolicAccess, other: &'a SymbolicAccess) -> impl Iterator<Item = OperationId> {
    one.nest.iter().zip(&other.nest).take_while(|(one, other)| one == other).map(|(id, _)| *id)
}
