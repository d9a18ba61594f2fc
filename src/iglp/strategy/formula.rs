//! Integer arithmetic over a region's counts, such as `max(1, mfma / ds_read)`.

use winnow::ascii::{digit1, multispace0};
use winnow::combinator::{alt, delimited, opt, preceded, separated_pair};
use winnow::token::take_while;
use winnow::{Parser, Result as Parsed};

use crate::diagnostic::{Diagnostic, Result};

/// Bounds the depth of the parser and of the tree.
const MAX_LENGTH: usize = 200;

type BinaryOperator = fn(i64, i64) -> Option<i64>;

/// From the loosest to the tightest. A comparison gives 1 or 0.
const OPERATORS: [&[(&str, BinaryOperator)]; 3] = [
    &[
        ("==", |left, right| Some((left == right).into())),
        ("!=", |left, right| Some((left != right).into())),
        ("<=", |left, right| Some((left <= right).into())),
        (">=", |left, right| Some((left >= right).into())),
        ("<", |left, right| Some((left < right).into())),
        (">", |left, right| Some((left > right).into())),
    ],
    &[("+", i64::checked_add), ("-", i64::checked_sub)],
    &[("*", i64::checked_mul), ("/", i64::checked_div_euclid), ("%", i64::checked_rem_euclid)],
];

const FUNCTIONS: [(&str, BinaryOperator); 3] = [
    ("min", |left, right| Some(left.min(right))),
    ("max", |left, right| Some(left.max(right))),
    ("ceil_div", |left, right| left.checked_neg()?.checked_div_euclid(right)?.checked_neg()),
];

#[derive(Clone, Debug)]
pub struct Formula {
    pub text: String,
    term: FormulaTerm,
}

#[derive(Clone, Debug)]
enum FormulaTerm {
    Number(i64),
    Name(String),
    Apply(BinaryOperator, Box<[FormulaTerm; 2]>),
}

impl Formula {
    /// `known` are the names that it may use, in lower case.
    pub fn parse(text: &str, known: &[String]) -> Result<Self> {
        if text.len() > MAX_LENGTH {
            let error = Diagnostic::limit(format!("a formula may have at most {MAX_LENGTH} characters"));
            return Err(error.help("name a part of it under `counts`"));
        }
        let text = text.trim().to_ascii_lowercase();
        let term = (|input: &mut &str| binary(input, 0)).parse(&text).map_err(|_| {
            Diagnostic::new(format!("`{text}` is not a formula"))
                .help("use whole numbers, counts, + - * / %, comparisons, min(a, b), max(a, b) and ceil_div(a, b)")
        })?;
        let formula = Self { text, term };
        match formula.names().into_iter().find(|name| !known.iter().any(|known| known == name)) {
            Some(name) => Err(Diagnostic::unknown("count", name, known.iter().map(String::as_str))),
            None => Ok(formula),
        }
    }

    /// Each name that it uses, once.
    pub fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        let mut pending = vec![&self.term];
        while let Some(term) = pending.pop() {
            match term {
                FormulaTerm::Name(name) if !names.contains(&name.as_str()) => names.push(name),
                FormulaTerm::Apply(_, operands) => pending.extend(operands.iter().rev()),
                _ => {}
            }
        }
        names
    }

    /// Nothing on overflow or division by zero.
    pub fn evaluate(&self, value: &impl Fn(&str) -> Option<i64>) -> Option<i64> {
        self.term.evaluate(value)
    }
}

impl FormulaTerm {
    fn evaluate(&self, value: &impl Fn(&str) -> Option<i64>) -> Option<i64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Name(name) => value(name),
            Self::Apply(operation, operands) => operation(operands[0].evaluate(value)?, operands[1].evaluate(value)?),
        }
    }
}

pub fn is_name(text: &str) -> bool {
    name.parse(text).is_ok()
}

fn name<'a>(input: &mut &'a str) -> Parsed<&'a str> {
    let word = take_while(1.., |letter: char| letter.is_ascii_alphanumeric() || letter == '_');
    word.verify(|word: &str| !word.starts_with(|first: char| first.is_ascii_digit())).parse_next(input)
}

fn binary(input: &mut &str, level: usize) -> Parsed<FormulaTerm> {
    let Some(operators) = OPERATORS.get(level) else {
        return delimited(multispace0, operand, multispace0).parse_next(input);
    };
    let mut term = binary(input, level + 1)?;
    while let Some((symbol, operation)) = operators.iter().find(|(symbol, _)| input.starts_with(symbol)) {
        *input = &input[symbol.len()..];
        term = FormulaTerm::Apply(*operation, Box::new([term, binary(input, level + 1)?]));
    }
    Ok(term)
}

fn operand(input: &mut &str) -> Parsed<FormulaTerm> {
    let whole = |input: &mut &str| binary(input, 0);
    let arguments = delimited((multispace0, '('), separated_pair(whole, ',', whole), ')');
    let named = (name, opt(arguments)).verify_map(|(name, arguments)| match arguments {
        Some(pair) => {
            Some(FormulaTerm::Apply(FUNCTIONS.iter().find(|(known, _)| *known == name)?.1, Box::new(pair.into())))
        }
        None => Some(FormulaTerm::Name(name.to_owned())),
    });
    let negated = preceded(('-', multispace0), operand);
    let negated = negated.map(|term| FormulaTerm::Apply(i64::checked_sub, Box::new([FormulaTerm::Number(0), term])));
    alt((digit1.parse_to().map(FormulaTerm::Number), named, delimited('(', whole, ')'), negated)).parse_next(input)
}
