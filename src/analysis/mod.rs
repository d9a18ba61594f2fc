//! The four analyses that rewrite a kernel, and prove facts about it, before it is lowered.
//!
//! Integer arithmetic that feeds an address is taken not to wrap, as with LLVM's `nsw` and `inbounds`.

mod bounds;
mod calls;
mod choices;
mod dependence;
mod inlining;
mod interference;
mod strength;
mod symbols;
#[cfg(test)]
mod tests;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

pub use choices::*;
pub use dependence::{Pair, StaleReuse};
pub use inlining::Call;
pub use interference::{Disjoint, Load};
pub use strength::Rewrite;

use crate::kernel::{Action, Function, Module, OperationId};
use crate::reuse::{Phase, Site, Store};
use crate::target::Target;

/// The most pairs of accesses that one analysis compares in one function.
const MAX_PAIRS: usize = 100_000;

/// What the analyses found. The lists of one that did not run are empty.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Results {
    /// The variant of each analysis that ran.
    pub variants: IndexMap<Analysis, Variant>,
    /// Exact counts of the work done, and of what came of it.
    pub counters: IndexMap<&'static str, u64>,
    pub calls: Vec<Call>,
    pub loads: Vec<Load>,
    pub disjoint: Vec<Disjoint>,
    pub pairs: Vec<Pair>,
    pub stale: Vec<StaleReuse>,
    pub rewrites: Vec<Rewrite>,
    /// Where an analysis ran out of budget and left the rest unproved.
    pub stopped: Vec<String>,
}

impl Results {
    fn count(&mut self, counters: impl IntoIterator<Item = (&'static str, u64)>) {
        for (name, amount) in counters {
            *self.counters.entry(name).or_default() += amount;
        }
    }

    /// What a user should hear even without asking for the results.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let wrong = self.stale.iter().filter(|stale| stale.used != stale.fresh);
        wrong.map(StaleReuse::to_string).chain(self.stopped.iter().cloned())
    }
}

/// Runs the chosen analyses, which rewrite `module` and fill in its functions' facts.
pub fn run(module: &mut Module, target: &Target, choices: &Choices, store: &mut Store) -> Results {
    let mut results = Results::default();
    let model = &target.analyses;
    for &variant in choices.variants() {
        results.variants.insert(variant.analysis(), variant);
        match variant {
            Variant::Inlining(scan) => inlining::run(module, model, scan, store, &mut results),
            Variant::Interference(visit) => interference::run(module, model, visit, store, &mut results),
            Variant::Dependence(cache) => dependence::run(module, cache, store, &mut results),
            Variant::StrengthReduction(search) => strength::run(module, model, search, store, &mut results),
        }
    }
    results
}

fn site(function: &Function) -> Site<'_> {
    Site { function: &function.name, region: None, phase: Phase::Kernel }
}

/// Puts a list of operations, which may be empty, in the place of each of some others.
fn replace_operations(function: &mut Function, replacements: &FxHashMap<OperationId, Vec<OperationId>>) {
    let replace = |body: &mut Vec<OperationId>| {
        let new = |id| replacements.get(id).map_or(std::slice::from_ref(id), Vec::as_slice);
        *body = body.iter().flat_map(new).copied().collect();
    };
    replace(&mut function.body);
    for operation in function.operations.values_mut() {
        if let Action::Loop(inner) = &mut operation.action {
            replace(&mut inner.body);
        }
    }
}

/// Uses of an analysis that go into the store as one event.
#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    times: u64,
    work: u64,
}

impl Tally {
    fn add(&mut self, work: u64) {
        self.times += 1;
        self.work += work;
    }
}
