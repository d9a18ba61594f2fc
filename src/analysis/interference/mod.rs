//! Interfering accesses: loads that can only see one constant, and accesses that cannot overlap.

mod objects;
mod query;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use super::choices::AccessVisit;
use super::results::{AnalysisResults, DisjointPairs, LoadRecord};
use super::symbols::word;
use super::work::{MAX_PAIRS, site};
use crate::kernel::{Argument, KernelFunction, KernelModule, KernelOperator, OperationId, OperationKind, PointerBase};
use crate::reuse::{Policy, Store, Use};
use crate::target::Analyses;
use objects::{BinnedAccess, FunctionScan, ObjectId, PointerInfo};
use query::{InterferenceQueries, InterferingWrites};

/// The most bins and accesses that the queries of one module visit.
const MAX_VISITS: u64 = 200_000_000;
/// The most interfering writes that are listed for one load.
const MAX_LISTED: usize = 8;

pub fn run(
    module: &mut KernelModule,
    model: &Analyses,
    mut visit: AccessVisit,
    store: &mut Store,
    results: &mut AnalysisResults,
) {
    visit.cache_kernel &= store.policy != Policy::None;
    let scans: Vec<FunctionScan> = module.functions.values().map(FunctionScan::of).collect();
    let objects = PointerInfo::new(module, &scans);
    let mut functions = InterferenceQueries::new(module, visit, model.kernel_lifetime);
    // The scans borrow the module, so it is rewritten only once all functions are analysed.
    let mut folds = Vec::new();
    let mut apart = Vec::new();
    let mut visited = 0;
    for ((id, function), scan) in module.functions.iter().zip(&scans) {
        let name = |object| match object {
            ObjectId::Global(global) => module.base_name(function, PointerBase::Global(global)).to_owned(),
            ObjectId::Local(_, value) => function.values[value].name.clone(),
        };
        let entries = &objects.by_function[id];
        let mut queries = 0;
        let mut left = 0;
        for (object_id, load) in entries.iter().filter(|(_, entry)| !entry.access.writes && entry.access.is_alone) {
            if visited + functions.work.bins + functions.work.accesses > MAX_VISITS {
                left += 1;
                continue;
            }
            let object = &objects.by_id[object_id];
            let sources = functions.sources(*object_id, object, load, &scan.symbols);
            let outcome = if object.escapes { Err("the object's address escapes") } else { constant(load, &sources) };
            folds.extend(outcome.map(|constant| (id, load.access.operation, constant)));
            queries += 1;
            let mut write_lines: Vec<u32> =
                sources.writes.iter().take(MAX_LISTED).map(|write| write.access.line).collect();
            write_lines.sort_unstable();
            results.loads.push(LoadRecord {
                function: function.name.clone(),
                line: load.access.line,
                object: name(*object_id),
                interfering_writes: sources.writes.len(),
                write_lines,
                constant: outcome.ok(),
                kept_because: outcome.err(),
            });
        }
        if left > 0 {
            results.stopped.push(format!(
                "interference left {left} loads of `{}` at its limit of {MAX_VISITS} visits",
                function.name
            ));
        }
        let work = std::mem::take(&mut functions.work);
        visited += work.bins + work.accesses;
        store.record_many("interfering-accesses", site(function), Use::Computed, queries, work.accesses);
        for (kind, tally) in [(Use::Computed, work.lookups), (Use::Reused, work.lookups_spared)] {
            store.record_many("kernel-attribute", site(function), kind, tally.times, tally.work);
        }
        results.count([
            ("interference-queries", queries),
            ("accesses-visited", work.accesses),
            ("kernel-attribute-lookups", work.lookups.times),
            ("dynamic-callbacks", if visit.generic { 0 } else { work.accesses }),
        ]);
        for (object, pairs) in disjoint_pairs(function, entries, &mut results.stopped) {
            let count = pairs.len() as u64;
            results.disjoint.push(DisjointPairs {
                function: function.name.clone(),
                object: name(object),
                pairs: count,
            });
            apart.push((id, pairs));
        }
    }
    let pairs = results.disjoint.iter().map(|disjoint| disjoint.pairs).sum();
    results.count([("loads-folded", folds.len() as u64), ("disjoint-pairs", pairs)]);
    for (id, pairs) in apart {
        pairs.into_iter().for_each(|(one, other)| module.functions[id].facts.prove_independent(one, other));
    }
    for (id, operation, constant) in folds {
        let action = &mut module.functions[id][operation].action;
        let result = action.result().expect("a load has a result");
        *action = OperationKind::Compute {
            operator: KernelOperator::Mov,
            result,
            arguments: vec![Argument::Constant(constant)],
        };
    }
}

/// The one value that a load can return. Models `AA::getPotentiallyLoadedValues` (Attributor.cpp).
fn constant(load: &BinnedAccess, sources: &InterferingWrites) -> Result<i64, &'static str> {
    if load.access.volatile {
        return Err("it is volatile");
    }
    let mut value = None;
    for write in &sources.writes {
        if !load.extent.is_certain || write.extent != load.extent {
            return Err("a write may overlap it in part");
        }
        let stored = write.access.constant.filter(|_| !write.access.volatile).ok_or("a write stores a variable")?;
        // A load of less than a word fills the rest with zeros.
        let loaded = if load.access.bytes < 4 { stored & ((1 << (8 * load.access.bytes)) - 1) } else { word(stored) };
        if *value.get_or_insert(loaded) != loaded {
            return Err("the writes store different constants");
        }
    }
    value.filter(|_| !sources.sees_initial).ok_or("it may see what the object held at the start")
}

/// By object, the pairs of accesses in one body of which one writes and whose ranges do not meet.
fn disjoint_pairs(
    function: &KernelFunction,
    entries: &[(ObjectId, BinnedAccess)],
    stopped: &mut Vec<String>,
) -> BTreeMap<ObjectId, Vec<(OperationId, OperationId)>> {
    let mut groups = BTreeMap::<_, Vec<&BinnedAccess>>::new();
    for (object, entry) in entries.iter().filter(|(_, entry)| entry.access.is_alone && !entry.access.volatile) {
        groups.entry((*object, entry.access.nest.last())).or_default().push(entry);
    }
    let mut candidates = groups.iter().flat_map(|(&(object, _), group)| {
        let writes = group.iter().enumerate().filter(|(_, entry)| entry.access.writes);
        writes.flat_map(move |(at, write)| {
            let others = group.iter().enumerate().filter(move |(other, entry)| *other > at || !entry.access.writes);
            others.map(move |(_, other)| (object, write, other))
        })
    });
    let mut pairs = BTreeMap::<_, Vec<_>>::new();
    for (object, write, other) in candidates.by_ref().take(MAX_PAIRS) {
        if !write.extent.overlaps(other.extent) {
            pairs.entry(object).or_default().push((write.access.operation, other.access.operation));
        }
    }
    if candidates.next().is_some() {
        stopped.push(format!("interference compared only {MAX_PAIRS} pairs of accesses in `{}`", function.name));
    }
    pairs
}
