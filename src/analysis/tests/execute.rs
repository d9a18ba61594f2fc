//! Runs a kernel's integer operations in one thread, knowing nothing of the analyses.

use std::collections::HashMap;

use crate::kernel::{
    Argument, KernelAccess, KernelFunction, KernelModule, KernelOperator, KernelValueId, OperationId, OperationKind,
    Space,
};

/// Objects lie this far apart.
const APART: i64 = 1 << 40;

#[derive(Clone, Debug)]
pub struct Visit {
    pub operation: OperationId,
    pub line: u32,
    pub iteration: Vec<i64>,
    pub bytes: std::ops::Range<i64>,
}

impl Visit {
    pub fn meets(&self, other: &Self) -> bool {
        self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end
    }
}

/// `None` stands for an undefined value.
type InterpreterWord = Option<i64>;

#[derive(Debug, Default)]
pub struct InterpreterRun {
    /// The arguments of each `use`.
    pub used: Vec<InterpreterWord>,
    pub visits: Vec<Visit>,
    memory: HashMap<i64, InterpreterWord>,
    /// For each object, whether it starts out defined.
    objects: Vec<bool>,
    iteration: Vec<i64>,
}

impl InterpreterRun {
    /// Whether it shows all that `before` does, undefined values aside.
    pub fn refines(&self, before: &Self) -> bool {
        self.used.len() == before.used.len()
            && self.used.iter().zip(&before.used).all(|(new, old)| old.is_none() || new == old)
    }

    fn allocate(&mut self, is_defined: bool) -> InterpreterWord {
        self.objects.push(is_defined);
        Some(self.objects.len() as i64 * APART)
    }

    fn byte(&self, address: i64) -> InterpreterWord {
        let is_defined = self.objects[((address + APART / 2) / APART - 1) as usize];
        let initial = is_defined.then_some(if address % 4 == 0 { (address / 4 * 7 + 3) % 11 } else { 0 });
        self.memory.get(&address).copied().unwrap_or(initial)
    }
}

/// Calls the named functions in turn, with `integers` for their integer parameters.
pub fn execute(module: &KernelModule, names: &[&str], integers: &[i64]) -> InterpreterRun {
    let mut run = InterpreterRun::default();
    for global in module.globals.values() {
        run.allocate(matches!(global.space, Space::Global | Space::Constant));
    }
    let outside = run.allocate(true);
    for name in names {
        let function = module.functions.values().find(|function| function.name == *name).unwrap();
        let mut integers = integers.iter().copied();
        let given = function.parameters.iter().map(|parameter| function.values[parameter.value].space());
        let arguments = given.map(|space| if space.is_some() { outside } else { integers.next() }).collect();
        call(module, function, arguments, &mut run);
    }
    run
}

fn call(
    module: &KernelModule,
    function: &KernelFunction,
    arguments: Vec<InterpreterWord>,
    run: &mut InterpreterRun,
) -> InterpreterWord {
    let mut values: HashMap<_, _> = function.parameters.iter().map(|p| p.value).zip(arguments).collect();
    values.extend(function.locals.iter().map(|local| (local.value, run.allocate(false))));
    InterpreterFrame { module, function, values, run }.body(&function.body)
}

struct InterpreterFrame<'a> {
    module: &'a KernelModule,
    function: &'a KernelFunction,
    values: HashMap<KernelValueId, InterpreterWord>,
    run: &'a mut InterpreterRun,
}

impl InterpreterFrame<'_> {
    fn read(&self, argument: Argument) -> InterpreterWord {
        match argument {
            Argument::Constant(constant) => Some((constant as i32).into()),
            Argument::Value(part) => self.values[&part.value],
            Argument::Global(global) => Some((i64::from(global.as_u32()) + 1) * APART),
        }
    }

    fn visit(&mut self, operation: OperationId, access: &KernelAccess) -> std::ops::Range<i64> {
        let offset = access.offset.evaluate(|value| self.values[&value]).unwrap();
        let start = self.read(access.base.into()).unwrap() + offset;
        let (bytes, iteration) = (start..start + i64::from(access.bytes), self.run.iteration.clone());
        self.run.visits.push(Visit { operation, line: self.function[operation].line, iteration, bytes: bytes.clone() });
        bytes
    }

    fn compute(&self, operator: KernelOperator, arguments: &[Argument]) -> InterpreterWord {
        let word = |at: usize| self.read(arguments[at]).map(|value| value as i32);
        Some(i64::from(match operator {
            KernelOperator::Mov => return self.read(arguments[0]),
            KernelOperator::Thread => 5,
            KernelOperator::Add => word(0)?.wrapping_add(word(1)?),
            KernelOperator::Sub => word(0)?.wrapping_sub(word(1)?),
            KernelOperator::Mul => word(0)?.wrapping_mul(word(1)?),
            KernelOperator::And => word(0)? & word(1)?,
            KernelOperator::Shl => word(0)? << word(1)?,
            KernelOperator::Shr => (word(0)? as u32 >> word(1)?) as i32,
            _ => panic!("{operator:?} is not an integer operator"),
        }))
    }

    fn body(&mut self, body: &[OperationId]) -> InterpreterWord {
        for &id in body {
            let action = &self.function[id].action;
            let result = match action {
                OperationKind::Compute { operator, arguments, .. } => self.compute(*operator, arguments),
                OperationKind::Gep { base, index, scale, .. } => {
                    self.read((*base).into()).zip(self.read(*index)).map(|(base, index)| base + index * scale)
                }
                OperationKind::Load { from, .. } => {
                    let word = self.visit(id, from).rev().try_fold(0, |word, at| Some(word << 8 | self.run.byte(at)?));
                    word.map(|word| (word as i32).into())
                }
                OperationKind::Store { value, to } => {
                    for (place, address) in self.visit(id, to).enumerate() {
                        let byte = self.read(*value).map(|word| word >> (8 * place) & 0xff);
                        self.run.memory.insert(address, byte);
                    }
                    None
                }
                OperationKind::Call { callee, arguments, .. } => {
                    let arguments = arguments.iter().map(|&argument| self.read(argument)).collect();
                    call(self.module, &self.module.functions[*callee], arguments, self.run)
                }
                OperationKind::Use(arguments) => {
                    let words: Vec<_> = arguments.iter().map(|&argument| self.read(argument)).collect();
                    self.run.used.extend(words);
                    None
                }
                OperationKind::Return(value) => return self.read(*value),
                OperationKind::Loop(inner) => {
                    for trip in 0..inner.trips.evaluate(|value| self.values[&value]).unwrap().max(1) {
                        self.values.insert(inner.counter, Some(trip));
                        self.run.iteration.push(trip);
                        self.body(&inner.body);
                        self.run.iteration.pop();
                    }
                    self.values.remove(&inner.counter);
                    continue;
                }
                other => panic!("{other:?} is not executed"),
            };
            self.values.extend(action.result().map(|part| (part.value, result)));
        }
        None
    }
}
