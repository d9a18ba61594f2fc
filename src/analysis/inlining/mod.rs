//! Inlining by LLVM's threshold, with SystemZ's bonus for calls whose two sides share memory.

mod bonus;
mod cost;
mod splice;
#[cfg(test)]
mod tests;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::calls::CallGraph;
use super::{GlobalScan, Results, replace_operations, site};
use crate::kernel::{Action, Argument, Function, FunctionId, Module, OperationId, ValueId};
use crate::reuse::{Memo, Store, Use};
use crate::target::Analyses;
use bonus::{GlobalUsers, PointerUses, Work};
use cost::Size;

/// The most operations that inlining adds to a module: calls that each call twice double it at every level.
const MAX_GROWTH: usize = 200_000;
/// The most steps that the bonuses of a module take.
const MAX_STEPS: u64 = 500_000_000;
/// Loops nest no deeper through inlining.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(into = "&'static str")]
#[schemars(with = "String")]
pub enum Decision {
    Inlined,
    TooCostly,
    Noinline,
    Recursive,
    NoBody,
    OverBudget,
}

impl From<Decision> for &'static str {
    fn from(decision: Decision) -> Self {
        match decision {
            Decision::Inlined => "inlined",
            Decision::TooCostly => "too-costly",
            Decision::Noinline => "noinline",
            Decision::Recursive => "recursive",
            Decision::NoBody => "no-body",
            Decision::OverBudget => "over-budget",
        }
    }
}

/// What became of one call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Call {
    pub function: String,
    pub line: u32,
    pub callee: String,
    /// The callee's size, as LLVM IR.
    pub instructions: u64,
    pub cost: i64,
    /// With the bonus, and scaled as LLVM prints it.
    pub threshold: i64,
    pub bonus: u32,
    pub decision: Decision,
}

struct CallSite<'a> {
    module: &'a Module,
    caller: FunctionId,
    callee: FunctionId,
    arguments: &'a [Argument],
    size: Size,
    pointers: &'a [Option<PointerUses>],
}

impl CallSite<'_> {
    /// What the callee does with each local of the caller that it is given.
    fn uses_of_locals(&self) -> impl Iterator<Item = PointerUses> {
        let locals = &self.module.functions[self.caller].locals;
        let is_local = |argument: &Argument| locals.iter().any(|local| Argument::from(local.value) == *argument);
        self.pointers.iter().zip(self.arguments).filter_map(move |(uses, argument)| uses.filter(|_| is_local(argument)))
    }
}

/// A callee's size, and what it does with each parameter that is a pointer.
fn summarise(callee: &Function) -> (Size, Vec<Option<PointerUses>>) {
    let uses = |value: ValueId| callee.values[value].space().map(|_| bonus::pointer_uses(callee, value));
    (Size::of(callee), callee.parameters.iter().map(|parameter| uses(parameter.value)).collect())
}

pub fn run(module: &mut Module, model: &Analyses, scan: GlobalScan, store: &mut Store, results: &mut Results) {
    let graph = CallGraph::new(module);
    let mut users = GlobalUsers::new(module);
    // A callee that can be inlined is final before its first caller is visited.
    let mut summaries = SecondaryMap::<FunctionId, Memo<_>>::new();
    let (mut work, mut room, mut calls) = (Work::default(), MAX_GROWTH, Vec::new());
    for &caller in &graph.bottom_up {
        let mut bodies = FxHashMap::default();
        let enclosing = module.functions[caller].enclosing_loops();
        for (id, callee, arguments) in calls_of(&module.functions[caller]) {
            let (outer, inner) = (&module.functions[caller], &module.functions[callee]);
            let &(size, ref pointers) = store.obtain("callee-summary", site(inner), &mut summaries[callee], || {
                let (size, pointers) = summarise(inner);
                ((size, pointers), size.instructions)
            });
            let call = CallSite { module, caller, callee, arguments: &arguments, size, pointers };
            let refusal =
                refusal(inner, graph.recursive[callee]).or((work.total() > MAX_STEPS).then_some(Decision::OverBudget));
            let bonus = model.inline_bonus.filter(|_| refusal.is_none()).map_or(0, |rule| {
                let before = work.total();
                let bonus = bonus::for_call(&call, rule, scan, &users, &mut work);
                store.record("inlining-bonus", site(outer), Use::Computed, work.total() - before);
                bonus
            });
            let (cost, threshold) = (cost::of_call(&call), cost::threshold(model, bonus, size));
            let depth = std::iter::successors(enclosing[id], |&around| enclosing[around]).count() + size.depth;
            let decision = match refusal {
                Some(refusal) => refusal,
                None if cost >= threshold.max(1) && !inner.attributes.contains_key("alwaysinline") => {
                    Decision::TooCostly
                }
                None if inner.operations.len() > room || depth > MAX_DEPTH => Decision::OverBudget,
                None => Decision::Inlined,
            };
            let (function, line, instructions) = (outer.name.clone(), outer[id].line, size.instructions);
            let report =
                Call { function, line, callee: inner.name.clone(), instructions, cost, threshold, bonus, decision };
            calls.push((caller, report));
            if decision == Decision::Inlined {
                room -= inner.operations.len();
                let inner = inner.clone();
                let outer = &mut module.functions[caller];
                let body = splice::copy(outer, id, &inner);
                users.add(caller, outer, &body);
                bodies.insert(id, body);
            }
        }
        replace_operations(&mut module.functions[caller], &bodies);
    }
    calls.sort_by_key(|(caller, _)| *caller);
    results.calls = calls.into_iter().map(|(_, call)| call).collect();
    let decided = |decision| results.calls.iter().filter(|call| call.decision == decision).count() as u64;
    let (inlined, over_budget) = (decided(Decision::Inlined), decided(Decision::OverBudget));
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

fn calls_of(function: &Function) -> Vec<(OperationId, FunctionId, Vec<Argument>)> {
    let call = |(id, action): (OperationId, &Action)| match action {
        Action::Call { callee, arguments, .. } => Some((id, *callee, arguments.clone())),
        _ => None,
    };
    function.walk().filter_map(call).collect()
}

fn refusal(callee: &Function, is_recursive: bool) -> Option<Decision> {
    if callee.body.is_empty() {
        Some(Decision::NoBody)
    } else if callee.attributes.contains_key("noinline") {
        Some(Decision::Noinline)
    } else {
        is_recursive.then_some(Decision::Recursive)
    }
}
