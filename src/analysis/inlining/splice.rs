//! Puts a copy of a callee's body in place of a call.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::kernel::{
    Argument, KernelFunction, KernelOperator, KernelValueId, Local, OperationId, OperationKind, PointerBase,
};

/// Adds the callee's values and operations to the caller, and returns what stands for the call.
/// Models `InlineFunction` (InlineFunction.cpp).
pub fn copy(caller: &mut KernelFunction, call: OperationId, callee: &KernelFunction) -> Vec<OperationId> {
    let OperationKind::Call { result, arguments, .. } = caller[call].action.clone() else {
        unreachable!("only a call is inlined")
    };
    let line = caller[call].line;
    let mut copier = Copier { caller, callee, values: SecondaryMap::new(), globals: SecondaryMap::new(), result };
    let mut body = Vec::new();
    let mut given = FxHashSet::default();
    for (parameter, &argument) in callee.parameters.iter().zip(&arguments) {
        // The callee never assigns a parameter, so a whole value can stand for it, but only for one.
        let kind = callee.values[parameter.value].kind;
        match argument {
            Argument::Value(part) if copier.caller.values[part.value].kind == kind && given.insert(part.value) => {
                copier.values[parameter.value] = Some(part.value);
            }
            Argument::Global(_) => copier.globals[parameter.value] = Some(argument),
            _ => {
                let value = copier.caller.values.push(callee.values[parameter.value].clone());
                copier.values[parameter.value] = Some(value);
                body.push(copier.caller.add_operation(mov(copier.caller, value, argument), line));
            }
        }
    }
    for (old, value) in &callee.values {
        if copier.values[old].is_none() {
            copier.values[old] = Some(copier.caller.values.push(value.clone()));
        }
    }
    let locals: Vec<_> =
        callee.locals.iter().map(|local| Local { value: copier.value(local.value), ..*local }).collect();
    copier.caller.locals.extend(locals);
    body.extend(copier.body(&callee.body));
    let returns = callee.body.last().is_some_and(|&last| matches!(callee[last].action, OperationKind::Return(_)));
    if let Some(result) = result.filter(|_| !returns) {
        body.push(caller.add_operation(mov(caller, result, Argument::Constant(0)), line));
    }
    body
}

fn mov(function: &KernelFunction, value: KernelValueId, argument: Argument) -> OperationKind {
    OperationKind::Compute { operator: KernelOperator::Mov, result: function.whole(value), arguments: vec![argument] }
}

struct Copier<'a> {
    caller: &'a mut KernelFunction,
    callee: &'a KernelFunction,
    values: SecondaryMap<KernelValueId, Option<KernelValueId>>,
    /// The parameters that were given a global.
    globals: SecondaryMap<KernelValueId, Option<Argument>>,
    result: Option<KernelValueId>,
}

impl Copier<'_> {
    fn value(&self, old: KernelValueId) -> KernelValueId {
        self.values[old].expect("every value of the callee has a copy")
    }

    fn body(&mut self, body: &[OperationId]) -> Vec<OperationId> {
        let mut copies = Vec::new();
        for &id in body {
            let mut action = self.callee[id].action.clone();
            self.pass_globals(&mut action);
            let action = match (action.renamed(|old| self.value(old)), self.result) {
                (OperationKind::Return(_), None) => continue,
                (OperationKind::Return(value), Some(result)) => mov(self.caller, result, value),
                (OperationKind::Loop(mut inner), _) => {
                    inner.body = self.body(&inner.body);
                    OperationKind::Loop(inner)
                }
                (action, _) => action,
            };
            copies.push(self.caller.add_operation(action, self.callee[id].line));
        }
        copies
    }

    fn pass_globals(&self, action: &mut OperationKind) {
        let pass = |argument: &mut Argument| {
            *argument = argument.part().and_then(|part| self.globals[part.value]).unwrap_or(*argument);
        };
        let pass_base = |base: &mut PointerBase| {
            if let PointerBase::Value(value) = *base
                && let Some(Argument::Global(global)) = self.globals[value]
            {
                *base = PointerBase::Global(global);
            }
        };
        match action {
            OperationKind::Compute { arguments, .. }
            | OperationKind::Call { arguments, .. }
            | OperationKind::Use(arguments) => {
                arguments.iter_mut().for_each(pass);
            }
            OperationKind::Gep { base, .. } => pass_base(base),
            OperationKind::Load { from, .. } => pass_base(&mut from.base),
            OperationKind::Store { value, to } => {
                pass(value);
                pass_base(&mut to.base);
            }
            OperationKind::Memcpy { to, from } => [to, from].into_iter().for_each(|access| pass_base(&mut access.base)),
            OperationKind::Return(value) => pass(value),
            OperationKind::Matrix { .. }
            | OperationKind::Barrier
            | OperationKind::Directive(_)
            | OperationKind::Loop(_) => {}
        }
    }
}
