//! Writes a program back into the text that it was read from.

use std::borrow::Cow;
use std::ops::Range;

use crate::ir::cursor::Cursor;
use crate::program::display;
use crate::program::{Function, InstId, Instruction, OperandFlags, Program, Register};
use crate::target::Target;

/// The flags that scheduling changes, in the order that llc prints them.
const LIVENESS: [(&str, OperandFlags); 3] =
    [("dead", OperandFlags::DEAD), ("killed", OperandFlags::KILLED), ("undef", OperandFlags::UNDEF)];

/// A register operand as it was written.
pub struct WrittenRegister {
    /// Where its flags start.
    pub start: usize,
    pub register: Register,
    pub flags: OperandFlags,
}

/// An instruction as it was written.
pub struct WrittenInstruction {
    pub line: u32,
    /// Its line, and the comments above it.
    pub lines: Range<usize>,
    /// Its line without the blanks around it.
    pub code: Range<usize>,
    pub mentions: Range<usize>,
    /// The line that closes its bundle.
    pub closing: Range<usize>,
}

/// Where the code lies in the text.
#[derive(Default)]
pub struct MirLayout {
    /// By function and block: the lines of its instructions.
    pub functions: Vec<Vec<Range<usize>>>,
    /// In the order of their lines.
    pub instructions: Vec<WrittenInstruction>,
}

impl MirLayout {
    pub fn find(&self, instruction: &Instruction) -> Option<&WrittenInstruction> {
        let position =
            self.instructions.binary_search_by_key(&instruction.origin?.line, |written| written.line).ok()?;
        self.instructions.get(position)
    }
}

pub struct MirWriter<'a> {
    pub text: &'a str,
    pub target: &'a Target,
    pub layout: &'a MirLayout,
    pub mentions: &'a [WrittenRegister],
    pub pieces: Vec<Cow<'a, str>>,
}

impl<'a> MirWriter<'a> {
    pub fn write(mut self, program: &Program) -> Vec<Cow<'a, str>> {
        let mut copied = 0;
        for (function, extents) in program.functions.iter().zip(&self.layout.functions) {
            for (block, extent) in function.blocks.values().zip(extents) {
                self.copy(copied..extent.start);
                for &id in &block.order {
                    self.bundle(function, id);
                }
                copied = extent.end;
            }
        }
        self.copy(copied..self.text.len());
        self.pieces
    }

    fn copy(&mut self, range: Range<usize>) {
        self.push(&self.text[range]);
    }

    fn push(&mut self, piece: impl Into<Cow<'a, str>>) {
        self.pieces.extend(Some(piece.into()).filter(|piece| !piece.is_empty()));
    }

    /// That of the file's first line.
    fn line_ending(&self) -> &'static str {
        if self.text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')) { "\r\n" } else { "\n" }
    }

    /// The file's last line may lack its ending, and may no longer be the last.
    fn start_line(&mut self) {
        if !self.pieces.last().is_some_and(|piece| piece.ends_with('\n')) {
            self.push(self.line_ending());
        }
    }

    fn bundle(&mut self, function: &Function, id: InstId) {
        let closing = self.instruction(function, id).map(|written| written.closing.clone());
        for &member in &function[id].members {
            self.instruction(function, member);
        }
        match closing {
            Some(closing) => self.copy(closing),
            None if function[id].members.is_empty() => {}
            None => self.push(format!("    }}{}", self.line_ending())),
        }
    }

    /// Gives the text that it used, where that still describes the instruction.
    fn instruction(&mut self, function: &Function, id: InstId) -> Option<&'a WrittenInstruction> {
        self.start_line();
        let instruction = &function[id];
        let written = self.layout.find(instruction).and_then(|written| {
            let mentions = self.mentions.get(written.mentions.clone())?;
            let registers = instruction.registers().map(|operand| operand.register);
            registers.eq(mentions.iter().map(|mention| mention.register)).then_some((written, mentions))
        });
        let Some((written, mentions)) = written else {
            let opening = if instruction.members.is_empty() { "" } else { " {" };
            self.push(format!("    {}{opening}{}", display(self.target, function, id), self.line_ending()));
            return None;
        };
        let mut copied = written.lines.start;
        for (operand, mention) in instruction.registers().zip(mentions) {
            if operand.flags != mention.flags {
                self.copy(copied..mention.start);
                copied = self.flags(mention.start, operand.flags);
            }
        }
        self.copy(copied..written.lines.end);
        Some(written)
    }

    /// Rewrites the flags that start here, and gives the position from which the old text goes on.
    fn flags(&mut self, start: usize, flags: OperandFlags) -> usize {
        let mut cursor = Cursor::new(&self.text[start..]);
        // llc prints the operand's role first, then its liveness, and then flags such as `renamable`.
        let mut role = Vec::new();
        let mut others = Vec::new();
        while cursor.peek().is_some_and(|first| first.is_ascii_lowercase()) {
            match cursor.word() {
                word @ ("implicit" | "implicit-def" | "def" | "internal") => role.push(word),
                word if LIVENESS.iter().any(|&(name, _)| name == word) => {}
                word => others.push(word),
            }
        }
        let liveness = LIVENESS.iter().filter(|&&(_, flag)| flags.contains(flag)).map(|&(name, _)| name);
        for word in role.into_iter().chain(liveness).chain(others) {
            self.push(word);
            self.push(" ");
        }
        self.text.len() - cursor.rest().len()
    }
}
