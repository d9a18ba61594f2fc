//! The four analyses that rewrite a kernel, and prove facts about it, before it is lowered.
//!
//! Integer arithmetic that feeds an address is taken not to wrap, as with LLVM's `nsw` and `inbounds`.

mod bounds;
mod calls;
mod choices;
mod dependence;
mod inlining;
mod interference;
mod results;
mod strength;
mod symbol;
mod symbols;
#[cfg(test)]
mod tests;
mod work;

pub use choices::{AnalysisChoices, AnalysisVariant, KernelAnalysis};
pub use results::{AnalysisResults, DependencePair, DisjointPairs, InlineRecord, LoadRecord, StrengthRewrite};

use crate::kernel::KernelModule;
use crate::reuse::Store;
use crate::target::Target;

/// Runs the chosen analyses, which rewrite `module` and fill in its functions' facts.
pub fn run(
    module: &mut KernelModule,
    target: &Target,
    choices: &AnalysisChoices,
    store: &mut Store,
) -> AnalysisResults {
    let mut results = AnalysisResults::default();
    let model = &target.analyses;
    for &variant in choices.variants() {
        results.variants.insert(variant.analysis(), variant);
        match variant {
            AnalysisVariant::Inlining(scan) => inlining::run(module, model, scan, store, &mut results),
            AnalysisVariant::Interference(visit) => interference::run(module, model, visit, store, &mut results),
            AnalysisVariant::Dependence(cache) => dependence::run(module, cache, store, &mut results),
            AnalysisVariant::StrengthReduction(search) => strength::run(module, model, search, store, &mut results),
        }
    }
    results
}
