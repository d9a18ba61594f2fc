//! How many times a loop's exit test is made until it succeeds.

use super::linear::{Definitions, LinearExpression, defined_incoming};
use super::trip_count::TripCount;
use crate::ir::instruction::IrInstruction;
use crate::ir::operand::IrOperand;

/// How many negations, phis and the like may stand between a branch and its comparison.
const MAX_DEPTH: u32 = 6;

/// The loop whose exit is asked about.
pub struct ExitTest<'d, 'a> {
    pub definitions: &'d Definitions<'a>,
    pub header: &'a [IrInstruction<'a>],
    /// The latch's label.
    pub latch: &'a str,
}

/// A value that is `start` in the first iteration, and grows by `step` in each. Models `SCEVAddRecExpr`
/// (ScalarEvolutionExpressions.h).
struct AddRecurrence<'a> {
    start: LinearExpression<'a>,
    step: i64,
}

impl<'a> ExitTest<'_, 'a> {
    /// For a loop that ends once `condition` is `exits_if`. Models `ScalarEvolution::computeExitLimitFromCond`
    /// (ScalarEvolution.cpp).
    pub fn trip_count(&self, condition: IrOperand<'a>, exits_if: bool) -> Option<TripCount> {
        self.of_condition(condition, exits_if, MAX_DEPTH)
    }

    fn of_condition(&self, condition: IrOperand<'a>, exits_if: bool, depth: u32) -> Option<TripCount> {
        let definition = self.definitions.of(condition)?;
        let depth = depth.checked_sub(1)?;
        let operands: Vec<IrOperand> = definition.operands().collect();
        let at_most = |part: IrOperand<'a>| Some(self.of_condition(part, exits_if, depth)?.count());
        match (definition.opcode, &operands[..]) {
            ("icmp", &[left, right]) => self.of_comparison(definition.predicate()?, [left, right], exits_if),
            ("xor", &[inner, other]) if other.value == "true" => self.of_condition(inner, !exits_if, depth),
            // Either part is enough to end the loop.
            ("or", &[one, other]) if exits_if => {
                [one, other].into_iter().filter_map(at_most).min().map(TripCount::AtMost)
            }
            ("and", &[one, other]) if !exits_if => {
                [one, other].into_iter().filter_map(at_most).min().map(TripCount::AtMost)
            }
            ("phi", _) if self.flips_after_one_trip(definition, exits_if) => Some(TripCount::Exact(2)),
            // The structurizer joins all exits in the latch, where an early one comes in as a constant.
            ("phi", _) => {
                let mut values = defined_incoming(definition);
                values.retain(|value| value.integer() != Some(exits_if.into()));
                let [only] = values[..] else { return None };
                at_most(only).map(TripCount::AtMost)
            }
            // A divergent loop ends when every lane has met the condition inside these two.
            ("call", _) => {
                let callee = definition.callee()?;
                if !callee.starts_with("llvm.amdgcn.loop") && !callee.starts_with("llvm.amdgcn.if.break") {
                    return None;
                }
                self.of_condition(definition.arguments().next()?, exits_if, depth)
            }
            _ => None,
        }
    }

    /// The optimiser turns the counter of a loop with two trips into a flag.
    fn flips_after_one_trip(&self, phi: &IrInstruction<'a>, exits_if: bool) -> bool {
        let is_as_expected =
            |(value, from): (IrOperand, &str)| value.integer() == Some((exits_if == (from == self.latch)).into());
        self.header.iter().any(|found| found.result == phi.result) && phi.incoming().all(is_as_expected)
    }

    fn of_comparison(&self, predicate: &str, [left, right]: [IrOperand<'a>; 2], exits_if: bool) -> Option<TripCount> {
        let relation = predicate.trim_start_matches(['s', 'u']);
        // Each case comes to this: the loop goes on while `sign * (right - left) + slack` is positive.
        let (sign, slack) = match (relation, exits_if) {
            ("lt", false) | ("ge", true) => (1, 0),
            ("le", false) | ("gt", true) => (1, 1),
            ("gt", false) | ("le", true) => (-1, 0),
            ("ge", false) | ("lt", true) => (-1, 1),
            // A counter that is to meet its limit comes from the side that its step says.
            ("ne", false) | ("eq", true) => (-self.difference(right, left, 1)?.step.signum(), 0),
            _ => return None,
        };
        let AddRecurrence { start, step } = self.difference(right, left, sign)?;
        let distance = self.definitions.upper_bound(&start)?.checked_add(slack)?;
        // A counter that starts beyond the limit that it must meet has wrapped, which is not followed.
        if step >= 0 || distance < 0 && matches!(relation, "eq" | "ne") {
            return None;
        }
        let count = distance.max(0).unsigned_abs().div_ceil(step.unsigned_abs()) + 1;
        Some(if start.as_constant().is_some() { TripCount::Exact(count) } else { TripCount::AtMost(count) })
    }

    /// `sign * (minuend - subtrahend)`, with each induction variable of the loop resolved.
    fn difference(&self, minuend: IrOperand<'a>, subtrahend: IrOperand<'a>, sign: i64) -> Option<AddRecurrence<'a>> {
        let mut start =
            self.definitions.expand(LinearExpression::default(), &[(minuend, sign), (subtrahend, -sign)])?;
        let mut step = 0_i64;
        for phi in self.header.iter().take_while(|instruction| instruction.opcode == "phi") {
            let name = phi.result?;
            let Some(scale) = start.remove(name) else { continue };
            let (next, initial): (Vec<_>, Vec<_>) = phi.incoming().partition(|&(_, from)| from == self.latch);
            let (&[(next, _)], &[(initial, _)]) = (&next[..], &initial[..]) else { return None };
            let mut increment = self.definitions.expand(LinearExpression::default(), &[(next, 1)])?;
            if increment.remove(name) != Some(1) {
                return None;
            }
            step = step.checked_add(increment.as_constant()?.checked_mul(scale)?)?;
            start = self.definitions.expand(start, &[(initial, scale)])?;
        }
        Some(AddRecurrence { start, step })
    }
}
