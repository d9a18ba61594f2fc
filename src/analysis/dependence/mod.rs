//! Dependence between accesses in loops, from the subscripts that delinearization recovers.

mod split;
#[cfg(test)]
mod tests;
mod verdict;

use std::rc::Rc;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::choices::SplitCache;
use super::results::{AnalysisResults, DependencePair, DependenceResult, StaleReuse};
use super::symbol::SymbolId;
use super::symbols::{ScalarEvolution, SymbolicAccess};
use super::work::{MAX_PAIRS, site};
use crate::kernel::{CarriedDependence, DependenceFacts, Expression, KernelFunction, KernelModule, OperationId};
use crate::reuse::{Policy, Store, Use};
use split::{Delinearization, Delinearizer};
use verdict::DependenceTester;

/// Models `DependenceInfo::depends` (DependenceAnalysis.cpp), asked of every pair in a loop nest.
pub fn run(module: &mut KernelModule, cache: SplitCache, store: &mut Store, results: &mut AnalysisResults) {
    let cache = if store.policy == Policy::None { SplitCache::None } else { cache };
    for id in module.functions.keys() {
        let mut facts = std::mem::take(&mut module.functions[id].facts);
        let function = &module.functions[id];
        let symbols = ScalarEvolution::of(function);
        let splitter = Delinearizer::new(&symbols, cache);
        let mut pass = DependencePass {
            names: AccessPrinter {
                module,
                function,
                symbols: &symbols,
                function_name: function.name.as_str().into(),
                flat: SecondaryMap::new(),
            },
            splitter,
            shapes: shapes(&symbols),
            known: FxHashMap::default(),
            tester: DependenceTester::new(&symbols),
        };
        let nests = nests(&symbols);
        let mut pairs = nests.values().flat_map(|accesses| pairs_among(accesses));
        let before = results.pairs.len();
        pairs.by_ref().take(MAX_PAIRS).for_each(|pair| pass.judge(pair, &mut facts, results));
        if pairs.next().is_some() {
            results
                .stopped
                .push(format!("dependence tested only {MAX_PAIRS} pairs of accesses in `{}`", function.name));
        }
        let Delinearizer { computed, reused, stale, .. } = pass.splitter;
        for (kind, tally) in [(Use::Computed, computed), (Use::Reused, reused), (Use::WrongKey, stale)] {
            store.record_many("delinearization", site(function), kind, tally.times, tally.work);
        }
        let tested = &results.pairs[before..];
        let independent = tested.iter().filter(|pair| pair.verdict == DependenceResult::Independent).count();
        results.count([
            ("dependence-pairs", tested.len() as u64),
            ("independent-pairs", independent as u64),
            ("delinearizations", computed.times),
            ("delinearizations-reused", reused.times),
            ("delinearizations-stale", stale.times),
        ]);
        module.functions[id].facts = facts;
    }
}

/// The accesses of each outermost loop through each pointer. Alias analysis tells pointers apart later.
fn nests(symbols: &ScalarEvolution) -> IndexMap<(OperationId, SymbolId), Vec<&SymbolicAccess>> {
    let mut nests = IndexMap::<_, Vec<_>>::new();
    for access in symbols.accesses.iter().filter(|access| access.is_alone && !access.volatile) {
        if let Some(&outermost) = access.nest.first() {
            nests.entry((outermost, access.root)).or_default().push(access);
        }
    }
    nests.retain(|_, accesses| accesses.iter().any(|access| access.writes));
    nests
}

/// A number for each access, which it shares with those that differ only in the constant of their offset.
fn shapes(symbols: &ScalarEvolution) -> SecondaryMap<OperationId, usize> {
    let mut distinct = IndexSet::new();
    let mut shapes = SecondaryMap::new();
    for access in &symbols.accesses {
        let terms: Vec<_> = access.offset.terms().filter(|(factors, _)| !factors.is_empty()).collect();
        shapes[access.operation] =
            distinct.insert_full((terms, &access.nest, access.root, access.bytes, access.writes)).0;
    }
    shapes
}

/// In the order written, each store with itself too.
fn pairs_among<'a>(accesses: &[&'a SymbolicAccess]) -> impl Iterator<Item = [&'a SymbolicAccess; 2]> {
    let stores: Vec<&SymbolicAccess> = accesses.iter().copied().filter(|access| access.writes).collect();
    accesses.iter().flat_map(move |&first| {
        let partners = if first.writes { accesses } else { &stores };
        let later = &partners[partners.partition_point(|other| other.position < first.position)..];
        later.iter().map(|&second| [first, second]).collect::<Vec<_>>()
    })
}

struct DependencePass<'a> {
    names: AccessPrinter<'a>,
    splitter: Delinearizer<'a>,
    tester: DependenceTester<'a>,
    shapes: SecondaryMap<OperationId, usize>,
    /// By the shapes of two accesses that are not split, and the constant between their offsets.
    known: FxHashMap<(usize, usize, i64), PairFacts>,
}

/// All that is found of one pair.
#[derive(Clone)]
struct PairFacts {
    verdict: DependenceResult,
    apart: bool,
    carried: Option<CarriedDependence>,
}

impl<'a> DependencePass<'a> {
    fn judge(&mut self, pair: [&'a SymbolicAccess; 2], facts: &mut DependenceFacts, results: &mut AnalysisResults) {
        let [first, second] = pair;
        let function = self.names.function_name.clone();
        let lines = pair.map(|access| access.line);
        let before = self.splitter.reused.times;
        let splits = self.splitter.split_pair(pair);
        let PairFacts { verdict, apart, carried } = self.facts_of(pair, splits.as_ref());
        // Splits by different sizes can only come from the cache. The wrong verdict stands, as in a compiler.
        if let Some(both @ [one, other]) = &splits
            && one.sizes != other.sizes
        {
            let afresh = Delinearizer::new(self.names.symbols, SplitCache::None).split_pair(pair);
            results.stale.push(StaleReuse {
                function: function.to_string(),
                lines,
                shapes: both.each_ref().map(|split| self.names.shape(split)),
                used: verdict.clone(),
                fresh: self.tester.verdict(pair, afresh.as_ref()),
            });
        }
        if apart {
            facts.prove_independent(first.operation, second.operation);
        }
        let [store, load] = if first.writes { [first, second] } else { [second, first] };
        facts.carried.extend(carried.map(|alike| CarriedDependence {
            from: store.operation,
            to: load.operation,
            ..alike
        }));
        results.pairs.push(DependencePair {
            function,
            lines,
            accesses: [0, 1].map(|side| self.names.access(pair[side], splits.as_ref().map(|both| &both[side]))),
            shape: splits.as_ref().map(|[one, _]| self.names.shape(one)),
            cached: self.splitter.reused.times - before,
            verdict,
            apart,
            carried: carried.map(|carried| carried.distance),
        });
    }

    /// An unrolled loop has many pairs that are the same distance apart, and each distance is tested once.
    fn facts_of(&mut self, pair: [&SymbolicAccess; 2], splits: Option<&[Rc<Delinearization>; 2]>) -> PairFacts {
        let [first, second] = pair;
        let gap = first.offset.constant_term().checked_sub(second.offset.constant_term());
        let gap = gap.filter(|_| splits.is_none() && first.operation != second.operation);
        let key = gap.map(|gap| (self.shapes[first.operation], self.shapes[second.operation], gap));
        if let Some(known) = key.and_then(|key| self.known.get(&key)) {
            return known.clone();
        }
        let verdict = self.tester.verdict(pair, splits);
        let are_neighbours = first.nest == second.nest && first.operation != second.operation;
        let apart = are_neighbours && self.tester.are_apart(pair, &verdict);
        let carried = self.carried(pair, &verdict).filter(|_| are_neighbours);
        let facts = PairFacts { verdict, apart, carried };
        self.known.extend(key.map(|key| (key, facts.clone())));
        facts
    }

    /// A true dependence that is certain, since only such a one bounds the loop from below.
    fn carried(&self, [first, second]: [&SymbolicAccess; 2], verdict: &DependenceResult) -> Option<CarriedDependence> {
        let DependenceResult::Dependent(distances) = verdict else { return None };
        let (store, load, sign) = if first.writes { (first, second, 1) } else { (second, first, -1) };
        // Without a distance, the address may be the same in every iteration: a load above sees the last one's store.
        let distance = distances.last()?.map_or(Some((sign < 0).into()), |distance| distance.checked_mul(sign))?;
        let carried = CarriedDependence {
            from: store.operation,
            to: load.operation,
            carrier: *store.nest.last()?,
            distance: distance.try_into().ok()?,
        };
        (!load.writes && distance > 0 && self.tester.carries(store, load, distance)?).then_some(carried)
    }
}

struct AccessPrinter<'a> {
    module: &'a KernelModule,
    function: &'a KernelFunction,
    symbols: &'a ScalarEvolution,
    /// The text of each access that has been shown unsplit.
    flat: SecondaryMap<OperationId, Option<Arc<str>>>,
    function_name: Arc<str>,
}

impl AccessPrinter<'_> {
    fn text(&self, expression: &Expression) -> String {
        expression.text(|symbol| self.module.base_name(self.function, self.symbols.table[symbol].origin))
    }

    fn brackets<'e>(&self, expressions: impl Iterator<Item = &'e Expression>) -> String {
        expressions.map(|expression| format!("[{}]", self.text(expression))).collect()
    }

    fn shape(&self, split: &Delinearization) -> String {
        format!("[*]{}", self.brackets(split.sizes.iter().skip(1).rev()))
    }

    fn access(&mut self, access: &SymbolicAccess, split: Option<&Rc<Delinearization>>) -> Arc<str> {
        if let Some(split) = split {
            return (self.text(&access.root.into()) + &self.brackets(split.subscripts.iter())).into();
        }
        if let Some(text) = &self.flat[access.operation] {
            return text.clone();
        }
        let text = format!("{} + ({})", self.text(&access.root.into()), self.text(&access.offset));
        self.flat[access.operation].insert(text.into()).clone()
    }
}
