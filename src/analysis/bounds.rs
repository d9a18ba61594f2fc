//! Proves limits on polynomials from the limits on their symbols.

use std::borrow::Cow;

use cranelift_entity::EntityRef;

use super::symbol::{OpaqueSymbols, SymbolId};
use crate::kernel::{Expression, Factors};

/// The most substitutions in one proof, which can otherwise double with each symbol.
const FUEL: u32 = 64;

/// Also knows a twin of each symbol: the same assignment in some other iteration.
#[derive(Clone, Copy)]
pub struct SymbolBounds<'a> {
    table: &'a OpaqueSymbols,
}

impl<'a> SymbolBounds<'a> {
    pub fn new(table: &'a OpaqueSymbols) -> Self {
        Self { table }
    }

    /// A symbol that no loop changes is its own twin.
    pub fn twin(self, symbol: SymbolId) -> SymbolId {
        match self.table[symbol].varies_in {
            Some(_) => SymbolId::new(symbol.index() + self.table.len()),
            None => symbol,
        }
    }

    /// The same polynomial in any other iteration of every loop.
    pub fn in_other_iteration(self, expression: &Expression) -> Expression {
        expression.renamed(|symbol| self.twin(symbol))
    }

    pub fn is_at_least(self, expression: &Expression, limit: i64) -> bool {
        self.lowest(expression).is_some_and(|lowest| lowest >= limit)
    }

    pub fn is_at_most(self, expression: &Expression, limit: i64) -> bool {
        self.highest(expression).is_some_and(|highest| highest <= limit)
    }

    /// No value of the polynomial is below this.
    pub fn lowest(self, expression: &Expression) -> Option<i64> {
        self.minimise(expression, &mut { FUEL })
    }

    pub fn highest(self, expression: &Expression) -> Option<i64> {
        self.lowest(&negated(expression)?)?.checked_neg()
    }

    /// Removes the latest symbol, whose limits name only earlier ones: a linear function is least at an end.
    fn minimise(self, expression: &Expression, fuel: &mut u32) -> Option<i64> {
        if let Some(lowest) = self.minimise_linear(expression) {
            return lowest;
        }
        *fuel = fuel.checked_sub(1)?;
        let symbol = expression.symbols().max()?;
        let (slope, rest) = divide(expression, &Expression::from(symbol))?;
        let at = |is_high: bool, fuel: &mut u32| {
            self.minimise(&slope.checked_mul(&*self.end(symbol, is_high)?)?.checked_add(&rest)?, fuel)
        };
        // With a power of the symbol the slope still holds it, and each step takes one factor away.
        if self.minimise(&slope, fuel).is_some_and(|lowest| lowest >= 0) {
            at(false, fuel)
        } else if self.minimise(&negated(&slope)?, fuel).is_some_and(|lowest| lowest >= 0) {
            at(true, fuel)
        } else {
            Some(at(false, fuel)?.min(at(true, fuel)?))
        }
    }

    /// The common case, without substitution; `None` unless it is linear in symbols with constant limits.
    fn minimise_linear(self, expression: &Expression) -> Option<Option<i64>> {
        let mut lowest = Some(0_i64);
        for (factors, coefficient) in expression.terms() {
            let factor = match factors.as_slice() {
                [] => Some(1),
                &[symbol] => match self.end(symbol, coefficient < 0) {
                    Some(end) => Some(end.as_constant()?),
                    None => None,
                },
                _ => return None,
            };
            lowest = lowest.zip(factor).and_then(|(sum, factor)| sum.checked_add(factor.checked_mul(coefficient)?));
        }
        Some(lowest)
    }

    fn end(self, symbol: SymbolId, is_high: bool) -> Option<Cow<'a, Expression>> {
        let original = SymbolId::new(symbol.index() % self.table.len());
        let entry = &self.table[original];
        let end = if is_high { &entry.high } else { &entry.low }.as_ref()?;
        let is_same = original == symbol || end.as_constant().is_some();
        Some(if is_same { Cow::Borrowed(end) } else { Cow::Owned(self.in_other_iteration(end)) })
    }
}

pub fn negated(expression: &Expression) -> Option<Expression> {
    Expression::default().checked_sub(expression)
}

/// The quotient and remainder by a divisor of one term. A term with symbols divides whole or not at all.
pub fn divide(dividend: &Expression, divisor: &Expression) -> Option<(Expression, Expression)> {
    let mut terms = divisor.terms();
    let (by_factors, by) = terms.next().filter(|_| terms.next().is_none())?;
    let mut quotient = Vec::new();
    let mut remainder = Vec::new();
    for (factors, coefficient) in dividend.terms() {
        let left = coefficient.checked_rem_euclid(by)?;
        match without(factors, by_factors).filter(|_| left == 0 || factors.is_empty()) {
            Some(rest) => {
                quotient.push((rest, coefficient.checked_div_euclid(by)?));
                remainder.push((Factors::new(), left));
            }
            None => remainder.push((factors.clone(), coefficient)),
        }
    }
    Some((Expression::sum(quotient)?, Expression::sum(remainder)?))
}

pub fn divide_exactly(dividend: &Expression, divisor: &Expression) -> Option<Expression> {
    divide(dividend, divisor).filter(|(_, remainder)| remainder.as_constant() == Some(0)).map(|(quotient, _)| quotient)
}

fn without(factors: &Factors, removed: &Factors) -> Option<Factors> {
    let mut rest = factors.clone();
    for symbol in removed {
        rest.remove(rest.iter().position(|other| other == symbol)?);
    }
    Some(rest)
}
