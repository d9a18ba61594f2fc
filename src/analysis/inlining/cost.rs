//! The part of LLVM's inline cost model that kernels can reach. It does not fold constant arguments.

use super::callee::{CalleeSize, INSTRUCTION, PointerUses, call_overhead};
use crate::kernel::{Argument, FunctionId, KernelModule};
use crate::target::Analyses;

pub struct CallSite<'a> {
    pub module: &'a KernelModule,
    pub caller: FunctionId,
    pub callee: FunctionId,
    pub arguments: &'a [Argument],
    pub size: CalleeSize,
    pub pointers: &'a [Option<PointerUses>],
}

impl CallSite<'_> {
    /// What the callee does with each local of the caller that it is given.
    pub fn uses_of_locals(&self) -> impl Iterator<Item = PointerUses> {
        let locals = &self.module.functions[self.caller].locals;
        let is_local = |argument: &Argument| locals.iter().any(|local| Argument::from(local.value) == *argument);
        self.pointers.iter().zip(self.arguments).filter_map(move |(uses, argument)| uses.filter(|_| is_local(argument)))
    }
}

/// What inlining adds, less the call that it removes and the accesses to locals that become registers.
/// Models `InlineCostCallAnalyzer` (InlineCost.cpp).
pub fn of_call(call: &CallSite) -> i64 {
    let promoted: u64 =
        call.uses_of_locals().filter(|uses| uses.is_promotable).map(|uses| uses.loads + uses.stores).sum();
    call.size.cost - INSTRUCTION * (promoted as i64 + 1) - call_overhead(call.arguments)
}

/// A callee of one block gets half as much again. Models `InlineCostCallAnalyzer::updateThreshold`.
pub fn threshold(model: &Analyses, bonus: u32, callee: CalleeSize) -> i64 {
    let threshold =
        (i64::from(model.inline_threshold) + i64::from(bonus)).saturating_mul(model.inline_multiplier.into());
    if callee.depth == 0 { threshold.saturating_add(threshold / 2) } else { threshold }
}
