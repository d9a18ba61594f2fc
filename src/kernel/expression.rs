//! Polynomials over a function's integer values, in one canonical form.

use std::collections::BTreeMap;

use smallvec::SmallVec;
use winnow::ascii::{alphanumeric1, space0};
use winnow::combinator::{alt, delimited, repeat};
use winnow::token::{one_of, take_while};
use winnow::{Parser, Result as Parsed};

use super::ids::KernelValueId;
use crate::diagnostic::{Diagnostic, Result};

/// Arithmetic whose result would pass these limits fails, as on overflow.
const MAX_TERMS: usize = 256;
const MAX_DEGREE: usize = 8;
const MAX_PARENTHESES: usize = 32;

/// The symbols of one term, in ascending order and repeated for powers. Empty in the constant term.
pub type Factors = SmallVec<[KernelValueId; 4]>;

/// A sum of terms, none with a coefficient of zero, so that equal polynomials compare equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expression(BTreeMap<Factors, i64>);

impl From<i64> for Expression {
    fn from(constant: i64) -> Self {
        Self::term(constant, [])
    }
}

impl From<KernelValueId> for Expression {
    fn from(symbol: KernelValueId) -> Self {
        Self::term(1, [symbol])
    }
}

impl Expression {
    pub fn term(coefficient: i64, factors: impl IntoIterator<Item = KernelValueId>) -> Self {
        let mut factors: Factors = factors.into_iter().collect();
        factors.sort_unstable();
        if coefficient == 0 { Self::default() } else { Self(BTreeMap::from([(factors, coefficient)])) }
    }

    /// The sum of terms whose factors are each in ascending order.
    pub fn sum(terms: impl IntoIterator<Item = (Factors, i64)>) -> Option<Self> {
        let mut sum = BTreeMap::<Factors, i64>::new();
        for (factors, coefficient) in terms {
            debug_assert!(factors.is_sorted(), "equal terms must have equal keys");
            let total = sum.entry(factors).or_default();
            *total = total.checked_add(coefficient)?;
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        (sum.len() <= MAX_TERMS && sum.keys().all(|factors| factors.len() <= MAX_DEGREE)).then_some(Self(sum))
    }

    /// Each term's factors and coefficient, the constant term first.
    pub fn terms(&self) -> impl Iterator<Item = (&Factors, i64)> {
        self.0.iter().map(|(factors, &coefficient)| (factors, coefficient))
    }

    /// Every mention of a symbol, repeats included.
    pub fn symbols(&self) -> impl Iterator<Item = KernelValueId> {
        self.0.keys().flatten().copied()
    }

    pub fn constant_term(&self) -> i64 {
        self.0.get([].as_slice()).copied().unwrap_or(0)
    }

    /// Its value, if it has no symbols.
    pub fn as_constant(&self) -> Option<i64> {
        self.symbols().next().is_none().then(|| self.constant_term())
    }

    /// The terms whose factors pass the test.
    pub fn filter(&self, keep: impl Fn(&Factors) -> bool) -> Self {
        Self(self.owned_terms().filter(|(factors, _)| keep(factors)).collect())
    }

    pub fn checked_add(&self, other: &Self) -> Option<Self> {
        Self::sum(self.owned_terms().chain(other.owned_terms()))
    }

    pub fn checked_sub(&self, other: &Self) -> Option<Self> {
        let negated = other.terms().map(|(factors, coefficient)| Some((factors.clone(), coefficient.checked_neg()?)));
        Self::sum(self.owned_terms().chain(negated.collect::<Option<Vec<_>>>()?))
    }

    pub fn checked_mul(&self, other: &Self) -> Option<Self> {
        let mut products = Vec::new();
        for (left, left_coefficient) in self.terms() {
            for (right, right_coefficient) in other.terms() {
                let factors = left.iter().chain(right).copied();
                products.extend(Self::term(left_coefficient.checked_mul(right_coefficient)?, factors).0);
            }
        }
        Self::sum(products)
    }

    /// Replaces each symbol for which `replacement` has an expression.
    pub fn substitute(&self, replacement: impl Fn(KernelValueId) -> Option<Self>) -> Option<Self> {
        self.terms().try_fold(Self::default(), |sum, (factors, coefficient)| {
            let product = factors.iter().try_fold(Self::from(coefficient), |product, &symbol| {
                product.checked_mul(&replacement(symbol).unwrap_or_else(|| symbol.into()))
            })?;
            sum.checked_add(&product)
        })
    }

    /// The same polynomial over other symbols. `rename` must give different symbols for different ones.
    pub fn renamed(&self, rename: impl Fn(KernelValueId) -> KernelValueId) -> Self {
        let term =
            |(factors, coefficient): (&Factors, i64)| Self::term(coefficient, factors.iter().map(|&s| rename(s)));
        Self(self.terms().flat_map(|old| term(old).0).collect())
    }

    #[cfg(test)]
    pub fn evaluate(&self, value: impl Fn(KernelValueId) -> Option<i64>) -> Option<i64> {
        self.terms().try_fold(0_i64, |sum, (factors, coefficient)| {
            sum.checked_add(factors.iter().try_fold(coefficient, |product, &s| product.checked_mul(value(s)?))?)
        })
    }

    /// Text that [`Self::parse`] reads back. Its order depends only on the names, highest degree first.
    pub fn text<'a>(&self, name: impl Fn(KernelValueId) -> &'a str) -> String {
        let mut terms: Vec<(Vec<&str>, i64)> = self
            .terms()
            .map(|(factors, coefficient)| (factors.iter().map(|&s| name(s)).collect(), coefficient))
            .collect();
        terms.iter_mut().for_each(|(names, _)| names.sort_unstable());
        terms.sort_by(|(one, _), (other, _)| other.len().cmp(&one.len()).then_with(|| one.cmp(other)));
        let mut text = String::new();
        for (mut names, coefficient) in terms {
            text += match (text.is_empty(), coefficient < 0) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            let magnitude = coefficient.unsigned_abs().to_string();
            if names.is_empty() || magnitude != "1" {
                names.insert(0, &magnitude);
            }
            text += &names.join("*");
        }
        if text.is_empty() { "0".to_owned() } else { text }
    }

    /// Reads text such as `-k*i + 2*(k + 1)`; `symbol` gives the value that a name stands for.
    pub fn parse(text: &str, symbol: impl Fn(&str) -> Result<KernelValueId>) -> Result<Self> {
        let malformed = || {
            Diagnostic::new(format!("`{}` is not an expression", text.trim()))
                .help("write integers and names joined by `+`, `-`, `*` and parentheses, as in `2*k + 1`")
        };
        if text.matches('(').count() > MAX_PARENTHESES {
            return Err(Diagnostic::limit(format!("an expression may have at most {MAX_PARENTHESES} parentheses")));
        }
        expand(&sum.parse(text).map_err(|_| malformed())?, &symbol)
    }

    fn owned_terms(&self) -> impl Iterator<Item = (Factors, i64)> {
        self.terms().map(|(factors, coefficient)| (factors.clone(), coefficient))
    }
}

/// Reads a decimal or `0x` hexadecimal integer, with an optional minus sign.
pub fn parse_integer(text: &str) -> Option<i64> {
    match text.split_once("0x") {
        Some((sign @ ("" | "-"), digits)) => i64::from_str_radix(&format!("{sign}{digits}"), 16).ok(),
        _ => text.parse().ok(),
    }
}

/// An expression as written: a sum of products.
type WrittenSum<'a> = Vec<Vec<WrittenFactor<'a>>>;

enum WrittenFactor<'a> {
    Number(i64),
    Name(&'a str),
    Group(WrittenSum<'a>),
}

fn sum<'a>(input: &mut &'a str) -> Parsed<WrittenSum<'a>> {
    let mut terms = vec![product(input)?];
    // A minus sign is left for the product to read as a factor of -1.
    while input.starts_with(['+', '-']) {
        *input = input.strip_prefix('+').unwrap_or(input);
        terms.push(product(input)?);
    }
    Ok(terms)
}

fn product<'a>(input: &mut &'a str) -> Parsed<Vec<WrittenFactor<'a>>> {
    let mut factors = Vec::new();
    loop {
        let signs: usize = repeat(0.., (space0, '-')).parse_next(input)?;
        if signs % 2 == 1 {
            factors.push(WrittenFactor::Number(-1));
        }
        let name = (
            one_of(|c: char| c.is_alphabetic() || c == '_'),
            take_while(0.., |c: char| c.is_alphanumeric() || c == '_'),
        );
        let factor = alt((
            name.take().map(WrittenFactor::Name),
            alphanumeric1.verify_map(parse_integer).map(WrittenFactor::Number),
            delimited('(', sum, ')').map(WrittenFactor::Group),
        ));
        factors.push(delimited(space0, factor, space0).parse_next(input)?);
        match input.strip_prefix('*') {
            Some(rest) => *input = rest,
            None => return Ok(factors),
        }
    }
}

fn expand(written: &WrittenSum, symbol: &impl Fn(&str) -> Result<KernelValueId>) -> Result<Expression> {
    let too_large = || {
        Diagnostic::limit("the expression is too large")
            .help(format!("the limits are {MAX_TERMS} terms, {MAX_DEGREE} names in a term, and 64-bit coefficients"))
    };
    written.iter().try_fold(Expression::default(), |sum, factors| {
        let product = factors.iter().try_fold(Expression::from(1), |product, factor| {
            let factor = match factor {
                WrittenFactor::Number(number) => Expression::from(*number),
                WrittenFactor::Name(name) => symbol(name)?.into(),
                WrittenFactor::Group(inner) => expand(inner, symbol)?,
            };
            product.checked_mul(&factor).ok_or_else(too_large)
        })?;
        sum.checked_add(&product).ok_or_else(too_large)
    })
}
