//! Interfering accesses: loads that can only see one constant, and accesses that cannot overlap.

mod objects;
mod query;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::symbols::word;
use super::{AccessVisit, MAX_PAIRS, Results, site};
use crate::kernel::{Action, Argument, Base, Function, Module, OperationId, Operator};
use crate::reuse::{Policy, Store, Use};
use crate::target::Analyses;
use objects::{Entry, ObjectId, Objects, Scan};
use query::{Functions, Sources};

/// The most bins and accesses that the queries of one module visit.
const MAX_VISITS: u64 = 200_000_000;
/// The most interfering writes that are listed for one load.
const MAX_LISTED: usize = 8;

/// What one load of a global or a local may see.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Load {
    pub function: String,
    pub line: u32,
    pub object: String,
    pub interfering_writes: usize,
    /// The lines of the first few of them.
    pub write_lines: Vec<u32>,
    /// What it was replaced by.
    pub constant: Option<i64>,
    /// Why it was not.
    pub kept_because: Option<&'static str>,
}

/// How many pairs of accesses to one object need no memory edge.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Disjoint {
    pub function: String,
    pub object: String,
    pub pairs: u64,
}

pub fn run(module: &mut Module, model: &Analyses, mut visit: AccessVisit, store: &mut Store, results: &mut Results) {
    visit.cache_kernel &= store.policy != Policy::None;
    let scans: Vec<Scan> = module.functions.values().map(Scan::of).collect();
    let objects = Objects::new(module, &scans);
    let mut functions = Functions::new(module, visit, model.kernel_lifetime);
    let (mut folds, mut apart, mut visited) = (Vec::new(), Vec::new(), 0);
    for ((id, function), scan) in module.functions.iter().zip(&scans) {
        let name = |object| match object {
            ObjectId::Global(global) => module.base_name(function, Base::Global(global)).to_owned(),
            ObjectId::Local(_, value) => function.values[value].name.clone(),
        };
        let (entries, mut queries, mut left) = (&objects.by_function[id], 0, 0);
        for (object_id, load) in entries.iter().filter(|(_, entry)| !entry.touch.writes && entry.touch.is_alone) {
            if visited + functions.work.bins + functions.work.accesses > MAX_VISITS {
                left += 1;
                continue;
            }
            let object = &objects.by_id[object_id];
            let sources = functions.sources(*object_id, object, load, &scan.symbols);
            let outcome = if object.escapes { Err("the object's address escapes") } else { constant(load, &sources) };
            folds.extend(outcome.map(|constant| (id, load.touch.operation, constant)));
            queries += 1;
            let mut write_lines: Vec<u32> =
                sources.writes.iter().take(MAX_LISTED).map(|write| write.touch.line).collect();
            write_lines.sort_unstable();
            results.loads.push(Load {
                function: function.name.clone(),
                line: load.touch.line,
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
            results.disjoint.push(Disjoint { function: function.name.clone(), object: name(object), pairs: count });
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
        if let Some(result) = action.result() {
            *action =
                Action::Compute { operator: Operator::Mov, result, arguments: vec![Argument::Constant(constant)] };
        }
    }
}

/// The one value that a load can return.
fn constant(load: &Entry, sources: &Sources) -> Result<i64, &'static str> {
    if load.touch.volatile {
        return Err("it is volatile");
    }
    let mut value = None;
    for write in &sources.writes {
        if !load.extent.is_certain || write.extent != load.extent {
            return Err("a write may overlap it in part");
        }
        let stored = write.touch.constant.filter(|_| !write.touch.volatile).ok_or("a write stores a variable")?;
        // A load of less than a word fills the rest with zeros.
        let loaded = if load.touch.bytes < 4 { stored & ((1 << (8 * load.touch.bytes)) - 1) } else { word(stored) };
        if *value.get_or_insert(loaded) != loaded {
            return Err("the writes store different constants");
        }
    }
    value.filter(|_| !sources.sees_initial).ok_or("it may see what the object held at the start")
}

/// By object, the pairs of accesses in one body of which one writes and whose ranges do not meet.
fn disjoint_pairs(
    function: &Function,
    entries: &[(ObjectId, Entry)],
    stopped: &mut Vec<String>,
) -> BTreeMap<ObjectId, Vec<(OperationId, OperationId)>> {
    let mut groups = BTreeMap::<_, Vec<&Entry>>::new();
    for (object, entry) in entries.iter().filter(|(_, entry)| entry.touch.is_alone && !entry.touch.volatile) {
        groups.entry((*object, entry.touch.nest.last())).or_default().push(entry);
    }
    let mut candidates = groups.iter().flat_map(|(&(object, _), group)| {
        let writes = group.iter().enumerate().filter(|(_, entry)| entry.touch.writes);
        writes.flat_map(move |(at, write)| {
            let others = group.iter().enumerate().filter(move |(other, entry)| *other > at || !entry.touch.writes);
            others.map(move |(_, other)| (object, write, other))
        })
    });
    let mut pairs = BTreeMap::<_, Vec<_>>::new();
    for (object, write, other) in candidates.by_ref().take(MAX_PAIRS) {
        if !write.extent.overlaps(other.extent) {
            pairs.entry(object).or_default().push((write.touch.operation, other.touch.operation));
        }
    }
    if candidates.next().is_some() {
        stopped.push(format!("interference compared only {MAX_PAIRS} pairs of accesses in `{}`", function.name));
    }
    pairs
}
