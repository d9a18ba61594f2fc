//! Puts a copy of a callee's body in place of a call.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::kernel::{Action, Argument, Base, Function, Local, OperationId, Operator, ValueId};

/// Adds the callee's values and operations to the caller, and returns what stands for the call.
pub fn copy(caller: &mut Function, call: OperationId, callee: &Function) -> Vec<OperationId> {
    let Action::Call { result, arguments, .. } = caller[call].action.clone() else { return vec![call] };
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
    let returns = callee.body.last().is_some_and(|&last| matches!(callee[last].action, Action::Return(_)));
    if let Some(result) = result.filter(|_| !returns) {
        body.push(caller.add_operation(mov(caller, result, Argument::Constant(0)), line));
    }
    body
}

fn mov(function: &Function, value: ValueId, argument: Argument) -> Action {
    Action::Compute { operator: Operator::Mov, result: function.whole(value), arguments: vec![argument] }
}

struct Copier<'a> {
    caller: &'a mut Function,
    callee: &'a Function,
    values: SecondaryMap<ValueId, Option<ValueId>>,
    /// The parameters that were given a global.
    globals: SecondaryMap<ValueId, Option<Argument>>,
    result: Option<ValueId>,
}

impl Copier<'_> {
    fn value(&self, old: ValueId) -> ValueId {
        self.values[old].unwrap_or(old)
    }

    fn body(&mut self, body: &[OperationId]) -> Vec<OperationId> {
        let mut copies = Vec::new();
        for &id in body {
            let mut action = self.callee[id].action.clone();
            self.pass_globals(&mut action);
            let action = match (action.renamed(|old| self.value(old)), self.result) {
                (Action::Return(_), None) => continue,
                (Action::Return(value), Some(result)) => mov(self.caller, result, value),
                (Action::Loop(mut inner), _) => {
                    inner.body = self.body(&inner.body);
                    Action::Loop(inner)
                }
                (action, _) => action,
            };
            copies.push(self.caller.add_operation(action, self.callee[id].line));
        }
        copies
    }

    fn pass_globals(&self, action: &mut Action) {
        let pass = |argument: &mut Argument| {
            *argument = argument.part().and_then(|part| self.globals[part.value]).unwrap_or(*argument);
        };
        let pass_base = |base: &mut Base| {
            if let Base::Value(value) = *base
                && let Some(Argument::Global(global)) = self.globals[value]
            {
                *base = Base::Global(global);
            }
        };
        match action {
            Action::Compute { arguments, .. } | Action::Call { arguments, .. } | Action::Use(arguments) => {
                arguments.iter_mut().for_each(pass);
            }
            Action::Gep { base, .. } => pass_base(base),
            Action::Load { from, .. } => pass_base(&mut from.base),
            Action::Store { value, to } => {
                pass(value);
                pass_base(&mut to.base);
            }
            Action::Memcpy { to, from } => [to, from].into_iter().for_each(|access| pass_base(&mut access.base)),
            Action::Return(value) => pass(value),
            Action::Matrix { .. } | Action::Barrier | Action::Directive(_) | Action::Loop(_) => {}
        }
    }
}
