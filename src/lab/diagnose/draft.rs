//! A finding whose cures have yet to be tried.

use super::change::Change;
use super::finding::{Cost, Culprit, Finding, FindingCause, FindingInstruction};
use super::hot_path::HotPath;
use crate::asm;
use crate::program::{InstId, SourceLine, short_name};

pub struct Draft {
    /// Its `help` is the advice for when none of the changes is a cure.
    pub finding: Finding,
    /// The least intrusive first.
    pub changes: Vec<Change>,
}

impl Draft {
    pub fn new(hot: &HotPath<'_>, cause: FindingCause, title: impl Into<String>) -> Self {
        let finding = Finding {
            function: hot.code.name.clone(),
            short_name: short_name(&hot.code.name),
            cause,
            severity: cause.severity(),
            title: title.into(),
            instructions: Vec::new(),
            cost: None,
            culprit: Culprit::Unknown,
            reason: String::new(),
            notes: Vec::new(),
            help: String::new(),
            cure: None,
            rejected: Vec::new(),
        };
        Self { finding, changes: Vec::new() }
    }

    /// Adds an instruction of the final code.
    pub fn cite(mut self, hot: &HotPath<'_>, id: InstId, role: impl Into<String>) -> Self {
        let (input, instruction) = (hot.input, &hot.code[id]);
        // A trace's code has no lines, and the compiler's assembly is no file of the user's.
        let has_own_lines = input.ir().is_none() && input.measured.is_none();
        let own_line = instruction.origin.filter(|_| has_own_lines);
        let own_line = own_line.map(|origin| SourceLine { file: input.name.clone(), line: origin.line });
        self.finding.instructions.push(FindingInstruction {
            id,
            text: asm::print(&input.target, hot.code, id),
            source: input.source_line(instruction).or(own_line),
            role: role.into(),
        });
        self
    }

    pub fn cost(mut self, cost: Cost) -> Self {
        self.finding.cost = Some(cost);
        self
    }

    pub fn blame(mut self, culprit: Culprit, reason: impl Into<String>) -> Self {
        self.finding.culprit = culprit;
        self.finding.reason = reason.into();
        self
    }

    pub fn note(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.finding.notes.extend(notes);
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.finding.help = help.into();
        self
    }

    /// A change is absent where the user has no way to ask for it.
    pub fn try_changes(mut self, changes: impl IntoIterator<Item = Option<Change>>) -> Self {
        self.changes.extend(changes.into_iter().flatten());
        self
    }

    pub fn share(&self) -> f64 {
        self.finding.cost.map_or(0.0, |cost| cost.share)
    }
}
