//! Inlining by LLVM's threshold, with SystemZ's bonus for calls whose two sides share memory.

mod bonus;
mod callee;
mod cost;
mod splice;
#[cfg(test)]
mod tests;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::calls::CallGraph;
use super::choices::GlobalScan;
use super::results::{AnalysisResults, InlineDecision, InlineRecord};
use super::work::site;
use crate::kernel::{Argument, FunctionId, KernelFunction, KernelModule, OperationId, OperationKind};
use crate::reuse::{Memo, Store, Use};
use crate::target::Analyses;
use bonus::{BonusWork, GlobalUsers};
use callee::summarise;
use cost::CallSite;

/// The most operations that inlining adds to a module: calls that each call twice double it at every level.
const MAX_GROWTH: usize = 200_000;
/// The most steps that the bonuses of a module take.
const MAX_STEPS: u64 = 500_000_000;
/// Loops nest no deeper through inlining.
const MAX_DEPTH: usize = 64;

/// Models `InlinerPass::run` (Inliner.cpp): callees first, and each call on its own cost.
pub fn run(
    module: &mut KernelModule,
    model: &Analyses,
    scan: GlobalScan,
    store: &mut Store,
    results: &mut AnalysisResults,
) {
    let graph = CallGraph::new(module);
    let mut users = GlobalUsers::new(module);
    // A callee that can be inlined is final before its first caller is visited.
    let mut summaries = SecondaryMap::<FunctionId, Memo<_>>::new();
    let mut work = BonusWork::default();
    let mut room = MAX_GROWTH;
    let mut calls = Vec::new();
    for &caller in &graph.bottom_up {
        let mut bodies = FxHashMap::default();
        let enclosing = module.functions[caller].enclosing_loops();
        for (id, callee, arguments) in calls_of(&module.functions[caller]) {
            let outer = &module.functions[caller];
            let inner = &module.functions[callee];
            let &(size, ref pointers) = store.obtain("callee-summary", site(inner), &mut summaries[callee], || {
                let (size, pointers) = summarise(inner);
                ((size, pointers), size.instructions)
            });
            let call = CallSite { module, caller, callee, arguments: &arguments, size, pointers };
            let refusal = refusal(inner, graph.recursive[callee])
                .or((work.total() > MAX_STEPS).then_some(InlineDecision::OverBudget));
            let bonus = model.inline_bonus.filter(|_| refusal.is_none()).map_or(0, |rule| {
                let before = work.total();
                let bonus = bonus::for_call(&call, rule, scan, &users, &mut work);
                store.record("inlining-bonus", site(outer), Use::Computed, work.total() - before);
                bonus
            });
            let cost = cost::of_call(&call);
            let threshold = cost::threshold(model, bonus, size);
            let depth = std::iter::successors(enclosing[id], |&around| enclosing[around]).count() + size.depth;
            let decision = match refusal {
                Some(refusal) => refusal,
                None if cost >= threshold.max(1) && !inner.attributes.contains_key("alwaysinline") => {
                    InlineDecision::TooCostly
                }
                None if inner.operations.len() > room || depth > MAX_DEPTH => InlineDecision::OverBudget,
                None => InlineDecision::Inlined,
            };
            let report = InlineRecord {
                function: outer.name.clone(),
                line: outer[id].line,
                callee: inner.name.clone(),
                instructions: size.instructions,
                cost,
                threshold,
                bonus,
                decision,
            };
            calls.push((caller, report));
            if decision == InlineDecision::Inlined {
                room -= inner.operations.len();
                let inner = inner.clone();
                let outer = &mut module.functions[caller];
                let body = splice::copy(outer, id, &inner);
                users.add(caller, outer, &body);
                bodies.insert(id, body);
            }
        }
        module.functions[caller].replace_operations(&bodies);
    }
    calls.sort_by_key(|(caller, _)| *caller);
    results.calls = calls.into_iter().map(|(_, call)| call).collect();
    let decided = |decision| results.calls.iter().filter(|call| call.decision == decision).count() as u64;
    let [inlined, over_budget] = [InlineDecision::Inlined, InlineDecision::OverBudget].map(decided);
    if over_budget > 0 {
        results.stopped.push(format!(
            "inlining left {over_budget} calls at its limits of {MAX_GROWTH} added operations, \
             {MAX_DEPTH} nested loops and {MAX_STEPS} steps"
        ));
    }
    results.count([
        ("calls-inlined", inlined),
        ("globals-scanned", work.globals),
        ("global-uses-scanned", work.uses),
        ("callee-operations-scanned", work.operations),
    ]);
}

fn calls_of(function: &KernelFunction) -> Vec<(OperationId, FunctionId, Vec<Argument>)> {
    let call = |(id, action): (OperationId, &OperationKind)| match action {
        OperationKind::Call { callee, arguments, .. } => Some((id, *callee, arguments.clone())),
        _ => None,
    };
    function.walk().filter_map(call).collect()
}

fn refusal(callee: &KernelFunction, is_recursive: bool) -> Option<InlineDecision> {
    if callee.body.is_empty() {
        Some(InlineDecision::NoBody)
    } else if callee.attributes.contains_key("noinline") {
        Some(InlineDecision::Noinline)
    } else {
        is_recursive.then_some(InlineDecision::Recursive)
    }
}
