//! The arithmetic of addresses: polynomials, and pointers moved by them.

use cranelift_entity::EntityRef;
use smallvec::smallvec;

use super::code::Input;
use super::operations::Lowerer;
use super::select::Inputs;
use crate::diagnostic::Result;
use crate::kernel::{Base, Expression};
use crate::target::BankId;

const OBJECT_ALIGNMENT: u64 = 16;

/// The operands that reach some bytes: a pointer and perhaps an index, and the instruction's own offset.
pub struct Address {
    pub inputs: Inputs,
    pub offset: i64,
}

impl Lowerer<'_> {
    /// The start of a global or a local. Each function lays out the ones that it uses.
    pub fn object(&mut self, base: Base, bytes: u32) -> Result<Input> {
        let space = self.module.space(self.source, base);
        let used = self.space_used.entry(space).or_default();
        let start = *self.layout.entry(base).or_insert_with(|| {
            let start = used.next_multiple_of(OBJECT_ALIGNMENT);
            *used = start + u64::from(bytes);
            start
        });
        if space.addressing(self.code.rules).narrow {
            return Ok(Input::Constant(start as i64));
        }
        let (operation, number) = match base {
            Base::Global(global) => ("symbol", global.index()),
            Base::Value(local) => ("symbol_private", local.index()),
        };
        self.code.derive(operation, self.code.rules.homes.uniform_pointer, &[Input::Constant(number as i64)])
    }

    fn is_uniform(&self, input: &Input) -> bool {
        let homes = self.code.rules.homes;
        input.bank().is_none_or(|bank| bank == homes.uniform || bank == homes.uniform_pointer)
    }

    fn integer_bank(&self, inputs: &[Input]) -> BankId {
        let homes = self.code.rules.homes;
        if inputs.iter().all(|input| self.is_uniform(input)) { homes.uniform } else { homes.integer }
    }

    fn integer(&mut self, operation: &'static str, inputs: [Input; 2]) -> Result<Input> {
        self.code.derive(operation, self.integer_bank(&inputs), &inputs)
    }

    pub fn scaled(&mut self, input: Input, factor: i64) -> Result<Input> {
        match (input, factor) {
            (Input::Constant(value), _) => Ok(Input::Constant(value.wrapping_mul(factor))),
            (input, 1) => Ok(input),
            (input, 2..) if factor.count_ones() == 1 => {
                self.integer("shl", [input, Input::Constant(factor.ilog2().into())])
            }
            (input, _) => self.integer("mul", [input, Input::Constant(factor)]),
        }
    }

    /// Those that change least come first, so that more of the work leaves the loops.
    fn sort(&self, inputs: &mut [Input]) {
        inputs.sort_by_key(|input| (self.code.depth(input), !self.is_uniform(input)));
    }

    /// Every term but the constant one.
    fn terms(&mut self, expression: &Expression) -> Result<Vec<Input>> {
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

    fn sum(&mut self, mut terms: Vec<Input>) -> Result<Input> {
        terms.retain(|term| *term != Input::Constant(0));
        self.sort(&mut terms);
        let mut terms = terms.into_iter();
        let first = terms.next().unwrap_or(Input::Constant(0));
        terms.try_fold(first, |sum, term| self.integer("add", [sum, term]))
    }

    pub fn evaluate(&mut self, expression: &Expression) -> Result<Input> {
        let mut terms = self.terms(expression)?;
        terms.push(Input::Constant(expression.constant_term()));
        self.sum(terms)
    }

    fn advance(&mut self, pointer: Input, terms: Vec<Input>) -> Result<Input> {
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
    pub fn address(&mut self, base: Base, offset: &Expression, further: u32, may_index: bool) -> Result<Address> {
        let (rules, start) = (self.code.rules, self.input(base.into())?);
        let mode = self.module.space(self.source, base).addressing(rules);
        let mut terms = self.terms(offset)?;
        let mut constant = offset.constant_term().wrapping_add(further.into());
        if let Input::Constant(start) = start {
            constant = constant.wrapping_add(start);
        }
        let offset = constant.rem_euclid(mode.offsets.get().into());
        let page = Input::Constant(constant.wrapping_sub(offset));
        if mode.narrow {
            terms.extend(start.bank().map(|_| start).into_iter().chain([page]));
            return Ok(Address { inputs: smallvec![self.sum(terms)?], offset });
        }
        let may_index = may_index && self.is_uniform(&start);
        let (index, rest): (Vec<_>, _) =
            terms.into_iter().partition(|term| may_index && term.bank() == Some(rules.homes.integer));
        let mut pointer = self.advance(start, rest)?;
        if let Some(bank) = pointer.bank().filter(|_| page != Input::Constant(0)) {
            pointer = self.code.derive_here("advance", bank, &[pointer, page])?;
        }
        let mut inputs: Inputs = smallvec![pointer];
        if !index.is_empty() {
            inputs.push(self.sum(index)?);
        }
        Ok(Address { inputs, offset })
    }
}
