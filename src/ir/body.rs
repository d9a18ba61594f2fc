//! A function's blocks and instructions.
//!
//! IR has no mark for the end of an instruction, so each runs up to the token that starts the next.

use std::borrow::Cow;
use std::ops::Range;

use super::cursor::{Cursor, is_word_byte, without_blanks};
use super::instruction::IrInstruction;
use super::opcodes::{is_opcode, is_tail_marker};
use super::scan::{after, line_of_code, through};

/// Models `BasicBlock` (BasicBlock.h).
#[derive(Clone, Debug)]
pub struct BasicBlock<'a> {
    /// As branches and phis name it, without `%` and quotes. A block with no label has the number that LLVM gives it.
    pub label: Cow<'a, str>,
    /// Positions in [`IrBody::instructions`].
    pub instructions: Range<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct IrBody<'a> {
    /// The entry block is first.
    pub blocks: Vec<BasicBlock<'a>>,
    pub instructions: Vec<IrInstruction<'a>>,
}

/// Where the reader looks for the start of an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Starts {
    AtAnyToken,
    /// At the start of a line and after a label, which takes a fraction of the time.
    AtLines,
}

impl<'a> IrBody<'a> {
    /// `text` is what stands between the braces, and `first_number` the first that no parameter has.
    pub(super) fn read(text: &'a str, first_number: u64, starts: Starts) -> Self {
        let mut reader = BodyReader { body: Self::default(), next_number: first_number, is_block_open: false };
        reader.body.instructions.reserve(text.len() / 80);
        let mut rest = without_blanks(text);
        while !rest.is_empty() {
            if let Some(label) = label(rest) {
                reader.add_label(label);
                rest = after(text, label);
                continue;
            }
            let first = rest;
            let last = loop {
                let piece = if starts == Starts::AtLines { line_of_code(rest) } else { Cursor::new(rest).token() };
                rest = after(text, piece);
                if rest.is_empty() || starts_statement(rest) && !needs_more(piece) {
                    break piece;
                }
            };
            reader.add_instruction(IrInstruction::new(through(text, first, last)));
        }
        reader.body
    }

    pub fn instructions_of(&self, block: &BasicBlock) -> &[IrInstruction<'a>] {
        &self.instructions[block.instructions.clone()]
    }

    pub fn terminator(&self, block: &BasicBlock) -> Option<&IrInstruction<'a>> {
        self.instructions_of(block).last().filter(|last| last.is_terminator())
    }
}

struct BodyReader<'a> {
    body: IrBody<'a>,
    /// What LLVM calls the next block or value that has no name.
    next_number: u64,
    /// Whether the last block still lacks its terminator.
    is_block_open: bool,
}

impl<'a> BodyReader<'a> {
    fn add_label(&mut self, written: &'a str) {
        let name = written[..written.len() - 1].trim_matches('"');
        self.count(name);
        self.open_block(name.into());
    }

    fn add_instruction(&mut self, instruction: IrInstruction<'a>) {
        if !self.is_block_open {
            self.open_block(self.next_number.to_string().into());
            self.next_number += 1;
        }
        match instruction.result {
            Some(name) => self.count(name),
            None => self.next_number += u64::from(gives_value(&instruction)),
        }
        self.is_block_open = !instruction.is_terminator();
        self.body.instructions.push(instruction);
        self.body.blocks.last_mut().expect("a block has been opened").instructions.end += 1;
    }

    fn open_block(&mut self, label: Cow<'a, str>) {
        let position = self.body.instructions.len();
        self.body.blocks.push(BasicBlock { label, instructions: position..position });
        self.is_block_open = true;
    }

    fn count(&mut self, name: &str) {
        if let Ok(number) = name.parse::<u32>() {
            self.next_number = u64::from(number) + 1;
        }
    }
}

fn gives_value(instruction: &IrInstruction) -> bool {
    if instruction.is_call() {
        return instruction.first_type() != "void";
    }
    !instruction.is_terminator() && !instruction.is_debug() && !matches!(instruction.opcode, "store" | "fence")
}

/// The label at the start of `text`, with its colon.
fn label(text: &str) -> Option<&str> {
    let length = match text.strip_prefix('"') {
        Some(inside) => inside.find('"')? + 2,
        None => text.bytes().position(|byte| !is_word_byte(byte))?,
    };
    (length > 0 && text[length..].starts_with(':')).then(|| &text[..=length])
}

/// Whether a label, an instruction or a debug record can start with this text.
fn starts_statement(text: &str) -> bool {
    let mut cursor = Cursor::new(text);
    if cursor.eat("%") {
        cursor.name();
        return cursor.peek() == Some(b'=');
    }
    if label(text).is_some() || text.starts_with("#dbg_") {
        return true;
    }
    let word = cursor.word();
    if !is_opcode(word) {
        return is_tail_marker(word);
    }
    // A constant expression starts with an opcode too, but has its operands in brackets.
    while ["inbounds", "nusw", "nuw", "nsw", "exact", "inrange"].iter().any(|flag| cursor.eat_word(flag)) {}
    cursor.peek() != Some(b'(')
}

/// Whether an instruction cannot end with this code, so that an opcode or a colon after it still belongs to it.
fn needs_more(code: &str) -> bool {
    if code.ends_with(['=', ',', '(']) {
        return true;
    }
    let start = code.bytes().rposition(|byte| !is_word_byte(byte) && !b"%@!".contains(&byte)).map_or(0, |at| at + 1);
    let word = &code[start..];
    // `atomicrmw add` names its operation as the instruction is named.
    is_tail_marker(word) || matches!(word, "atomicrmw" | "volatile" | "elementwise")
}
