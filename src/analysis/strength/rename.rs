//! Gives each assignment a value of its own where that needs no phi, as in the copies of a `repeat`.

use cranelift_entity::SecondaryMap;

use crate::analysis::symbols::is_scalar;
use crate::kernel::{KernelFunction, KernelValueId, OperationKind};

/// A value is assigned before it is read, so one assigned in a single body is never carried round a loop.
pub fn with_single_assignments(function: &KernelFunction) -> KernelFunction {
    let assignments = function.assignments();
    let enclosing = function.enclosing_loops();
    let mut is_splittable = SecondaryMap::<KernelValueId, bool>::new();
    for (value, all) in assignments.iter() {
        is_splittable[value] =
            all.windows(2).all(|pair| enclosing[pair[0]] == enclosing[pair[1]]) && is_scalar(function, value.into());
    }
    let mut renamed = function.clone();
    let mut latest = SecondaryMap::<KernelValueId, Option<KernelValueId>>::new();
    for (id, old) in function.walk() {
        let mut action = old.renamed(|value| latest[value].unwrap_or(value));
        if let Some(value) = old.result().map(|result| result.value)
            && is_splittable[value]
            && assignments[value].first() != Some(&id)
        {
            let fresh = renamed.values.push(function.values[value].clone());
            latest[value] = Some(fresh);
            match &mut action {
                OperationKind::Compute { result, .. } | OperationKind::Load { result, .. } => result.value = fresh,
                OperationKind::Gep { result, .. } | OperationKind::Call { result: Some(result), .. } => *result = fresh,
                _ => {}
            }
        }
        renamed[id].action = action;
    }
    renamed
}
