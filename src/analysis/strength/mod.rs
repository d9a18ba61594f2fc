//! Straight-line strength reduction: a sum, product or address is rewritten as an earlier one plus a bump.

mod candidate;
mod index;
mod rename;
mod rewrite;
mod search;
#[cfg(test)]
mod tests;

use super::choices::BasisSearch;
use super::results::{AnalysisResults, StrengthRewrite};
use super::symbols::ScalarEvolution;
use super::work::site;
use crate::kernel::{Argument, Expression, KernelFunction, KernelModule};
use crate::reuse::{Store, Use};
use crate::target::Analyses;
use candidate::CandidateFinder;
use rewrite::Bump;
use search::{BasisFinder, BasisWork, CandidateDictionary};

/// The most bases that the searches of one function visit.
const MAX_BASES: u64 = 5_000_000;
/// The most candidates of one function that are kept as bases. Each takes some kilobytes.
const MAX_CANDIDATES: usize = 100_000;

/// Models `StraightLineStrengthReduce::runOnFunction` (StraightLineStrengthReduce.cpp).
pub fn run(
    module: &mut KernelModule,
    model: &Analyses,
    variant: BasisSearch,
    store: &mut Store,
    results: &mut AnalysisResults,
) {
    for id in module.functions.keys() {
        let mut renamed = rename::with_single_assignments(&module.functions[id]);
        let function = &renamed;
        let mut finder = CandidateFinder::new(module, function);
        let mut known = CandidateDictionary::default();
        let mut work = BasisWork::default();
        let mut searches = 0;
        let mut left = 0;
        let mut unread = 0;
        let mut bumps = Vec::new();
        ScalarEvolution::walk(function, |symbols, operation| {
            let mut candidates = finder.candidates(symbols, operation);
            if known.candidates.len() >= MAX_CANDIDATES {
                unread += candidates.len();
                return;
            }
            for candidate in &mut candidates {
                known.offer_stride(candidate, &finder);
                if !candidate.seeks_basis(model.indexed_addressing) {
                    continue;
                }
                if work.bases > MAX_BASES {
                    left += 1;
                    continue;
                }
                searches += 1;
                candidate.link =
                    BasisFinder { variant, known: &known, symbols, finder: &finder, candidate, work: &mut work }.run();
            }
            // Of two readings that cost the same, LLVM takes the second.
            let linked = candidates.iter().rev().filter_map(|candidate| Some((candidate, candidate.link?)));
            if let Some((best, link)) = linked.min_by_key(|(candidate, link)| candidate.cost_from(*link)) {
                let (factor, value) = best.bump(link);
                let basis = known.candidates[link.basis].result;
                bumps.push(Bump { operation, result: best.result, form: best.form, basis, factor, value }.folded());
            }
            candidates.into_iter().for_each(|candidate| known.add(candidate, variant));
        });
        if left > 0 {
            results.stopped.push(format!(
                "strength reduction left {left} candidates of `{}` at its limit of {MAX_BASES} bases; \
                 the variant `indexed` visits far fewer",
                function.name
            ));
        }
        if unread > 0 {
            let name = &function.name;
            results.stopped.push(format!(
                "strength reduction left {unread} candidates of `{name}` past its limit of {MAX_CANDIDATES}"
            ));
        }
        store.record_many("basis-search", site(function), Use::Computed, searches, work.differences);
        results.rewrites.extend(bumps.iter().map(|bump| describe(function, bump)));
        let mut removed = 0;
        if !bumps.is_empty() {
            removed = rewrite::apply(&mut renamed, &bumps);
            module.functions[id] = renamed;
        }
        results.count([
            ("candidates", known.candidates.len() as u64),
            ("bases-visited", work.bases),
            ("candidate-basis-differences", work.differences),
            ("rewrites", bumps.len() as u64),
            ("operations-removed", removed),
        ]);
    }
}

fn describe(function: &KernelFunction, bump: &Bump) -> StrengthRewrite {
    let name = |value| function.values[value].name.as_str();
    let step = match bump.value {
        Argument::Constant(constant) => constant.into(),
        value => Expression::term(bump.factor, value.part().map(|part| part.value)),
    };
    StrengthRewrite {
        function: function.name.clone(),
        line: function[bump.operation].line,
        value: name(bump.result).to_owned(),
        basis: name(bump.basis).to_owned(),
        bump: step.text(name),
    }
}
