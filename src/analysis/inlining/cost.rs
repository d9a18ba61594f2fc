//! The part of LLVM's inline cost model that kernels can reach. It does not fold constant arguments.

use super::CallSite;
use crate::kernel::{Access, Action, Argument, Expression, Function};
use crate::target::Analyses;

const INSTRUCTION: i64 = 5;
const CALL_PENALTY: i64 = 25;

/// A function as LLVM IR.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub instructions: u64,
    pub cost: i64,
    /// How deep its loops nest.
    pub depth: usize,
}

impl Size {
    pub fn of(function: &Function) -> Self {
        // Allocas and the return are free.
        let mut size = Self { instructions: function.locals.len() as u64 + 1, ..Self::default() };
        let enclosing = function.enclosing_loops();
        for (id, action) in function.walk() {
            let (free, paid) = match action {
                Action::Return(_) => (0, 0),
                Action::Gep { index: Argument::Constant(_), .. } | Action::Use(_) | Action::Directive(_) => (1, 0),
                // A branch in and a phi; an increment, a comparison and a branch back.
                Action::Loop(inner) => (2, 3 + arithmetic(&inner.trips)),
                _ => (0, 1),
            };
            let addresses = action.loaded().into_iter().chain(action.stored()).map(address);
            let (free, paid) = addresses.fold((free, paid), |sum, more| (sum.0 + more.0, sum.1 + more.1));
            size.instructions += u64::from(free + paid);
            size.cost += INSTRUCTION * i64::from(paid);
            match action {
                Action::Call { arguments, .. } => size.cost += call_overhead(arguments),
                Action::Loop(_) => {
                    size.depth = size.depth.max(std::iter::successors(Some(id), |&inner| enclosing[inner]).count());
                }
                _ => {}
            }
        }
        size
    }
}

/// The free and the paid instructions that form an address.
fn address(access: &Access) -> (u32, u32) {
    match access.offset.as_constant() {
        Some(offset) => ((offset != 0).into(), 0),
        None => (0, 1 + arithmetic(&access.offset)),
    }
}

/// The multiplications and additions that evaluate a polynomial term by term.
fn arithmetic(expression: &Expression) -> u32 {
    let operands = expression
        .terms()
        .map(|(factors, coefficient)| factors.len() as u32 + u32::from(coefficient != 1 || factors.is_empty()));
    operands.sum::<u32>().saturating_sub(1)
}

fn call_overhead(arguments: &[Argument]) -> i64 {
    INSTRUCTION * arguments.len() as i64 + CALL_PENALTY
}

/// What inlining adds, less the call that it removes and the accesses to locals that become registers.
pub fn of_call(call: &CallSite) -> i64 {
    let promoted: u64 =
        call.uses_of_locals().filter(|uses| uses.is_promotable).map(|uses| uses.loads + uses.stores).sum();
    call.size.cost - INSTRUCTION * (promoted as i64 + 1) - call_overhead(call.arguments)
}

/// A callee of one block gets half as much again.
pub fn threshold(model: &Analyses, bonus: u32, callee: Size) -> i64 {
    let threshold =
        (i64::from(model.inline_threshold) + i64::from(bonus)).saturating_mul(model.inline_multiplier.into());
    if callee.depth == 0 { threshold.saturating_add(threshold / 2) } else { threshold }
}
