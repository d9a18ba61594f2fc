//! The forms that strength reduction sees in an operation, and what each costs to compute.

use cranelift_entity::{SecondaryMap, entity_impl};

use crate::analysis::symbols::{ScalarEvolution, is_scalar, shift_factor, word};
use crate::kernel::{
    Argument, Expression, KernelFunction, KernelModule, KernelOperator, KernelValueId, OperationId, OperationKind,
    Space,
};
use crate::target::IndexedAddressing;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CandidateId(u32);
entity_impl!(CandidateId, "candidate");

/// Models `Candidate::Kind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CandidateKind {
    /// `base + index * stride`
    Add,
    /// `(base + index) * stride`
    Mul,
    /// `base + index * stride`, from a pointer
    Gep(Space),
}

/// The one part in which a candidate differs from its basis. Models `Candidate::DKind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DeltaKind {
    Base,
    Stride,
    Index,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BasisLink {
    pub basis: CandidateId,
    pub differing: DeltaKind,
    pub delta: Argument,
}

/// Models `StraightLineStrengthReduce::Candidate` (StraightLineStrengthReduce.cpp).
#[derive(Clone, Debug)]
pub struct SlsrCandidate {
    pub result: KernelValueId,
    pub form: CandidateKind,
    pub base: Expression,
    pub index: i64,
    pub stride: Expression,
    pub stride_value: Argument,
    pub link: Option<BasisLink>,
}

/// By instructions, and then by the variables that they read; cheapest first. Models `Candidate::EfficiencyLevel`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EfficiencyLevel {
    Free,
    OneUnary,
    OneBinary,
    TwoUnary,
    TwoBinary,
}

fn constant(argument: Argument) -> Option<i64> {
    match argument {
        Argument::Constant(constant) => Some(word(constant)),
        _ => None,
    }
}

/// `base` and `stride` are given where they are constants.
fn cost(form: CandidateKind, base: Option<i64>, index: i64, stride: Option<i64>) -> EfficiencyLevel {
    let is_unit = |factor: i64| factor.unsigned_abs() == 1;
    match (form, base, stride) {
        (_, Some(_), Some(_)) | (_, _, Some(0)) => EfficiencyLevel::Free,
        (CandidateKind::Mul, Some(0), None) if is_unit(index) => EfficiencyLevel::Free,
        (CandidateKind::Mul, Some(_), None) => EfficiencyLevel::OneUnary,
        (CandidateKind::Mul, None, Some(stride)) if index == 0 || is_unit(stride) => EfficiencyLevel::OneUnary,
        (CandidateKind::Mul, None, Some(_)) => EfficiencyLevel::TwoUnary,
        (CandidateKind::Mul, None, None) if index == 0 => EfficiencyLevel::OneBinary,
        (CandidateKind::Mul, None, None) => EfficiencyLevel::TwoBinary,
        _ if index == 0 => EfficiencyLevel::Free,
        (_, Some(0), None) if is_unit(index) => EfficiencyLevel::Free,
        (_, Some(base), None) if base == 0 || is_unit(index) => EfficiencyLevel::OneUnary,
        (_, Some(_), None) => EfficiencyLevel::TwoUnary,
        (_, None, Some(_)) => EfficiencyLevel::OneUnary,
        (_, None, None) if is_unit(index) => EfficiencyLevel::OneBinary,
        (_, None, None) => EfficiencyLevel::TwoBinary,
    }
}

impl SlsrCandidate {
    pub fn cost(&self) -> EfficiencyLevel {
        cost(self.form, self.base.as_constant(), self.index, constant(self.stride_value))
    }

    /// Whether it is neither cheap already nor folded into an address.
    pub fn seeks_basis(&self, indexed: IndexedAddressing) -> bool {
        let folds = match indexed {
            IndexedAddressing::Nowhere => false,
            IndexedAddressing::Shared => self.form == CandidateKind::Gep(Space::Shared),
            IndexedAddressing::Everywhere => self.form != CandidateKind::Mul,
        };
        !(folds && self.index == 1) && self.cost() > EfficiencyLevel::OneUnary
    }

    /// The constant and the value whose product takes the basis to this candidate.
    pub fn bump(&self, link: BasisLink) -> (i64, Argument) {
        match link.differing {
            DeltaKind::Base => (1, link.delta),
            DeltaKind::Stride => (self.index, link.delta),
            DeltaKind::Index => (constant(link.delta).expect("indices differ by a constant"), self.stride_value),
        }
    }

    pub fn cost_from(&self, link: BasisLink) -> EfficiencyLevel {
        let (factor, value) = self.bump(link);
        cost(self.form, None, factor, constant(value))
    }

    /// The base or the stride.
    pub fn part(&self, differing: DeltaKind) -> &Expression {
        if differing == DeltaKind::Base { &self.base } else { &self.stride }
    }
}

/// A value that is another combined with a constant.
#[derive(Clone)]
struct Combination {
    operator: KernelOperator,
    constant: i64,
    value: Argument,
    /// What `value` held then.
    held: Expression,
}

/// Finds the candidates of each operation, in the order written.
pub struct CandidateFinder<'a> {
    module: &'a KernelModule,
    function: &'a KernelFunction,
    assignments: SecondaryMap<KernelValueId, Vec<OperationId>>,
    combinations: SecondaryMap<KernelValueId, Option<Combination>>,
}

impl<'a> CandidateFinder<'a> {
    pub fn new(module: &'a KernelModule, function: &'a KernelFunction) -> Self {
        Self { module, function, assignments: function.assignments(), combinations: SecondaryMap::new() }
    }

    /// Whether a value keeps its meaning once it has one.
    pub fn is_settled(&self, value: KernelValueId) -> bool {
        self.assignments[value].len() <= 1
    }

    /// Models `allocateCandidatesAndFindBasis`.
    pub fn candidates(&mut self, symbols: &mut ScalarEvolution, operation: OperationId) -> Vec<SlsrCandidate> {
        let action = &self.function[operation].action;
        let result = action.result().filter(|&part| is_scalar(self.function, part) && self.is_settled(part.value));
        let Some(result) = result.map(|part| part.value) else { return Vec::new() };
        let shapes = match *action {
            OperationKind::Gep { base, index, scale, .. } => {
                vec![(CandidateKind::Gep(self.module.space(self.function, base)), base.into(), scale, index)]
            }
            OperationKind::Compute { operator, ref arguments, .. } => match **arguments {
                [left, right] => {
                    self.remember(symbols, result, operator, left, right);
                    let orders = [(left, right), (right, left)].into_iter().take(if left == right { 1 } else { 2 });
                    orders.filter_map(|(left, right)| self.shape(symbols, operator, left, right)).collect()
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        let candidate = |(form, base, index, stride_value): (CandidateKind, Argument, i64, Argument)| {
            let base = symbols.argument(base)?;
            let stride = symbols.argument(stride_value)?;
            Some(SlsrCandidate { result, form, base, index, stride, stride_value, link: None })
                .filter(|_| word(index) == index)
        };
        shapes.into_iter().filter_map(candidate).collect()
    }

    fn shape(
        &self,
        symbols: &ScalarEvolution,
        operator: KernelOperator,
        left: Argument,
        right: Argument,
    ) -> Option<(CandidateKind, Argument, i64, Argument)> {
        let through = |argument: Argument, wanted: KernelOperator| {
            let found = self.combinations[argument.part()?.value].as_ref()?;
            let is_unchanged = symbols.value(found.value.part()?.value) == Some(&found.held);
            (found.operator == wanted && is_unchanged).then_some((found.constant, found.value))
        };
        match operator {
            KernelOperator::Add => {
                let (index, stride) = through(right, KernelOperator::Mul).unwrap_or((1, right));
                Some((CandidateKind::Add, left, index, stride))
            }
            KernelOperator::Mul => {
                let (index, base) = through(left, KernelOperator::Add).unwrap_or((0, left));
                Some((CandidateKind::Mul, base, index, right))
            }
            _ => None,
        }
    }

    fn remember(
        &mut self,
        symbols: &mut ScalarEvolution,
        result: KernelValueId,
        operator: KernelOperator,
        left: Argument,
        right: Argument,
    ) {
        let found = match (operator, constant(left), constant(right)) {
            (KernelOperator::Shl, None, Some(shift)) => {
                shift_factor(shift).map(|factor| (KernelOperator::Mul, factor, left))
            }
            (KernelOperator::Add | KernelOperator::Mul, None, Some(constant)) => Some((operator, constant, left)),
            (KernelOperator::Add | KernelOperator::Mul, Some(constant), None) => Some((operator, constant, right)),
            _ => None,
        };
        self.combinations[result] = found.and_then(|(operator, constant, value)| {
            Some(Combination { operator, constant, value, held: symbols.argument(value)? })
        });
    }
}
