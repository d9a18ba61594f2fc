//! Integer values as linear expressions, and constant bounds on those.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::ir::body::IrBody;
use crate::ir::instruction::IrInstruction;
use crate::ir::operand::IrOperand;

/// How many definitions one expression may look through. Values form a DAG, so its tree can be exponential.
const MAX_EXPANSIONS: usize = 200;
/// How many selects, phis, minima and maxima a bound may look through, one inside the other.
const MAX_CASE_DEPTH: u32 = 3;
/// The most incoming values of a phi that are tried.
const MAX_CASES: usize = 4;
/// The highest work-item id in the largest workgroup.
const MAX_WORKITEM_ID: i64 = 1023;

/// What an expression does not look into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atom<'a> {
    Value(&'a str),
    /// What the named division or mask drops from its operand: from 0 to `most`.
    Remainder {
        of: &'a str,
        most: i64,
    },
}

/// `constant`, plus each atom times its coefficient. Models `SCEVAddExpr` (ScalarEvolutionExpressions.h).
#[derive(Clone, Debug, Default)]
pub struct LinearExpression<'a> {
    pub constant: i64,
    /// No coefficient is zero.
    pub terms: IndexMap<Atom<'a>, i64>,
}

impl<'a> LinearExpression<'a> {
    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// Takes a term out, and gives its coefficient.
    pub fn remove(&mut self, name: &'a str) -> Option<i64> {
        self.terms.shift_remove(&Atom::Value(name))
    }

    fn add_atom(&mut self, atom: Atom<'a>, scale: i64) -> Option<()> {
        let coefficient = self.terms.entry(atom).or_default();
        *coefficient = coefficient.checked_add(scale)?;
        if *coefficient == 0 {
            self.terms.shift_remove(&atom);
        }
        Some(())
    }
}

/// The instruction that defines each integer and pointer of a function.
pub struct Definitions<'a>(FxHashMap<&'a str, &'a IrInstruction<'a>>);

/// A value that is one of several.
enum Cases<'a> {
    /// A select or a phi.
    Any(Vec<IrOperand<'a>>),
    Minimum(Vec<IrOperand<'a>>),
    Maximum(Vec<IrOperand<'a>>),
}

/// A phi's incoming values, without the `poison` that the structurizer gives it on paths that do not use it.
pub fn defined_incoming<'a>(phi: &IrInstruction<'a>) -> Vec<IrOperand<'a>> {
    phi.incoming().map(|(value, _)| value).filter(|value| !matches!(value.value, "undef" | "poison")).collect()
}

impl<'a> Definitions<'a> {
    pub fn new(body: &'a IrBody<'a>) -> Self {
        let scalars = body.instructions.iter().filter(|instruction| !instruction.is_data());
        let mut definitions = FxHashMap::with_capacity_and_hasher(scalars.clone().count(), FxBuildHasher);
        definitions.extend(scalars.filter_map(|instruction| Some((instruction.result?, instruction))));
        Self(definitions)
    }

    pub fn of(&self, value: IrOperand) -> Option<&'a IrInstruction<'a>> {
        self.0.get(value.local()?).copied()
    }

    /// `sum`, plus each value times its scale. Nothing if that overflows or is too large to follow.
    pub fn expand(
        &self,
        mut sum: LinearExpression<'a>,
        values: &[(IrOperand<'a>, i64)],
    ) -> Option<LinearExpression<'a>> {
        let mut pending = values.to_vec();
        for _ in 0..MAX_EXPANSIONS {
            let Some((value, scale)) = pending.pop() else { return Some(sum) };
            if let Some(constant) = value.integer() {
                sum.constant = sum.constant.checked_add(constant.checked_mul(scale)?)?;
                continue;
            }
            let name = value.local().unwrap_or(value.value);
            match self.of(value).and_then(|definition| summands(definition, scale)) {
                Some(Summands { values, remainder }) => {
                    pending.extend(values);
                    if let Some((most, scale)) = remainder {
                        sum.add_atom(Atom::Remainder { of: name, most }, scale)?;
                    }
                }
                None => sum.add_atom(Atom::Value(name), scale)?,
            }
        }
        None
    }

    /// A constant that the expression never exceeds. Models `ScalarEvolution::getSignedRangeMax` (ScalarEvolution.h).
    pub fn upper_bound(&self, expression: &LinearExpression<'a>) -> Option<i64> {
        self.bound_by_cases(expression, MAX_CASE_DEPTH)
    }

    fn bound_by_cases(&self, expression: &LinearExpression<'a>, depth: u32) -> Option<i64> {
        if let Some(bound) = self.bound_by_ranges(expression) {
            return Some(bound);
        }
        let depth = depth.checked_sub(1)?;
        // Putting a case in its value's place lets terms cancel, as in `min(start + 128, n) - start`.
        let (name, cases) = expression.terms.keys().find_map(|atom| match *atom {
            Atom::Value(name) => Some((name, cases(self.0.get(name)?)?)),
            Atom::Remainder { .. } => None,
        })?;
        let mut rest = expression.clone();
        let scale = rest.remove(name).expect("the name is that of a term");
        let bound_with =
            |&value: &IrOperand<'a>| self.bound_by_cases(&self.expand(rest.clone(), &[(value, scale)])?, depth);
        match cases {
            Cases::Minimum(values) if scale > 0 => values.iter().filter_map(bound_with).min(),
            Cases::Maximum(values) if scale < 0 => values.iter().filter_map(bound_with).min(),
            Cases::Any(values) | Cases::Minimum(values) | Cases::Maximum(values) => {
                values.iter().map(bound_with).collect::<Option<Vec<_>>>()?.into_iter().max()
            }
        }
    }

    fn bound_by_ranges(&self, expression: &LinearExpression<'a>) -> Option<i64> {
        let mut bound = expression.constant;
        for (atom, &scale) in &expression.terms {
            let (least, most) = match *atom {
                Atom::Remainder { most, .. } => (0, most),
                Atom::Value(name) => range(self.0.get(name)?)?,
            };
            bound = bound.checked_add(scale.checked_mul(if scale > 0 { most } else { least })?)?;
        }
        Some(bound)
    }
}

/// A multiple of an instruction's result, as a sum.
struct Summands<'a> {
    /// Each with its scale.
    values: Vec<(IrOperand<'a>, i64)>,
    /// The greatest that the remainder can be, and its scale.
    remainder: Option<(i64, i64)>,
}

fn summands<'a>(definition: &IrInstruction<'a>, scale: i64) -> Option<Summands<'a>> {
    let exact = |values| Some(Summands { values, remainder: None });
    if definition.opcode == "phi" {
        let [only] = defined_incoming(definition)[..] else { return None };
        return exact(vec![(only, scale)]);
    }
    let mut operands = definition.operands();
    let left = operands.next()?;
    if matches!(definition.opcode, "zext" | "sext" | "trunc" | "freeze") {
        return exact(vec![(left, scale)]);
    }
    let right = operands.next()?;
    let power_of_two = || 2_i64.checked_pow(right.integer()?.try_into().ok()?);
    // `divisor * (left / divisor)` is `left` less a remainder, which is how the bounds of an unrolled loop are made.
    let rounded_down = |divisor: i64, scale: i64| {
        Some(Summands { values: vec![(left, scale)], remainder: Some((divisor - 1, scale.checked_neg()?)) })
    };
    let quotient = |divisor: i64| {
        if divisor > 0 && scale % divisor == 0 { rounded_down(divisor, scale / divisor) } else { None }
    };
    match definition.opcode {
        "add" => exact(vec![(left, scale), (right, scale)]),
        "or" if definition.has_keyword("disjoint") => exact(vec![(left, scale), (right, scale)]),
        "sub" => exact(vec![(left, scale), (right, scale.checked_neg()?)]),
        "mul" => exact(vec![(left, scale.checked_mul(right.integer()?)?)]),
        "shl" => exact(vec![(left, scale.checked_mul(power_of_two()?)?)]),
        "lshr" | "ashr" => quotient(power_of_two()?),
        "udiv" | "sdiv" => quotient(right.integer()?),
        "and" => rounded_down(alignment_of_mask(right)?, scale),
        _ => None,
    }
}

/// The power of two that a mask rounds down to. It may clear the sign bit too, as the optimiser makes it do
/// for a value that is not negative.
fn alignment_of_mask(mask: IrOperand) -> Option<i64> {
    let bits: u32 = mask.ty.strip_prefix('i')?.parse().ok().filter(|bits| (2..=64).contains(bits))?;
    let mask = mask.integer()?;
    let alignment = 2_i64.checked_pow(mask.trailing_zeros())?;
    let magnitude_bits = i64::MAX >> (64 - bits);
    ((mask | (alignment - 1)) & magnitude_bits == magnitude_bits).then_some(alignment)
}

/// The least and the greatest value of a result, whatever its operands are.
fn range(definition: &IrInstruction) -> Option<(i64, i64)> {
    if definition.callee().is_some_and(|callee| callee.starts_with("llvm.amdgcn.workitem.id.")) {
        return Some((0, MAX_WORKITEM_ID));
    }
    let constant = definition.operands().nth(1)?.integer().filter(|&constant| constant > 0)?;
    match definition.opcode {
        "and" => Some((0, constant)),
        "urem" => Some((0, constant - 1)),
        "srem" => Some((1 - constant, constant - 1)),
        _ => None,
    }
}

fn cases<'a>(definition: &IrInstruction<'a>) -> Option<Cases<'a>> {
    match definition.opcode {
        "select" => Some(Cases::Any(definition.operands().skip(1).take(2).collect())),
        "phi" => Some(defined_incoming(definition)).filter(|values| values.len() <= MAX_CASES).map(Cases::Any),
        _ => match definition.callee()?.strip_prefix("llvm.")?.split('.').next()? {
            "smin" | "umin" => Some(Cases::Minimum(definition.arguments().take(2).collect())),
            "smax" | "umax" => Some(Cases::Maximum(definition.arguments().take(2).collect())),
            _ => None,
        },
    }
}
