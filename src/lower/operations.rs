//! One function's operations, in order.

use std::sync::Arc;

use smallvec::smallvec;

use super::code::{AccessDetails, LoweredValue, LoweredValues, RegisterWords, Symbol, Symbols};
use super::lowerer::Lowerer;
use super::select::PatternMatch;
use crate::diagnostic::{Diagnostic, Result};
use crate::kernel::{
    Argument, CountedLoop, Element, FunctionId, KernelOperator, KernelValueId, OperationId, OperationKind, PointerBase,
    Space, WordRange, product_depth,
};
use crate::program::{self, AccessFlags};
use crate::target::Traits;

/// What each parameter takes of the block that it is read from.
const PARAMETER_BYTES: u32 = 8;

impl Lowerer<'_> {
    pub fn run(mut self) -> Result<(program::Function, Symbols)> {
        let name = &self.source.name;
        self.expect_verdicts();
        if let Err(error) = self.whole_function() {
            let placed =
                Diagnostic::new(format!("in `{name}`, line {}: {error}", self.code.line)).of_kind(error.kind());
            return Err(error.advice().into_iter().fold(placed, Diagnostic::help));
        }
        self.record_verdicts();
        let shared = self.space_used.get(&Space::Shared).filter(|_| self.code.rules.spaces.shared.narrow);
        let attributes = program::Attributes {
            named: self.source.attributes.clone(),
            is_kernel: self.source.is_kernel(),
            lds_bytes: shared.map_or(0, |&bytes| u32::try_from(bytes).unwrap_or(u32::MAX)),
            // The patterns' fences have the scope 2, which is the first that a module names.
            sync_scopes: vec!["workgroup".to_owned()],
            ..program::Attributes::default()
        };
        let symbols = std::mem::take(&mut self.code.symbols);
        let function = program::Function {
            name: name.clone(),
            attributes,
            memory: Arc::new(self.pointers.facts),
            ..self.code.finish()
        };
        Ok((function, symbols))
    }

    fn whole_function(&mut self) -> Result<()> {
        let source = self.source;
        self.code.line = source[*source.body.first().expect("only a function with a body is lowered")].line;
        for (position, parameter) in (0..).zip(&source.parameters) {
            if self.placement.is_read(parameter.value) {
                self.parameter(parameter.value, position * i64::from(PARAMETER_BYTES))?;
            }
        }
        // The thread's number arrives in a register, which has to be read before anything can reuse it.
        if source
            .walk()
            .any(|(_, action)| matches!(action, OperationKind::Compute { operator: KernelOperator::Thread, .. }))
        {
            self.thread()?;
        }
        self.body(&source.body)?;
        if matches!(source.body.last().map(|&last| &source[last].action), Some(OperationKind::Return(_))) {
            return Ok(());
        }
        self.code.single(if source.is_kernel() { "end_kernel" } else { "end" }, &[], &[], &AccessDetails::default())
    }

    fn parameter(&mut self, value: KernelValueId, offset: i64) -> Result<()> {
        let home = self.home(value.into());
        let flags = AccessFlags::LOAD | AccessFlags::INVARIANT | AccessFlags::DEREFERENCEABLE;
        let base = program::Base::Constant;
        let space = self.code.rules.spaces.parameters;
        let access = program::Access { flags, base, offset, bytes: Some(PARAMETER_BYTES), space, ..Default::default() };
        self.code.single("parameter", &home, &[], &AccessDetails { offset, space, accesses: smallvec![access] })
    }

    fn thread(&mut self) -> Result<LoweredValue> {
        self.code.derive("thread", self.code.rules.homes.integer, &[])
    }

    fn home(&mut self, WordRange { value, first, words }: WordRange) -> RegisterWords {
        let is_deferred = self.placement.is_deferred[value];
        if self.homes[value].is_empty() {
            let words = if is_deferred { 1 } else { self.source.values[value].words() };
            self.homes[value] = self.code.allocate(self.placement.banks[value], words.into());
        }
        self.homes[value].iter().skip(first.into()).take(words.into()).copied().collect()
    }

    pub fn input(&mut self, argument: Argument) -> Result<LoweredValue> {
        match argument {
            Argument::Constant(value) => Ok(LoweredValue::Constant(value)),
            Argument::Global(global) => self.object(PointerBase::Global(global), self.module.globals[global].bytes),
            Argument::Value(part) => match self.local_sizes[part.value] {
                Some(bytes) => self.object(PointerBase::Value(part.value), bytes),
                None => Ok(LoweredValue::Words(self.home(part))),
            },
        }
    }

    fn inputs(&mut self, arguments: &[Argument]) -> Result<LoweredValues> {
        arguments.iter().map(|&argument| self.input(argument)).collect()
    }

    fn body(&mut self, body: &[OperationId]) -> Result<()> {
        body.iter().try_for_each(|&id| self.operation(id))
    }

    fn operation(&mut self, id: OperationId) -> Result<()> {
        let operation = &self.source[id];
        let plain = AccessDetails::default();
        self.code.line = operation.line;
        let result = operation.action.result().map(|part| self.home(part)).unwrap_or_default();
        match &operation.action {
            OperationKind::Compute { operator: KernelOperator::Thread, .. } => {
                self.thread().and_then(|thread| self.code.copy(&result, &thread))
            }
            OperationKind::Compute { operator, arguments, .. } => {
                self.inputs(arguments).and_then(|inputs| self.code.compute(operator.name(), &result, &inputs))
            }
            &OperationKind::Matrix { element, left, right, addend, .. } => {
                let factors = [left, right].map(|factor| LoweredValue::Words(self.home(factor)));
                let addend = addend.map_or(LoweredValue::Constant(0), |addend| LoweredValue::Words(self.home(addend)));
                self.matrix(element, &result, &factors, addend)
            }
            &OperationKind::Gep { base, index, scale, .. } => {
                let index = self.input(index)?;
                let inputs = [self.input(base.into())?, self.scaled(index, scale)?];
                let is_narrow = self.module.space(self.source, base).addressing(self.code.rules).narrow;
                self.code.compute(if is_narrow { "add" } else { "advance" }, &result, &inputs)
            }
            OperationKind::Load { result: part, from } => {
                let described = self.describe(id, from, AccessFlags::LOAD);
                if !self.placement.is_deferred[part.value] {
                    return self.load(&result, &described);
                }
                let read = self.deferred_read(&described);
                self.deferred_reads.insert(part.value, read);
                self.point_at(&result, from, 0)
            }
            OperationKind::Store { value, to } => {
                let to = self.describe(id, to, AccessFlags::STORE);
                let input = self.input(*value)?;
                match value.part().and_then(|part| self.deferred_reads.get(&part.value)) {
                    Some(&read) => self.start_copy(&to, 0, input, read),
                    None => self.store(&to, &input),
                }
            }
            OperationKind::Memcpy { to, from } => {
                let to = self.describe(id, to, AccessFlags::STORE);
                let from = self.describe(id, from, AccessFlags::LOAD);
                self.memcpy(&to, &from)
            }
            OperationKind::Call { callee, arguments, .. } => self.call(&result, *callee, arguments),
            OperationKind::Use(arguments) => {
                let inputs = self.inputs(arguments)?;
                self.code.generic("KILL", self.code.implicit_uses(&inputs))
            }
            OperationKind::Return(value) => {
                self.input(*value).and_then(|value| self.code.single("return", &[], &[value], &plain))
            }
            OperationKind::Barrier => {
                self.await_copies(true).and_then(|()| self.code.single("barrier", &[], &[], &plain))
            }
            OperationKind::Directive(directive) => {
                let (name, operands) = directive.spelling();
                self.code.generic(name, operands)
            }
            OperationKind::Loop(inner) => self.repeat(inner, &result, operation.line),
        }
    }

    fn matrix(
        &mut self,
        element: Element,
        sums: &RegisterWords,
        factors: &[LoweredValue; 2],
        mut addend: LoweredValue,
    ) -> Result<()> {
        let operation = format!("matrix_{}", element.name());
        let words = factors[0].words().len();
        let depths = self.code.rules.forms(&operation).iter().map(|form| form.input_words(0));
        let depth = product_depth(depths, words).ok_or_else(|| self.code.missing(&operation))?;
        for first in (0..words).step_by(depth) {
            let [left, right] = factors.each_ref().map(|factor| factor.slice(first..first + depth));
            let mut done = 0;
            while done < sums.len() {
                done += self.code.cheapest(&operation, &AccessDetails::default(), |form| {
                    let covered = Some(form.result_words()).filter(|_| form.input_words(0) == depth)?;
                    let inputs = smallvec![left.clone(), right.clone(), addend.slice(done..done + covered)];
                    Some(PatternMatch { result: sums.get(done..done + covered)?.into(), inputs, covered })
                })?;
            }
            addend = LoweredValue::Words(sums.clone());
        }
        Ok(())
    }

    /// The arguments are read where they are; only the result comes back in a fixed register.
    fn call(&mut self, result: &RegisterWords, callee: FunctionId, arguments: &[Argument]) -> Result<()> {
        self.await_copies(true)?;
        let inputs = self.inputs(arguments)?;
        let uses = self.code.implicit_uses(&inputs);
        let first = self.code.function.instructions.len();
        self.code.symbol = Some(Symbol::Function(callee));
        self.code.single("call", &[], &[], &AccessDetails::default())?;
        if let Some(call) = self.code.added_since(first).find(|added| added.is(Traits::CALL)) {
            call.operands.extend(uses);
        }
        if result.is_empty() { Ok(()) } else { self.code.single("result", result, &[], &AccessDetails::default()) }
    }

    fn repeat(&mut self, inner: &CountedLoop, counter: &RegisterWords, line: u32) -> Result<()> {
        let trips = self.evaluate(&inner.trips)?;
        let is_reassigned = |(_, action): (_, &OperationKind)| {
            action.result().is_some_and(|r| inner.trips.symbols().any(|s| s == r.value))
        };
        let trips = match trips.bank() {
            // The count is that on entry, whatever the body does to its variables.
            Some(bank) if self.source.walk_from(&inner.body).any(is_reassigned) => {
                let kept = self.code.allocate(bank, 1);
                self.code.copy(&kept, &trips).map(|()| LoweredValue::Words(kept))?
            }
            _ => trips,
        };
        self.code.copy(counter, &LoweredValue::Constant(0))?;
        let before = self.code.cursor;
        let header = self.code.next_block();
        self.code.loops.push((before, header));
        // The top of the body also follows its end, so all that the body does may have happened already.
        counter.iter().for_each(|word| self.code.mark_changed(word.register));
        for (_, action) in self.source.walk_from(&inner.body) {
            let assigned = action.result().map(|part| self.homes[part.value].clone()).unwrap_or_default();
            assigned.iter().for_each(|word| self.code.mark_changed(word.register));
            self.copies_pending |= match action {
                OperationKind::Memcpy { to, from } => self.copies_directly(to, from),
                OperationKind::Store { value, .. } => {
                    value.part().is_some_and(|part| self.placement.is_deferred[part.value])
                }
                _ => false,
            };
        }
        self.body(&inner.body)?;
        self.code.line = line;
        let count = LoweredValue::Words(counter.clone());
        self.code.compute("add", counter, &[count.clone(), LoweredValue::Constant(1)])?;
        self.code.single("branch", &[], &[count, trips], &AccessDetails::default())?;
        self.code.function.blocks[self.code.cursor].successors.push(header);
        self.code.loops.pop();
        self.code.next_block();
        Ok(())
    }
}
