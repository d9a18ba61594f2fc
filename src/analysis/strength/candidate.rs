//! The forms that strength reduction sees in an operation, and what each costs to compute.

use cranelift_entity::{SecondaryMap, entity_impl};

use crate::analysis::symbols::{Symbols, is_scalar, shift_factor, word};
use crate::kernel::{Action, Argument, Expression, Function, Module, OperationId, Operator, Space, ValueId};
use crate::target::IndexedAddressing;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CandidateId(u32);
entity_impl!(CandidateId, "candidate");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// `base + index * stride`
    Add,
    /// `(base + index) * stride`
    Mul,
    /// `base + index * stride`, from a pointer
    Gep(Space),
}

/// The one part in which a candidate differs from its basis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Differing {
    Base,
    Stride,
    Index,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub basis: CandidateId,
    pub differing: Differing,
    pub delta: Argument,
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub result: ValueId,
    pub form: Form,
    pub base: Expression,
    pub index: i64,
    pub stride: Expression,
    pub stride_value: Argument,
    pub link: Option<Link>,
}

/// By instructions, and then by the variables that they read; cheapest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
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
fn cost(form: Form, base: Option<i64>, index: i64, stride: Option<i64>) -> Cost {
    let is_unit = |factor: i64| factor.unsigned_abs() == 1;
    match (form, base, stride) {
        (_, Some(_), Some(_)) | (_, _, Some(0)) => Cost::Free,
        (Form::Mul, Some(0), None) if is_unit(index) => Cost::Free,
        (Form::Mul, Some(_), None) => Cost::OneUnary,
        (Form::Mul, None, Some(stride)) if index == 0 || is_unit(stride) => Cost::OneUnary,
        (Form::Mul, None, Some(_)) => Cost::TwoUnary,
        (Form::Mul, None, None) if index == 0 => Cost::OneBinary,
        (Form::Mul, None, None) => Cost::TwoBinary,
        _ if index == 0 => Cost::Free,
        (_, Some(0), None) if is_unit(index) => Cost::Free,
        (_, Some(base), None) if base == 0 || is_unit(index) => Cost::OneUnary,
        (_, Some(_), None) => Cost::TwoUnary,
        (_, None, Some(_)) => Cost::OneUnary,
        (_, None, None) if is_unit(index) => Cost::OneBinary,
        (_, None, None) => Cost::TwoBinary,
    }
}

impl Candidate {
    pub fn cost(&self) -> Cost {
        cost(self.form, self.base.as_constant(), self.index, constant(self.stride_value))
    }

    /// Whether it is neither cheap already nor folded into an address.
    pub fn seeks_basis(&self, indexed: IndexedAddressing) -> bool {
        let folds = match indexed {
            IndexedAddressing::Nowhere => false,
            IndexedAddressing::Shared => self.form == Form::Gep(Space::Shared),
            IndexedAddressing::Everywhere => self.form != Form::Mul,
        };
        !(folds && self.index == 1) && self.cost() > Cost::OneUnary
    }

    /// The constant and the value whose product takes the basis to this candidate.
    pub fn bump(&self, link: Link) -> (i64, Argument) {
        match link.differing {
            Differing::Base => (1, link.delta),
            Differing::Stride => (self.index, link.delta),
            Differing::Index => (constant(link.delta).unwrap_or_default(), self.stride_value),
        }
    }

    pub fn cost_from(&self, link: Link) -> Cost {
        let (factor, value) = self.bump(link);
        cost(self.form, None, factor, constant(value))
    }

    /// The base or the stride.
    pub fn part(&self, differing: Differing) -> &Expression {
        if differing == Differing::Base { &self.base } else { &self.stride }
    }
}

/// A value that is another combined with a constant.
#[derive(Clone)]
struct Combination {
    operator: Operator,
    constant: i64,
    value: Argument,
    /// What `value` held then.
    held: Expression,
}

/// Finds the candidates of each operation, in the order written.
pub struct Finder<'a> {
    module: &'a Module,
    function: &'a Function,
    assignments: SecondaryMap<ValueId, Vec<OperationId>>,
    combinations: SecondaryMap<ValueId, Option<Combination>>,
}

impl<'a> Finder<'a> {
    pub fn new(module: &'a Module, function: &'a Function) -> Self {
        Self { module, function, assignments: function.assignments(), combinations: SecondaryMap::new() }
    }

    /// Whether a value keeps its meaning once it has one.
    pub fn is_settled(&self, value: ValueId) -> bool {
        self.assignments[value].len() <= 1
    }

    pub fn candidates(&mut self, symbols: &mut Symbols, operation: OperationId) -> Vec<Candidate> {
        let action = &self.function[operation].action;
        let result = action.result().filter(|&part| is_scalar(self.function, part) && self.is_settled(part.value));
        let Some(result) = result.map(|part| part.value) else { return Vec::new() };
        let shapes = match *action {
            Action::Gep { base, index, scale, .. } => {
                vec![(Form::Gep(self.module.space(self.function, base)), base.into(), scale, index)]
            }
            Action::Compute { operator, ref arguments, .. } => match **arguments {
                [left, right] => {
                    self.remember(symbols, result, operator, left, right);
                    let orders = [(left, right), (right, left)].into_iter().take(if left == right { 1 } else { 2 });
                    orders.filter_map(|(left, right)| self.shape(symbols, operator, left, right)).collect()
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        let candidate = |(form, base, index, stride_value): (Form, Argument, i64, Argument)| {
            let (base, stride) = (symbols.argument(base)?, symbols.argument(stride_value)?);
            Some(Candidate { result, form, base, index, stride, stride_value, link: None })
                .filter(|_| word(index) == index)
        };
        shapes.into_iter().filter_map(candidate).collect()
    }

    fn shape(
        &self,
        symbols: &Symbols,
        operator: Operator,
        left: Argument,
        right: Argument,
    ) -> Option<(Form, Argument, i64, Argument)> {
        let through = |argument: Argument, wanted: Operator| {
            let found = self.combinations[argument.part()?.value].as_ref()?;
            let is_unchanged = symbols.value(found.value.part()?.value) == Some(&found.held);
            (found.operator == wanted && is_unchanged).then_some((found.constant, found.value))
        };
        match operator {
            Operator::Add => {
                let (index, stride) = through(right, Operator::Mul).unwrap_or((1, right));
                Some((Form::Add, left, index, stride))
            }
            Operator::Mul => {
                let (index, base) = through(left, Operator::Add).unwrap_or((0, left));
                Some((Form::Mul, base, index, right))
            }
            _ => None,
        }
    }

    fn remember(
        &mut self,
        symbols: &mut Symbols,
        result: ValueId,
        operator: Operator,
        left: Argument,
        right: Argument,
    ) {
        let found = match (operator, constant(left), constant(right)) {
            (Operator::Shl, None, Some(shift)) => shift_factor(shift).map(|factor| (Operator::Mul, factor, left)),
            (Operator::Add | Operator::Mul, None, Some(constant)) => Some((operator, constant, left)),
            (Operator::Add | Operator::Mul, Some(constant), None) => Some((operator, constant, right)),
            _ => None,
        };
        self.combinations[result] = found.and_then(|(operator, constant, value)| {
            Some(Combination { operator, constant, value, held: symbols.argument(value)? })
        });
    }
}
