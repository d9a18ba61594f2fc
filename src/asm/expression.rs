//! The assembler's constant expressions.

use rustc_hash::FxHashMap;

/// The symbols whose values are known.
pub type SymbolValues = FxHashMap<String, i64>;

const MAX_DEPTH: u32 = 64;

/// Each operator with its precedence, which is not C's. Longer spellings come first.
/// Models `getGNUBinOpPrecedence` (AsmParser.cpp).
#[rustfmt::skip]
const OPERATORS: [(&str, u8); 19] = [
    ("||", 1), ("&&", 2), ("<<", 6), (">>", 6), ("==", 3), ("!=", 3), ("<>", 3), ("<=", 3), (">=", 3), ("<", 3), (">", 3),
    ("+", 4), ("-", 4), ("|", 5), ("^", 5), ("&", 5), ("*", 6), ("/", 6), ("%", 6),
];

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_.$".contains(character)
}

/// The name or number that a text starts with, and the rest.
pub fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|character| !is_name_character(character)).unwrap_or(text.len()))
}

/// None for what is malformed, or is known only to the linker.
pub fn evaluate(text: &str, symbols: &SymbolValues) -> Option<i64> {
    let mut evaluator = Evaluator { rest: text, symbols };
    let value = evaluator.binary(1, 0)?;
    evaluator.rest.trim().is_empty().then_some(value)
}

struct Evaluator<'a> {
    rest: &'a str,
    symbols: &'a SymbolValues,
}

impl Evaluator<'_> {
    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(token);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn binary(&mut self, weakest: u8, depth: u32) -> Option<i64> {
        let mut value = self.unary(depth)?;
        loop {
            let next = OPERATORS.iter().find(|(operator, _)| self.rest.trim_start().starts_with(operator));
            let Some(&(operator, precedence)) = next.filter(|&&(_, precedence)| precedence >= weakest) else {
                return Some(value);
            };
            self.eat(operator);
            value = apply(operator, value, self.binary(precedence + 1, depth + 1)?)?;
        }
    }

    fn unary(&mut self, depth: u32) -> Option<i64> {
        if depth > MAX_DEPTH {
            return None;
        }
        let first = self.rest.trim_start().chars().next()?;
        if is_name_character(first) {
            let (name, rest) = split_name(self.rest.trim_start());
            self.rest = rest;
            return if first.is_ascii_digit() { integer(name) } else { self.symbols.get(name).copied() };
        }
        self.rest = &self.rest.trim_start()[first.len_utf8()..];
        match first {
            '(' => self.binary(1, depth + 1).filter(|_| self.eat(")")),
            '+' => self.unary(depth + 1),
            '-' => self.unary(depth + 1).map(i64::wrapping_neg),
            '~' => self.unary(depth + 1).map(|value| !value),
            '!' => self.unary(depth + 1).map(|value| i64::from(value == 0)),
            _ => None,
        }
    }
}

fn integer(text: &str) -> Option<i64> {
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(u64::cast_signed)
}

fn apply(operator: &str, left: i64, right: i64) -> Option<i64> {
    // A comparison that holds is all ones.
    let truth = |holds: bool| -i64::from(holds);
    Some(match operator {
        "||" => i64::from(left != 0 || right != 0),
        "&&" => i64::from(left != 0 && right != 0),
        "==" => truth(left == right),
        "!=" | "<>" => truth(left != right),
        "<=" => truth(left <= right),
        ">=" => truth(left >= right),
        "<" => truth(left < right),
        ">" => truth(left > right),
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        "*" => left.wrapping_mul(right),
        "/" => left.checked_div(right)?,
        "%" => left.checked_rem(right)?,
        "<<" => left.checked_shl(right.try_into().ok()?)?,
        ">>" => left.cast_unsigned().checked_shr(right.try_into().ok()?)?.cast_signed(),
        _ => unreachable!("every operator has an arm"),
    })
}
