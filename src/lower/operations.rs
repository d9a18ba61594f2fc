//! One function's operations, in order.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::code::{Code, Details, Input, Words};
use super::memory::Pointers;
use super::placement::Placement;
use super::select::{Attempt, Inputs};
use crate::diagnostic::{Diagnostic, Result};
use crate::kernel::{
    Action, Argument, Base, Element, Function, Loop, Module, OperationId, Operator, Part, Space, ValueId, product_depth,
};
use crate::program::{self, AccessFlags};
use crate::target::Traits;

/// What each parameter takes of the block that it is read from.
const PARAMETER_BYTES: u32 = 8;

pub struct Lowerer<'a> {
    pub module: &'a Module,
    pub source: &'a Function,
    pub code: Code<'a>,
    pub placement: Placement,
    /// Empty until a value is first met.
    pub homes: SecondaryMap<ValueId, Words>,
    pub pointers: Pointers,
    /// Where each global and local starts, and how much of each space they take.
    pub layout: FxHashMap<Base, u64>,
    pub space_used: FxHashMap<Space, u64>,
    /// Whether a copy to shared memory may be in flight.
    pub copies_pending: bool,
    deferred_reads: FxHashMap<ValueId, program::Access>,
    local_sizes: SecondaryMap<ValueId, Option<u32>>,
}

impl<'a> Lowerer<'a> {
    pub fn new(module: &'a Module, source: &'a Function, code: Code<'a>) -> Self {
        let placement = Placement::new(module, source, code.rules);
        let local_sizes = source.locals.iter().map(|local| (local.value, Some(local.bytes))).collect();
        let (homes, pointers, layout, space_used, deferred_reads) = Default::default();
        let copies_pending = false;
        Self {
            module,
            source,
            code,
            placement,
            homes,
            pointers,
            layout,
            space_used,
            copies_pending,
            deferred_reads,
            local_sizes,
        }
    }

    pub fn run(mut self) -> Result<program::Function> {
        let name = &self.source.name;
        self.expect_verdicts();
        if let Err(error) = self.whole_function() {
            let placed = Diagnostic::new(format!("in `{name}`, line {}: {error}", self.code.line));
            return Err(error.advice().into_iter().fold(placed, Diagnostic::help));
        }
        self.record_verdicts();
        let shared = self.space_used.get(&Space::Shared).filter(|_| self.code.rules.spaces.shared.narrow);
        let attributes = program::Attributes {
            named: self.source.attributes.clone(),
            is_kernel: self.source.is_kernel(),
            lds_bytes: shared.map_or(0, |&bytes| u32::try_from(bytes).unwrap_or(u32::MAX)),
            ..program::Attributes::default()
        };
        Ok(program::Function {
            name: name.clone(),
            attributes,
            memory: Arc::new(self.pointers.facts),
            ..self.code.finish()
        })
    }

    fn whole_function(&mut self) -> Result<()> {
        let source = self.source;
        self.code.line = source.body.first().map_or(1, |&first| source[first].line);
        for (position, parameter) in (0..).zip(&source.parameters) {
            if self.placement.is_read(parameter.value) {
                self.parameter(parameter.value, position * i64::from(PARAMETER_BYTES))?;
            }
        }
        // The thread's number arrives in a register, which has to be read before anything can reuse it.
        if source.walk().any(|(_, action)| matches!(action, Action::Compute { operator: Operator::Thread, .. })) {
            self.thread()?;
        }
        self.body(&source.body)?;
        if matches!(source.body.last().map(|&last| &source[last].action), Some(Action::Return(_))) {
            return Ok(());
        }
        self.code.single(if source.is_kernel() { "end_kernel" } else { "end" }, &[], &[], &Details::default())
    }

    fn parameter(&mut self, value: ValueId, offset: i64) -> Result<()> {
        let (home, flags) =
            (self.home(value.into()), AccessFlags::LOAD | AccessFlags::INVARIANT | AccessFlags::DEREFERENCEABLE);
        let (base, space) = (program::Base::Constant, self.code.rules.spaces.parameters);
        let access = program::Access { flags, base, offset, bytes: Some(PARAMETER_BYTES), space, ..Default::default() };
        self.code.single("parameter", &home, &[], &Details { offset, space, accesses: smallvec![access] })
    }

    fn thread(&mut self) -> Result<Input> {
        self.code.derive("thread", self.code.rules.homes.integer, &[])
    }

    fn home(&mut self, Part { value, first, words }: Part) -> Words {
        let is_deferred = self.placement.is_deferred[value];
        if self.homes[value].is_empty() {
            let words = if is_deferred { 1 } else { self.source.values[value].words() };
            self.homes[value] = self.code.allocate(self.placement.banks[value], words.into());
        }
        self.homes[value].iter().skip(first.into()).take(words.into()).copied().collect()
    }

    pub fn input(&mut self, argument: Argument) -> Result<Input> {
        match argument {
            Argument::Constant(value) => Ok(Input::Constant(value)),
            Argument::Global(global) => self.object(Base::Global(global), self.module.globals[global].bytes),
            Argument::Value(part) => match self.local_sizes[part.value] {
                Some(bytes) => self.object(Base::Value(part.value), bytes),
                None => Ok(Input::Words(self.home(part))),
            },
        }
    }

    fn inputs(&mut self, arguments: &[Argument]) -> Result<Inputs> {
        arguments.iter().map(|&argument| self.input(argument)).collect()
    }

    fn body(&mut self, body: &[OperationId]) -> Result<()> {
        body.iter().try_for_each(|&id| self.operation(id))
    }

    fn operation(&mut self, id: OperationId) -> Result<()> {
        let (operation, plain) = (&self.source[id], Details::default());
        self.code.line = operation.line;
        let result = operation.action.result().map(|part| self.home(part)).unwrap_or_default();
        match &operation.action {
            Action::Compute { operator: Operator::Thread, .. } => {
                self.thread().and_then(|thread| self.code.copy(&result, &thread))
            }
            Action::Compute { operator, arguments, .. } => {
                self.inputs(arguments).and_then(|inputs| self.code.compute(operator.name(), &result, &inputs))
            }
            &Action::Matrix { element, left, right, addend, .. } => {
                let factors = [left, right].map(|factor| Input::Words(self.home(factor)));
                let addend = addend.map_or(Input::Constant(0), |addend| Input::Words(self.home(addend)));
                self.matrix(element, &result, &factors, addend)
            }
            &Action::Gep { base, index, scale, .. } => {
                let index = self.input(index)?;
                let inputs = [self.input(base.into())?, self.scaled(index, scale)?];
                let is_narrow = self.module.space(self.source, base).addressing(self.code.rules).narrow;
                self.code.compute(if is_narrow { "add" } else { "advance" }, &result, &inputs)
            }
            Action::Load { result: part, from } => {
                let described = self.describe(id, from, AccessFlags::LOAD);
                if !self.placement.is_deferred[part.value] {
                    return self.load(&result, &described);
                }
                let read = self.deferred_read(&described);
                self.deferred_reads.insert(part.value, read);
                self.point_at(&result, from, 0)
            }
            Action::Store { value, to } => {
                let (to, input) = (self.describe(id, to, AccessFlags::STORE), self.input(*value)?);
                match value.part().and_then(|part| self.deferred_reads.get(&part.value)) {
                    Some(&read) => self.start_copy(&to, 0, input, read),
                    None => self.store(&to, &input),
                }
            }
            Action::Memcpy { to, from } => {
                let (to, from) =
                    (self.describe(id, to, AccessFlags::STORE), self.describe(id, from, AccessFlags::LOAD));
                self.memcpy(&to, &from)
            }
            Action::Call { arguments, .. } => self.call(&result, arguments),
            Action::Use(arguments) => {
                let inputs = self.inputs(arguments)?;
                self.code.generic("KILL", self.code.implicit_uses(&inputs))
            }
            Action::Return(value) => {
                self.input(*value).and_then(|value| self.code.single("return", &[], &[value], &plain))
            }
            Action::Barrier => self.await_copies(true).and_then(|()| self.code.single("barrier", &[], &[], &plain)),
            Action::Directive(directive) => {
                let (name, operands) = directive.spelling();
                self.code.generic(name, operands)
            }
            Action::Loop(inner) => self.repeat(inner, &result, operation.line),
        }
    }

    fn matrix(&mut self, element: Element, sums: &Words, factors: &[Input; 2], mut addend: Input) -> Result<()> {
        let operation = format!("matrix_{}", element.name());
        let words = factors[0].words().len();
        let depths = self.code.rules.forms(&operation).iter().map(|form| form.input_words(0));
        let depth = product_depth(depths, words).ok_or_else(|| self.code.missing(&operation))?;
        for first in (0..words).step_by(depth) {
            let [left, right] = factors.each_ref().map(|factor| factor.slice(first..first + depth));
            let mut done = 0;
            while done < sums.len() {
                done += self.code.cheapest(&operation, &Details::default(), |form| {
                    let covered = Some(form.result_words()).filter(|_| form.input_words(0) == depth)?;
                    let inputs = smallvec![left.clone(), right.clone(), addend.slice(done..done + covered)];
                    Some(Attempt { result: sums.get(done..done + covered)?.into(), inputs, covered })
                })?;
            }
            addend = Input::Words(sums.clone());
        }
        Ok(())
    }

    /// The arguments are read where they are; only the result comes back in a fixed register.
    fn call(&mut self, result: &Words, arguments: &[Argument]) -> Result<()> {
        self.await_copies(true)?;
        let inputs = self.inputs(arguments)?;
        let (uses, first) = (self.code.implicit_uses(&inputs), self.code.function.instructions.len());
        self.code.single("call", &[], &[], &Details::default())?;
        if let Some(call) = self.code.added_since(first).find(|added| added.is(Traits::CALL)) {
            call.operands.extend(uses);
        }
        if result.is_empty() { Ok(()) } else { self.code.single("result", result, &[], &Details::default()) }
    }

    fn repeat(&mut self, inner: &Loop, counter: &Words, line: u32) -> Result<()> {
        let trips = self.evaluate(&inner.trips)?;
        let is_reassigned =
            |(_, action): (_, &Action)| action.result().is_some_and(|r| inner.trips.symbols().any(|s| s == r.value));
        let trips = match trips.bank() {
            // The count is that on entry, whatever the body does to its variables.
            Some(bank) if self.source.walk_from(&inner.body).any(is_reassigned) => {
                let kept = self.code.allocate(bank, 1);
                self.code.copy(&kept, &trips).map(|()| Input::Words(kept))?
            }
            _ => trips,
        };
        self.code.copy(counter, &Input::Constant(0))?;
        let (before, header) = (self.code.cursor, self.code.next_block());
        self.code.loops.push((before, header));
        counter.iter().for_each(|word| self.code.mark_changed(word.register));
        for (_, action) in self.source.walk_from(&inner.body) {
            let assigned = action.result().map(|part| self.homes[part.value].clone()).unwrap_or_default();
            assigned.iter().for_each(|word| self.code.mark_changed(word.register));
            self.copies_pending |= match action {
                Action::Memcpy { to, from } => self.copies_directly(to, from),
                Action::Store { value, .. } => value.part().is_some_and(|part| self.placement.is_deferred[part.value]),
                _ => false,
            };
        }
        self.body(&inner.body)?;
        self.code.line = line;
        let count = Input::Words(counter.clone());
        self.code.compute("add", counter, &[count.clone(), Input::Constant(1)])?;
        self.code.single("branch", &[], &[count, trips], &Details::default())?;
        self.code.function.blocks[self.code.cursor].successors.push(header);
        self.code.loops.pop();
        self.code.next_block();
        Ok(())
    }
}
