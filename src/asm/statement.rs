//! The words of one instruction: its mnemonic, its operands and its modifiers.

use smallvec::SmallVec;

use super::expression::{SymbolValues, evaluate, split_name};
use super::registers::registers_in;
use crate::diagnostic::{Diagnostic, Result};
use crate::target::{PhysicalRegister, Target};

/// In bytes. No instruction comes near it, and it bounds all work on one.
const MAX_LENGTH: usize = 4096;

pub struct WrittenOperand<'a> {
    pub text: &'a str,
    /// An address such as `8(%r1,%r2)` has several, and a constant has none.
    pub registers: SmallVec<[PhysicalRegister; 2]>,
    /// A constant's value, or an address's displacement.
    pub value: Option<i64>,
}

pub struct AssemblyStatement<'a> {
    pub mnemonic: &'a str,
    pub operands: Vec<WrittenOperand<'a>>,
    /// `offset:16`, `vmcnt(0)` or `offen`, each as its name and the text of its value.
    pub modifiers: Vec<(&'a str, &'a str)>,
}

impl<'a> AssemblyStatement<'a> {
    pub fn parse(text: &'a str, target: &Target, symbols: &SymbolValues) -> Result<Self> {
        if text.len() > MAX_LENGTH {
            return Err(Diagnostic::limit(format!("this statement is longer than the limit of {MAX_LENGTH} bytes")));
        }
        let (mnemonic, rest) = split_name(text);
        if mnemonic.is_empty() || mnemonic.starts_with(|first: char| first.is_ascii_digit()) {
            return Err(Diagnostic::new("expected an instruction, a directive or a label"));
        }
        let mut statement = Self { mnemonic, operands: Vec::new(), modifiers: Vec::new() };
        for word in split_operands(rest) {
            let (name, after) = split_name(word);
            if let Some(value) = after.trim_start().strip_prefix(':') {
                statement.modifiers.push((name, value.trim()));
                continue;
            }
            let registers = registers_in(word, target, symbols)?;
            let argument = after.trim_start().strip_prefix('(').and_then(|inside| inside.strip_suffix(')'));
            if let Some(argument) = argument.filter(|_| registers.is_empty() && is_call(word)) {
                statement.modifiers.push((name, argument));
            } else if target.assembly.flags.iter().any(|flag| flag == word) {
                statement.modifiers.push((word, "1"));
            } else {
                let constant =
                    if registers.is_empty() { Some(word) } else { word.rsplit_once('(').map(|parts| parts.0) };
                let value = constant.and_then(|constant| evaluate(constant, symbols));
                statement.operands.push(WrittenOperand { text: word, registers, value });
            }
        }
        Ok(statement)
    }

    /// Whether a word is one of its modifiers, their values, or its operands.
    pub fn mentions(&self, word: &str) -> bool {
        self.modifiers.iter().any(|&(name, value)| name == word || value == word)
            || self.operands.iter().any(|operand| operand.text == word)
    }

    pub fn modifier(&self, name: &str) -> Option<&'a str> {
        self.modifiers.iter().find(|&&(found, _)| found == name).map(|&(_, value)| value)
    }
}

/// Whether a text starts like `vmcnt(`.
fn is_call(text: &str) -> bool {
    let (name, rest) = split_name(text);
    name.starts_with(|first: char| first.is_ascii_alphabetic()) && rest.trim_start().starts_with('(')
}

/// Splits at commas, and at blanks that do not lie within an expression.
pub fn split_operands(mut text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut follows_call = false;
    loop {
        // `&` and `|` may join `vmcnt(0)` and its like.
        let is_gap = |character: char| character.is_whitespace() || character == ',';
        text = text.trim_start_matches(|character| is_gap(character) || follows_call && "&|".contains(character));
        if text.is_empty() {
            return words;
        }
        let (word, rest) = text.split_at(word_end(text));
        follows_call = is_call(word) && !rest.starts_with(',');
        words.push(word.trim_end());
        text = rest;
    }
}

fn word_end(text: &str) -> usize {
    // The bars of `|v0|` are no operators.
    let operators = if text.trim_start_matches('-').starts_with('|') { "" } else { "+-*/&|^<>=:" };
    let ends_with_bracket = is_call(text);
    let mut depth = 0_usize;
    let mut previous = ' ';
    for (position, character) in text.char_indices() {
        match character {
            '(' | '[' => depth += 1,
            ')' if depth == 1 && ends_with_bracket => return position + 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            ',' if depth == 0 => return position,
            _ if depth == 0 && !ends_with_bracket && character.is_whitespace() && !previous.is_whitespace() => {
                let next = text[position..].trim_start().chars().next();
                if !operators.contains(previous) && !next.is_some_and(|next| operators.contains(next) || next == '[') {
                    return position;
                }
            }
            _ => {}
        }
        previous = character;
    }
    text.len()
}
