//! The arithmetic of addresses: polynomials, and pointers moved by them.

use cranelift_entity::EntityRef;
use smallvec::smallvec;

use super::code::{LoweredValue, LoweredValues, Symbol};
use super::lowerer::Lowerer;
use crate::diagnostic::Result;
use crate::kernel::{Expression, PointerBase};
use crate::target::BankId;

const OBJECT_ALIGNMENT: u64 = 16;

/// The operands that reach some bytes: a pointer and perhaps an index, and the instruction's own offset.
pub struct AddressOperands {
    pub inputs: LoweredValues,
    pub offset: i64,
}

impl Lowerer<'_> {
    /// The start of a global or a local. Each function lays out the ones that it uses.
    pub fn object(&mut self, base: PointerBase, bytes: u32) -> Result<LoweredValue> {
        let space = self.module.space(self.source, base);
        let used = self.space_used.entry(space).or_default();
        let start = *self.layout.entry(base).or_insert_with(|| {
            let start = used.next_multiple_of(OBJECT_ALIGNMENT);
            *used = start + u64::from(bytes);
            start
        });
        if space.addressing(self.code.rules).narrow {
            return Ok(LoweredValue::Constant(start as i64));
        }
        let (operation, number) = match base {
            PointerBase::Global(global) => ("symbol", global.index()),
            PointerBase::Value(local) => ("symbol_private", local.index()),
        };
        self.code.symbol = Some(Symbol::Object(base));
        self.code.derive(operation, self.code.rules.homes.uniform_pointer, &[LoweredValue::Constant(number as i64)])
    }

    fn is_uniform(&self, input: &LoweredValue) -> bool {
        let homes = self.code.rules.homes;
        input.bank().is_none_or(|bank| bank == homes.uniform || bank == homes.uniform_pointer)
    }

    fn integer_bank(&self, inputs: &[LoweredValue]) -> BankId {
        let homes = self.code.rules.homes;
        if inputs.iter().all(|input| self.is_uniform(input)) { homes.uniform } else { homes.integer }
    }

    fn integer(&mut self, operation: &'static str, inputs: [LoweredValue; 2]) -> Result<LoweredValue> {
        self.code.derive(operation, self.integer_bank(&inputs), &inputs)
    }

    pub fn scaled(&mut self, input: LoweredValue, factor: i64) -> Result<LoweredValue> {
        match (input, factor) {
            (LoweredValue::Constant(value), _) => Ok(LoweredValue::Constant(value.wrapping_mul(factor))),
            (input, 1) => Ok(input),
            (input, 2..) if factor.count_ones() == 1 => {
                self.integer("shl", [input, LoweredValue::Constant(factor.ilog2().into())])
            }
            (input, _) => self.integer("mul", [input, LoweredValue::Constant(factor)]),
        }
    }

    /// Those that change least come first, so that more of the work leaves the loops.
    fn sort(&self, inputs: &mut [LoweredValue]) {
        inputs.sort_by_key(|input| (self.code.depth(input), !self.is_uniform(input)));
    }

    /// Every term but the constant one.
    fn terms(&mut self, expression: &Expression) -> Result<Vec<LoweredValue>> {
        let mut terms = Vec::new();
        for (symbols, coefficient) in expression.terms() {
            let mut factors = symbols.iter().map(|&symbol| self.input(symbol.into())).collect::<Result<Vec<_>>>()?;
            self.sort(&mut factors);
            let mut factors = factors.into_iter();
            let Some(first) = factors.next() else { continue };
            let first = self.scaled(first, coefficient)?;
            terms.push(factors.try_fold(first, |product, factor| self.integer("mul", [product, factor]))?);
        }
        Ok(terms)
    }

    fn sum(&mut self, mut terms: Vec<LoweredValue>) -> Result<LoweredValue> {
        terms.retain(|term| *term != LoweredValue::Constant(0));
        self.sort(&mut terms);
        let mut terms = terms.into_iter();
        let first = terms.next().unwrap_or(LoweredValue::Constant(0));
        terms.try_fold(first, |sum, term| self.integer("add", [sum, term]))
    }

    pub fn evaluate(&mut self, expression: &Expression) -> Result<LoweredValue> {
        let mut terms = self.terms(expression)?;
        terms.push(LoweredValue::Constant(expression.constant_term()));
        self.sum(terms)
    }

    fn advance(&mut self, pointer: LoweredValue, terms: Vec<LoweredValue>) -> Result<LoweredValue> {
        if terms.is_empty() {
            return Ok(pointer);
        }
        let inputs = [pointer, self.sum(terms)?];
        let homes = self.code.rules.homes;
        let bank =
            if inputs.iter().all(|input| self.is_uniform(input)) { homes.uniform_pointer } else { homes.pointer };
        self.code.derive("advance", bank, &inputs)
    }

    /// The address `further` bytes past `base[offset]`, with an index only if `may_index`.
    pub fn address(
        &mut self,
        base: PointerBase,
        offset: &Expression,
        further: u32,
        may_index: bool,
    ) -> Result<AddressOperands> {
        let rules = self.code.rules;
        let start = self.input(base.into())?;
        let mode = self.module.space(self.source, base).addressing(rules);
        let mut terms = self.terms(offset)?;
        let mut constant = offset.constant_term().wrapping_add(further.into());
        if let LoweredValue::Constant(start) = start {
            constant = constant.wrapping_add(start);
        }
        // The instruction holds as much of the constant as fits, so that neighbours share the rest, their page.
        let offset = constant.rem_euclid(mode.offsets.get().into());
        let page = LoweredValue::Constant(constant.wrapping_sub(offset));
        if mode.narrow {
            terms.extend(start.bank().map(|_| start).into_iter().chain([page]));
            return Ok(AddressOperands { inputs: smallvec![self.sum(terms)?], offset });
        }
        let may_index = may_index && self.is_uniform(&start);
        let (index, rest): (Vec<_>, _) =
            terms.into_iter().partition(|term| may_index && term.bank() == Some(rules.homes.integer));
        let mut pointer = self.advance(start, rest)?;
        if let Some(bank) = pointer.bank().filter(|_| page != LoweredValue::Constant(0)) {
            pointer = self.code.derive_here("advance", bank, &[pointer, page])?;
        }
        let mut inputs: LoweredValues = smallvec![pointer];
        if !index.is_empty() {
            inputs.push(self.sum(index)?);
        }
        Ok(AddressOperands { inputs, offset })
    }
}
