//! The opcodes that one input uses, each resolved once.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::rules::Rules;
use super::{Class, Opcode, Target, VariantPredicate};
use crate::diagnostic::Diagnostic;

/// Models `MCInstrInfo` (MCInstrInfo.h), filled on demand from the target's rules.
#[derive(Clone, Debug)]
pub struct Opcodes {
    rules: Arc<Rules>,
    named: FxHashMap<String, Arc<Opcode>>,
    assembly: FxHashMap<String, Arc<Opcode>>,
}

impl Opcodes {
    pub fn new(target: &Target) -> Self {
        Self { rules: target.rules.clone(), named: FxHashMap::default(), assembly: FxHashMap::default() }
    }

    pub fn get(&mut self, name: &str) -> Arc<Opcode> {
        if let Some(opcode) = self.named.get(name) {
            return opcode.clone();
        }
        let opcode = Arc::new(self.rules.resolve(name, None));
        self.named.insert(name.to_owned(), opcode.clone());
        opcode
    }

    /// `INLINEASM` as the target's rules see this text. The first word that they know decides, but
    /// plain arithmetic gives way to what follows, which it usually only prepares for.
    pub fn inline_asm(&mut self, text: &str) -> Arc<Opcode> {
        let mut found = self.get("INLINEASM");
        if self.rules.inline_asm.is_empty() {
            return found;
        }
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"._:".contains(letter));
        for word in words.filter(|word| word.starts_with(char::is_alphabetic)) {
            let resolve = || Arc::new(self.rules.resolve("INLINEASM", Some(word)));
            let opcode = self.assembly.entry(word.to_owned()).or_insert_with(resolve);
            match opcode.class {
                Class::InlineAsm => {}
                Class::Valu => found = opcode.clone(),
                _ => return opcode.clone(),
            }
        }
        found
    }

    /// The forms that an opcode takes under each condition on its operands; the first that holds decides.
    pub fn variants(&mut self, name: &str) -> Vec<(VariantPredicate, Arc<Opcode>)> {
        if !self.rules.variants.iter().any(|variant| variant.pattern.matches(name)) {
            return Vec::new();
        }
        let plain = self.get(name);
        self.rules.variants(&plain).map(|(condition, form)| (condition.clone(), Arc::new(form))).collect()
    }

    /// One for each opcode so far that no rule knows, in order of name.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let mut unknown: Vec<&String> =
            self.named.iter().filter(|(_, opcode)| !opcode.known).map(|(name, _)| name).collect();
        unknown.sort();
        unknown.into_iter().map(|name| Self::unknown(&format!("the opcode `{name}`"), name)).collect()
    }

    /// The warning for an opcode that no rule knows. `written` is what the input calls it.
    pub fn unknown(written: &str, name: &str) -> Diagnostic {
        let help = format!(
            "without one it can only be taken to have side effects; add a rule with its real class \
             to a target file that extends this one: `opcodes: [{{match: {name}, class: other}}]`"
        );
        Diagnostic::new(format!("no rule knows {written}")).help(help).warning()
    }
}
