//! Computes a candidate from its basis, and removes what that leaves unread.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::candidate::CandidateKind;
use crate::analysis::symbols::word;
use crate::kernel::{
    Argument, KernelFunction, KernelOperator, KernelValueId, OperationId, OperationKind, PointerBase, Type,
};

/// `result = basis + factor * value`
#[derive(Clone, Copy, Debug)]
pub struct Bump {
    pub operation: OperationId,
    pub result: KernelValueId,
    pub form: CandidateKind,
    pub basis: KernelValueId,
    pub factor: i64,
    pub value: Argument,
}

impl Bump {
    /// With a constant value multiplied out, and a zero always as the value.
    pub fn folded(self) -> Self {
        match self.value {
            Argument::Constant(constant) => {
                Self { factor: 1, value: Argument::Constant(word(word(constant) * self.factor)), ..self }
            }
            _ if self.factor == 0 => Self { factor: 1, value: Argument::Constant(0), ..self },
            _ => self,
        }
    }

    /// Rewrites the operation, and returns the multiplication that must come before it, if any.
    /// Models `StraightLineStrengthReduce::rewriteCandidate`.
    fn apply(self, function: &mut KernelFunction) -> Option<OperationId> {
        let Self { operation, result, basis, factor, value, .. } = self;
        let compute = |operator, result: KernelValueId, arguments| OperationKind::Compute {
            operator,
            result: result.into(),
            arguments,
        };
        let mut multiplication = None;
        function[operation].action = if value == Argument::Constant(0) {
            compute(KernelOperator::Mov, result, vec![basis.into()])
        } else if let CandidateKind::Gep(_) = self.form {
            OperationKind::Gep { result, base: PointerBase::Value(basis), index: value, scale: factor }
        } else {
            let magnitude = factor.unsigned_abs();
            let mut step = value;
            if magnitude != 1 {
                let product = function.add_value(format!("{}_bump", function.values[result].name), Type::INTEGER);
                let (operator, by) = if magnitude.is_power_of_two() {
                    (KernelOperator::Shl, magnitude.ilog2().into())
                } else {
                    (KernelOperator::Mul, factor.abs())
                };
                let action = compute(operator, product, vec![value, Argument::Constant(by)]);
                multiplication = Some(function.add_operation(action, function[operation].line));
                step = product.into();
            }
            compute(
                if factor < 0 { KernelOperator::Sub } else { KernelOperator::Add },
                result,
                vec![basis.into(), step],
            )
        };
        multiplication
    }
}

fn values_read(function: &KernelFunction, operation: OperationId) -> impl Iterator<Item = KernelValueId> + use<> {
    function[operation].action.arguments().into_iter().filter_map(Argument::part).map(|part| part.value)
}

/// Returns how many operations were removed.
pub fn apply(function: &mut KernelFunction, bumps: &[Bump]) -> u64 {
    let mut suspects = Vec::new();
    let mut expanded = FxHashMap::default();
    for bump in bumps {
        suspects.extend(values_read(function, bump.operation));
        expanded.extend(bump.apply(function).map(|before| (bump.operation, vec![before, bump.operation])));
    }
    function.replace_operations(&expanded);

    // Only what the rewritten operations used to read can have become dead, and then what that read.
    let assignments = function.assignments();
    let mut readers = SecondaryMap::<KernelValueId, u32>::new();
    function.walk().flat_map(|(id, _)| values_read(function, id)).for_each(|value| readers[value] += 1);
    let mut removed = FxHashMap::default();
    while let Some(value) = suspects.pop() {
        if let [assignment] = *assignments[value]
            && readers[value] == 0
            && matches!(function[assignment].action, OperationKind::Compute { .. } | OperationKind::Gep { .. })
            && removed.insert(assignment, Vec::new()).is_none()
        {
            for read in values_read(function, assignment) {
                readers[read] -= 1;
                suspects.push(read);
            }
        }
    }
    function.replace_operations(&removed);
    removed.len() as u64
}
