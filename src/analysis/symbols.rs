//! A function's integers and pointers as polynomials over symbols, as LLVM's scalar evolution has them.
//!
//! A symbol stands for one opaque assignment, so a variable that is assigned twice has two. Symbols
//! borrow the type of value ids but are numbered on their own, in the order of the function's text.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::bounds::SymbolBounds;
use super::symbol::{OpaqueSymbol, OpaqueSymbols, SymbolId};
use crate::kernel::{
    Argument, CountedLoop, Expression, GlobalId, KernelAccess, KernelFunction, KernelOperator, KernelValueId,
    OperationId, OperationKind, PointerBase, Type, WordRange,
};

/// The most threads in a workgroup, on any target.
const MAX_THREADS: i64 = 1024;

/// A load, a store, or one side of a copy.
#[derive(Clone, Debug)]
pub struct SymbolicAccess {
    pub operation: OperationId,
    pub line: u32,
    /// The operation's place in the function's text.
    pub position: u32,
    /// The loops around it, outermost first.
    pub nest: Vec<OperationId>,
    /// The pointer that `offset` is measured from.
    pub root: SymbolId,
    pub offset: Expression,
    pub bytes: i64,
    pub writes: bool,
    pub volatile: bool,
    /// What it stores, if that is a constant.
    pub constant: Option<i64>,
    /// Whether it is its operation's only access, as a side of a copy is not.
    pub is_alone: bool,
}

/// What is known at one point of a walk through a function and, afterwards, of all of it.
/// Models `ScalarEvolution` (ScalarEvolution.h).
pub struct ScalarEvolution {
    pub table: OpaqueSymbols,
    pub accesses: Vec<SymbolicAccess>,
    /// The positions of each loop and all within it.
    pub spans: FxHashMap<OperationId, Range<u32>>,
    current: SecondaryMap<KernelValueId, Option<Expression>>,
    globals: FxHashMap<GlobalId, SymbolId>,
    nest: Vec<OperationId>,
    position: u32,
}

impl ScalarEvolution {
    pub fn of(function: &KernelFunction) -> Self {
        Self::walk(function, |_, _| {})
    }

    /// Calls `visit` just before each operation takes effect.
    pub fn walk(function: &KernelFunction, mut visit: impl FnMut(&mut Self, OperationId)) -> Self {
        let mut symbols = Self {
            table: OpaqueSymbols::new(),
            accesses: Vec::new(),
            spans: FxHashMap::default(),
            current: SecondaryMap::new(),
            globals: FxHashMap::default(),
            nest: Vec::new(),
            position: 0,
        };
        for parameter in &function.parameters {
            let symbol = symbols.make_opaque(function, parameter.value);
            if let Some(range) = &parameter.range {
                symbols.limit(symbol, *range.start(), *range.end());
            }
        }
        for local in &function.locals {
            symbols.make_opaque(function, local.value);
        }
        symbols.walk_body(function, &function.body, &mut visit);
        symbols
    }

    /// What an integer or a pointer holds now.
    pub fn value(&self, value: KernelValueId) -> Option<&Expression> {
        self.current[value].as_ref()
    }

    pub fn argument(&mut self, argument: Argument) -> Option<Expression> {
        match argument {
            Argument::Constant(constant) => Some(word(constant).into()),
            Argument::Value(part) => self.value(part.value).cloned(),
            Argument::Global(global) => {
                let symbol = self.globals.entry(global).or_insert_with(|| {
                    self.table.push(OpaqueSymbol::unbounded(PointerBase::Global(global), true, None))
                });
                Some((*symbol).into())
            }
        }
    }

    /// Whether a symbol may differ between two iterations of a loop, or within one.
    pub fn varies_within(&self, symbol: SymbolId, carrier: OperationId) -> bool {
        self.table[symbol].varies_in.is_some_and(|inner| self.spans[&carrier].contains(&self.spans[&inner].start))
    }

    fn walk_body(
        &mut self,
        function: &KernelFunction,
        body: &[OperationId],
        visit: &mut impl FnMut(&mut Self, OperationId),
    ) {
        for &id in body {
            visit(self, id);
            self.position += 1;
            let action = &function[id].action;
            if let OperationKind::Loop(inner) = action {
                let start = self.position;
                self.enter(function, id, inner);
                self.walk_body(function, &inner.body, visit);
                self.nest.pop();
                self.current[inner.counter] = None;
                self.spans.insert(id, start..self.position + 1);
                continue;
            }
            for (access, writes) in [(action.loaded(), false), (action.stored(), true)] {
                if let Some(access) = access {
                    self.record_access(function, id, access, writes);
                }
            }
            if let Some(result) = action.result().filter(|result| is_scalar(function, *result)) {
                self.assign(function, result.value, action);
            }
        }
    }

    fn enter(&mut self, function: &KernelFunction, id: OperationId, inner: &CountedLoop) {
        let trips = self.polynomial(&inner.trips);
        self.nest.push(id);
        // Whatever the body assigns may hold anything at the top of an iteration.
        for (_, action) in function.walk_from(&inner.body) {
            if let Some(result) = action.result().filter(|result| is_scalar(function, *result)) {
                self.make_opaque(function, result.value);
            }
        }
        // A loop runs once even if its trip count is lower, so `trips - 1` is no limit there.
        let last = trips.and_then(|trips| trips.checked_sub(&1.into()));
        let bounds = SymbolBounds::new(&self.table);
        let high = match last {
            Some(last) if bounds.is_at_least(&last, 0) => Some(last),
            Some(last) => bounds.highest(&last).map(|high| high.max(0).into()),
            None => None,
        };
        let counter = self.make_opaque(function, inner.counter);
        let symbol = &mut self.table[counter];
        symbol.is_counter = true;
        symbol.low = Some(0.into());
        symbol.high = high;
    }

    fn assign(&mut self, function: &KernelFunction, value: KernelValueId, action: &OperationKind) {
        if let Some(expression) = self.evaluate(action) {
            self.current[value] = Some(expression);
            return;
        }
        let high = self.highest_unsigned(action);
        let symbol = self.make_opaque(function, value);
        if let Some(high) = high {
            self.limit(symbol, 0, high);
        }
    }

    fn evaluate(&mut self, action: &OperationKind) -> Option<Expression> {
        let result = match action {
            OperationKind::Gep { base, index, scale, .. } => {
                let offset = self.argument(*index)?.checked_mul(&(*scale).into())?;
                return self.argument((*base).into())?.checked_add(&offset);
            }
            OperationKind::Compute { operator: KernelOperator::Mov, arguments, .. } => {
                self.argument(*arguments.first()?)
            }
            OperationKind::Compute { operator, arguments, .. } => {
                let &[left, right] = arguments.as_slice() else { return None };
                let left = self.argument(left)?;
                let right = self.argument(right)?;
                match operator {
                    KernelOperator::Add => left.checked_add(&right),
                    KernelOperator::Sub => left.checked_sub(&right),
                    KernelOperator::Mul => left.checked_mul(&right),
                    KernelOperator::Shl => left.checked_mul(&shift_factor(right.as_constant()?)?.into()),
                    _ => None,
                }
            }
            _ => None,
        }?;
        // A coefficient that leaves the word has certainly wrapped.
        let fits = result.terms().all(|(_, coefficient)| word(coefficient) == coefficient);
        fits.then_some(result)
    }

    /// The upper limit of an opaque result that is known not to be negative.
    fn highest_unsigned(&mut self, action: &OperationKind) -> Option<i64> {
        let OperationKind::Compute { operator, arguments, .. } = action else { return None };
        let mut limit = |argument: Argument| {
            let value = self.argument(argument)?;
            let bounds = SymbolBounds::new(&self.table);
            bounds.highest(&value).filter(|_| bounds.is_at_least(&value, 0))
        };
        match (operator, arguments.as_slice()) {
            (KernelOperator::Thread, _) => Some(MAX_THREADS - 1),
            (KernelOperator::And, &[left, right]) => limit(left).into_iter().chain(limit(right)).min(),
            (KernelOperator::Shr, &[left, Argument::Constant(shift)]) => Some(limit(left)? / shift_factor(shift)?),
            _ => None,
        }
    }

    fn record_access(
        &mut self,
        function: &KernelFunction,
        operation: OperationId,
        access: &KernelAccess,
        writes: bool,
    ) {
        let base = self.argument(access.base.into());
        let split = base.as_ref().and_then(|base| self.split_pointer(base));
        let known =
            split.clone().and_then(|(root, start)| Some((root, start.checked_add(&self.polynomial(&access.offset)?)?)));
        // What cannot be followed gets a symbol of its own, which equals nothing else.
        let (root, offset) = known.unwrap_or_else(|| {
            let varies_in = self.nest.last().copied();
            let mut unknown = |is_pointer| self.table.push(OpaqueSymbol::unbounded(access.base, is_pointer, varies_in));
            (split.map_or_else(|| unknown(true), |(root, _)| root), unknown(false).into())
        });
        let action = &function[operation].action;
        let constant = match action {
            OperationKind::Store { value, .. } => self.argument(*value).and_then(|value| value.as_constant()),
            _ => None,
        };
        self.accesses.push(SymbolicAccess {
            operation,
            line: function[operation].line,
            position: self.position,
            nest: self.nest.clone(),
            root,
            offset,
            bytes: access.bytes.into(),
            writes,
            volatile: access.volatile,
            constant,
            is_alone: !matches!(action, OperationKind::Memcpy { .. }),
        });
    }

    /// A pointer as its root and its offset from there.
    pub fn split_pointer(&self, pointer: &Expression) -> Option<(SymbolId, Expression)> {
        let root = pointer.symbols().find(|&symbol| self.table[symbol].is_pointer)?;
        let offset = pointer.checked_sub(&root.into())?;
        let is_plain = offset.symbols().all(|symbol| !self.table[symbol].is_pointer);
        is_plain.then_some((root, offset))
    }

    /// A polynomial over values, as one over symbols.
    fn polynomial(&self, written: &Expression) -> Option<Expression> {
        if written.symbols().any(|value| self.current[value].is_none()) {
            return None;
        }
        written.substitute(|value| self.current[value].clone())
    }

    fn make_opaque(&mut self, function: &KernelFunction, value: KernelValueId) -> SymbolId {
        let is_pointer = function.values[value].space().is_some();
        let symbol =
            self.table.push(OpaqueSymbol::unbounded(PointerBase::Value(value), is_pointer, self.nest.last().copied()));
        self.current[value] = is_scalar(function, value.into()).then(|| symbol.into());
        symbol
    }

    fn limit(&mut self, symbol: SymbolId, low: i64, high: i64) {
        self.table[symbol].low = Some(low.into());
        self.table[symbol].high = Some(high.into());
    }
}

/// Whether it is the whole of an integer or a pointer.
pub fn is_scalar(function: &KernelFunction, part: WordRange) -> bool {
    matches!(function.values[part.value].kind, Type::INTEGER | Type::Pointer(_))
}

/// A constant as a signed 32-bit word holds it.
pub fn word(constant: i64) -> i64 {
    (constant as i32).into()
}

/// What a left shift multiplies by.
pub fn shift_factor(shift: i64) -> Option<i64> {
    (0..31).contains(&shift).then(|| 1 << shift)
}
