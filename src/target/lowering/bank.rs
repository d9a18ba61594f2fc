//! The kinds of register that patterns speak of.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::diagnostic::{Diagnostic, Result};
use crate::target::{RegisterClass, Registers};

pub(super) const MAX_WORDS: u8 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BankId(pub(super) u8);

/// A kind of register that patterns speak of. Models `RegisterBank` (RegisterBank.h).
#[derive(Clone, Debug)]
pub struct Bank {
    /// The class of a register of one word, of two, and so on.
    pub classes: Vec<RegisterClass>,
    /// What MIR calls each of them.
    pub class_names: Vec<String>,
    pub width: u8,
    /// Whether several words share a register that can only be written whole.
    pub is_packed: bool,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct BankEntry {
    /// The register class of one word.
    class: String,
    /// The class of several words, in which `#` stands for their size in bits.
    tuple: Option<String>,
    /// The most words in one register. Without `tuple` they share one of `class`, which has no parts.
    words: Option<u8>,
    /// How many 32-bit parts of a register a word takes.
    width: Option<u8>,
}

pub(super) fn bank_named(banks: &IndexMap<String, Bank>, name: &str) -> Result<BankId> {
    let found = banks.get_index_of(name).map(|position| BankId(position as u8));
    found.ok_or_else(|| Diagnostic::unknown("bank", name, banks.keys().map(String::as_str)))
}

impl BankEntry {
    pub(super) fn resolve(&self, registers: &Registers) -> Result<Bank> {
        let words = self.words.unwrap_or(1);
        let width = self.width.unwrap_or(1);
        if !(1..=MAX_WORDS).contains(&words) || !(1..=2).contains(&width) {
            return Err(Diagnostic::new(format!("`words` must be from 1 to {MAX_WORDS}, and `width` 1 or 2")));
        }
        let class = |words: u8| {
            let tuple = self.tuple.as_ref().filter(|_| words > 1);
            let bits = 32 * u32::from(words * width);
            let name = tuple.map_or_else(|| self.class.clone(), |tuple| tuple.replace('#', &bits.to_string()));
            let parts = if tuple.is_some() { words * width } else { width };
            let found = registers.class(&name).filter(|class| class.size() >= parts.into());
            let missing = || Diagnostic::new(format!("`{name}` is not a register class of {parts} parts or more"));
            Ok((found.ok_or_else(missing)?, name))
        };
        let (classes, class_names) = (1..=words).map(class).collect::<Result<_>>()?;
        Ok(Bank { classes, class_names, width, is_packed: words > 1 && self.tuple.is_none() })
    }
}
