//! Dependence between accesses in loops, from the subscripts that delinearization recovers.

mod split;
#[cfg(test)]
mod tests;
mod verdict;

use std::fmt;
use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;

pub use verdict::Verdict;

use super::symbols::{SymbolId, Symbols, Touch};
use super::{MAX_PAIRS, Results, SplitCache, site};
use crate::kernel::{Carried, Expression, Facts, Function, Module, OperationId};
use crate::reuse::{Policy, Store, Use};
use split::{Split, Splitter};
use verdict::Tester;

/// Two accesses through one pointer in one loop nest, of which one writes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Pair {
    pub function: String,
    pub lines: [u32; 2],
    /// As `a[i][j]` where delinearized, else as `a + bytes`.
    pub accesses: [String; 2],
    /// The array that they were split by, as `[*][n]`.
    pub shape: Option<String>,
    /// How many of the two splits came from the cache.
    pub cached: u64,
    pub verdict: Verdict,
    /// Whether they need no memory edge.
    pub apart: bool,
    /// The distance at which a store is certain to feed a load of its own loop.
    pub carried: Option<u32>,
}

/// A pair that was judged on splits made for other pairs, by different sizes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct StaleReuse {
    pub function: String,
    pub lines: [u32; 2],
    pub shapes: [String; 2],
    pub used: Verdict,
    pub fresh: Verdict,
}

impl fmt::Display for StaleReuse {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { function, lines: [first, second], shapes: [one, other], used, fresh } = self;
        write!(
            formatter,
            "stale reuse in `{function}`: line {first} was split as {one} and line {second} as {other}, \
             which gives \"{used}\"; afresh it is \"{fresh}\""
        )
    }
}

pub fn run(module: &mut Module, cache: SplitCache, store: &mut Store, results: &mut Results) {
    let cache = if store.policy == Policy::None { SplitCache::None } else { cache };
    for id in module.functions.keys() {
        let mut facts = std::mem::take(&mut module.functions[id].facts);
        let function = &module.functions[id];
        let symbols = Symbols::of(function);
        let splitter = Splitter::new(&symbols, cache);
        let mut pass = Pass {
            names: Names { module, function, symbols: &symbols, flat: SecondaryMap::new() },
            splitter,
            tester: Tester::new(&symbols),
        };
        let nests = nests(&symbols);
        let mut pairs = nests.values().flat_map(|touches| pairs_among(touches));
        let before = results.pairs.len();
        pairs.by_ref().take(MAX_PAIRS).for_each(|pair| pass.judge(pair, &mut facts, results));
        if pairs.next().is_some() {
            results
                .stopped
                .push(format!("dependence tested only {MAX_PAIRS} pairs of accesses in `{}`", function.name));
        }
        let Splitter { computed, reused, stale, .. } = pass.splitter;
        for (kind, tally) in [(Use::Computed, computed), (Use::Reused, reused), (Use::WrongKey, stale)] {
            store.record_many("delinearization", site(function), kind, tally.times, tally.work);
        }
        let tested = &results.pairs[before..];
        let independent = tested.iter().filter(|pair| pair.verdict == Verdict::Independent).count();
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
fn nests(symbols: &Symbols) -> IndexMap<(OperationId, SymbolId), Vec<&Touch>> {
    let mut nests = IndexMap::<_, Vec<_>>::new();
    for touch in symbols.touches.iter().filter(|touch| touch.is_alone && !touch.volatile) {
        if let Some(&outermost) = touch.nest.first() {
            nests.entry((outermost, touch.root)).or_default().push(touch);
        }
    }
    nests.retain(|_, touches| touches.iter().any(|touch| touch.writes));
    nests
}

/// In the order written, each store with itself too.
fn pairs_among<'a>(touches: &[&'a Touch]) -> impl Iterator<Item = [&'a Touch; 2]> {
    let stores: Vec<&Touch> = touches.iter().copied().filter(|touch| touch.writes).collect();
    touches.iter().flat_map(move |&first| {
        let partners = if first.writes { touches } else { &stores };
        let later = &partners[partners.partition_point(|other| other.position < first.position)..];
        later.iter().map(|&second| [first, second]).collect::<Vec<_>>()
    })
}

struct Pass<'a> {
    names: Names<'a>,
    splitter: Splitter<'a>,
    tester: Tester<'a>,
}

impl<'a> Pass<'a> {
    fn judge(&mut self, pair: [&'a Touch; 2], facts: &mut Facts, results: &mut Results) {
        let [first, second] = pair;
        let (function, lines) = (self.names.function.name.clone(), pair.map(|touch| touch.line));
        let before = self.splitter.reused.times;
        let splits = self.splitter.split_pair(pair);
        let verdict = self.tester.verdict(pair, splits.as_ref());
        if let Some(both @ [one, other]) = &splits
            && one.sizes != other.sizes
        {
            let afresh = Splitter::new(self.names.symbols, SplitCache::None).split_pair(pair);
            results.stale.push(StaleReuse {
                function: function.clone(),
                lines,
                shapes: both.each_ref().map(|split| self.names.shape(split)),
                used: verdict.clone(),
                fresh: self.tester.verdict(pair, afresh.as_ref()),
            });
        }
        let are_neighbours = first.nest == second.nest && first.operation != second.operation;
        let apart = are_neighbours && self.tester.are_apart(pair, &verdict);
        if apart {
            facts.prove_independent(first.operation, second.operation);
        }
        let carried = self.carried(pair, &verdict).filter(|_| are_neighbours);
        facts.carried.extend(carried);
        results.pairs.push(Pair {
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

    /// A true dependence that is certain, since only such a one bounds the loop from below.
    fn carried(&self, [first, second]: [&Touch; 2], verdict: &Verdict) -> Option<Carried> {
        let Verdict::Dependent(distances) = verdict else { return None };
        let (store, load, sign) = if first.writes { (first, second, 1) } else { (second, first, -1) };
        // Without a distance, the address may be the same in every iteration: a load above sees the last one's store.
        let distance = distances.last()?.map_or(Some((sign < 0).into()), |distance| distance.checked_mul(sign))?;
        let carried = Carried {
            from: store.operation,
            to: load.operation,
            carrier: *store.nest.last()?,
            distance: distance.try_into().ok()?,
        };
        (!load.writes && distance > 0 && self.tester.carries(store, load, distance)?).then_some(carried)
    }
}

struct Names<'a> {
    module: &'a Module,
    function: &'a Function,
    symbols: &'a Symbols,
    /// The text of each access that has been shown unsplit.
    flat: SecondaryMap<OperationId, String>,
}

impl Names<'_> {
    fn text(&self, expression: &Expression) -> String {
        expression.text(|symbol| self.module.base_name(self.function, self.symbols.table[symbol].origin))
    }

    fn brackets<'e>(&self, expressions: impl Iterator<Item = &'e Expression>) -> String {
        expressions.map(|expression| format!("[{}]", self.text(expression))).collect()
    }

    fn shape(&self, split: &Split) -> String {
        format!("[*]{}", self.brackets(split.sizes.iter().skip(1).rev()))
    }

    fn access(&mut self, touch: &Touch, split: Option<&Rc<Split>>) -> String {
        if let Some(split) = split {
            return self.text(&touch.root.into()) + &self.brackets(split.subscripts.iter());
        }
        if self.flat[touch.operation].is_empty() {
            self.flat[touch.operation] = format!("{} + ({})", self.text(&touch.root.into()), self.text(&touch.offset));
        }
        self.flat[touch.operation].clone()
    }
}
