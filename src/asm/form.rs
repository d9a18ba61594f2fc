//! What all the forms that apply to one statement say together.

use indexmap::IndexMap;

use super::statement::AssemblyStatement;
use crate::target::{AssemblyForm, Destination, Opcode, Role, Target};

#[derive(Default)]
pub struct MergedForm<'a> {
    /// Of the written operands.
    pub roles: &'a [Role],
    pub opcode: Option<&'a str>,
    pub suffix: String,
    pub is_tied: bool,
    pub span: Option<u8>,
    pub is_run: bool,
    pub reads: Vec<&'a str>,
    pub writes: Vec<&'a str>,
    pub fields: Vec<(&'a str, i64)>,
    pub destination: Destination,
    pub is_padding: bool,
    packed: Option<&'a IndexMap<String, u32>>,
    has_counters: bool,
}

impl<'a> MergedForm<'a> {
    pub fn of_statement(forms: &[&'a AssemblyForm], statement: &AssemblyStatement) -> Self {
        let mut merged = Self::default();
        for form in forms {
            let is_register = |role: &Role| {
                let mut operands = merged.roles.iter().zip(&statement.operands);
                operands.any(|(found, operand)| found == role && !operand.registers.is_empty())
            };
            let is_mentioned = |word: &String| statement.mentions(word);
            if form.count.is_none_or(|count| count == statement.operands.len())
                && (form.with.0.is_empty() || form.with.0.iter().any(is_mentioned))
                && !form.without.0.iter().any(is_mentioned)
                && form.has.iter().all(is_register)
                && !form.lacks.iter().any(is_register)
            {
                merged.add(form);
            }
        }
        merged
    }

    pub fn add(&mut self, form: &'a AssemblyForm) {
        self.roles = form.operands.as_deref().unwrap_or(self.roles);
        self.opcode = form.opcode.as_deref().or(self.opcode);
        self.suffix += &form.suffix;
        self.is_tied |= form.tied;
        self.span = form.span.or(self.span);
        self.is_run |= form.run;
        self.reads.extend(form.reads.0.iter().map(String::as_str));
        self.writes.extend(form.writes.0.iter().map(String::as_str));
        self.fields.extend(form.fields.iter().map(|(name, &default)| (name.as_str(), default)));
        self.destination = form.destination.unwrap_or(self.destination);
        self.is_padding |= form.padding;
        self.has_counters |= form.counters;
        if !form.packed.is_empty() {
            self.packed = Some(&form.packed);
        }
    }

    /// The modifiers that make up its one immediate, each with its bits.
    pub fn packed_fields(&self, target: &'a Target, opcode: &Opcode) -> Option<&'a IndexMap<String, u32>> {
        if !self.has_counters {
            return self.packed;
        }
        let mut waits = target.hazards.waits.iter();
        waits
            .find(|wait| wait.opcode == opcode.name || wait.soft.as_ref() == Some(&opcode.name))
            .map(|wait| &wait.fields)
    }
}
