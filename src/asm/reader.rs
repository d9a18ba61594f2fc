//! Reads a file's statements into one list of labels and instructions, and notes what its directives state.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::decode::{DecodedInstruction, StatementDecoder};
use super::expression::{SymbolValues, evaluate, split_name};
use super::lines::{AssemblyLine, is_raw_code, single_spaced};
use super::macros::Expanded;
use super::resources::StatedResources;
use crate::diagnostic::{Diagnostic, Result};
use crate::program::{Assembly, Origin, SourceLine};
use crate::target::Traits;

/// In all functions together.
const MAX_ITEMS: usize = 1_000_000;
const MAX_PATH: usize = 512;

pub struct CodeLabel {
    /// None for the comment that marks a block which nothing branches to.
    pub name: Option<String>,
    /// The compiler's number for the block.
    pub number: Option<u32>,
    pub ir_name: Option<String>,
    /// Whether a disassembler printed it.
    pub is_symbol: bool,
}

pub struct CodeStatement {
    pub decoded: DecodedInstruction,
    pub address: Option<u64>,
    /// The bytes that the compiler's comment says it spills or reloads.
    pub spill_bytes: Option<u32>,
}

pub enum CodeItem {
    Label(CodeLabel),
    Statement(CodeStatement),
    /// Addresses start anew.
    Section,
}

pub struct AssemblyReader<'a> {
    pub decoder: StatementDecoder<'a>,
    pub items: Vec<CodeItem>,
    /// The names that `.type` calls functions.
    pub functions: FxHashSet<String>,
    /// By function.
    pub stated: IndexMap<String, StatedResources>,
    /// The position in `stated` of the function or kernel descriptor that statements are about.
    subject: Option<usize>,
    /// The descriptor's directives whose symbols are not defined yet, each with its subject.
    deferred: Vec<(usize, String)>,
    pub warnings: Vec<Diagnostic>,
    files: FxHashMap<i64, String>,
    source_line: Option<SourceLine>,
    is_disassembly: bool,
    is_inline: bool,
    in_code: bool,
    /// Whether the previous section, and each that `.pushsection` left, holds code.
    earlier_sections: Vec<bool>,
    /// Whether control can reach this point from above.
    is_reached: bool,
}

impl<'a> AssemblyReader<'a> {
    pub fn new(decoder: StatementDecoder<'a>) -> Self {
        Self {
            decoder,
            items: Vec::new(),
            functions: FxHashSet::default(),
            stated: IndexMap::new(),
            subject: None,
            deferred: Vec::new(),
            warnings: Vec::new(),
            is_disassembly: false,
            files: FxHashMap::default(),
            source_line: None,
            is_inline: false,
            in_code: true,
            earlier_sections: Vec::new(),
            is_reached: false,
        }
    }

    pub fn read(&mut self, expanded: Expanded, line: &AssemblyLine, symbols: &SymbolValues) -> Result<()> {
        if self.items.len() > MAX_ITEMS {
            let message = format!("the assembly has more than the limit of {MAX_ITEMS} instructions and labels");
            return Err(Diagnostic::limit(message));
        }
        match expanded {
            Expanded::Label(name) => self.label(name, line),
            Expanded::Statement("") => self.comment(line.comment),
            Expanded::Statement(code) if code.starts_with('.') => self.directive(code, line, symbols)?,
            Expanded::Statement(code) if self.in_code => self.instruction(code, line, symbols)?,
            Expanded::Statement(_) => {}
        }
        Ok(())
    }

    /// Takes the symbols as they stand at the end of the file.
    pub fn finish(&mut self, symbols: &SymbolValues) {
        for (subject, code) in std::mem::take(&mut self.deferred) {
            let (key, expression) = split_name(&code);
            match evaluate(expression, symbols).and_then(|value| value.try_into().ok()) {
                Some(value) => self.stated[subject].record(key, value),
                None if self.stated[subject].depends_on(key) && self.warnings.is_empty() => {
                    let message = format!("`{code:.100}` cannot be evaluated, so occupancy may be lower than reported");
                    self.warnings.push(Diagnostic::new(message).warning());
                }
                None => {}
            }
        }
    }

    fn label(&mut self, name: &str, line: &AssemblyLine) {
        if !self.in_code {
            return;
        }
        self.is_disassembly |= line.is_symbol;
        let name = &if line.is_symbol { name.to_owned() } else { unescaped_symbol(name) };
        if self.functions.contains(name) {
            self.turn_to(name);
            self.source_line = None;
        }
        let number = name.strip_prefix(".LBB").and_then(|numbers| numbers.split_once('_')?.1.parse().ok());
        let ir_name = number.and_then(|_| ir_block_name(line.comment));
        self.items.push(CodeItem::Label(CodeLabel {
            name: Some(name.to_owned()),
            number,
            ir_name,
            is_symbol: line.is_symbol,
        }));
    }

    /// Compilers and disassemblers say much in comments.
    fn comment(&mut self, comment: &str) {
        match comment.trim_start_matches('#') {
            "ASMSTART" | "APP" => self.is_inline = true,
            "ASMEND" | "NO_APP" => self.is_inline = false,
            _ => {}
        }
        let Some((before, after)) = comment.rsplit_once(':').filter(|_| !self.is_inline) else { return };
        if let Some((number, rest)) = comment.strip_prefix("%bb.").and_then(|rest| rest.split_once(':')) {
            let ir_name = ir_block_name(rest.trim_start_matches([' ', '\t', ';', '#']));
            if let Some(number) = number.parse().ok().filter(|_| self.in_code) {
                self.items.push(CodeItem::Label(CodeLabel {
                    name: None,
                    number: Some(number),
                    ir_name,
                    is_symbol: false,
                }));
            }
        } else if let Ok(line) = after.parse() {
            // `llvm-objdump -l` prints `file:line`. The compiler's figures have a blank after the colon.
            if self.is_disassembly && before.contains(['/', '.']) {
                self.source_line = source_line(before, line);
            }
        } else if let Some(value) = after.split_whitespace().next().and_then(|value| value.parse().ok()) {
            self.state(before, value);
        }
    }

    fn state(&mut self, key: &str, value: u32) {
        if let Some(subject) = self.subject {
            self.stated[subject].record(key, value);
        }
    }

    fn turn_to(&mut self, function: &str) -> &mut StatedResources {
        let entry = self.stated.entry(function.to_owned());
        self.subject = Some(entry.index());
        entry.or_default()
    }

    fn directive(&mut self, code: &str, line: &AssemblyLine, symbols: &SymbolValues) -> Result<()> {
        let (word, arguments) = split_name(code);
        let arguments = arguments.trim();
        let mut numbers = arguments.split_whitespace().map_while(|number| evaluate(number, symbols));
        match word {
            ".text" => self.enter_section(true),
            ".data" | ".rodata" | ".bss" => self.enter_section(false),
            ".section" | ".pushsection" => {
                let is_executable = arguments.split(',').nth(1).is_some_and(|flags| flags.contains('x'));
                self.enter_section(is_executable || arguments.trim_start_matches('"').starts_with(".text"));
            }
            ".previous" | ".popsection" => self.in_code = self.earlier_sections.pop().unwrap_or(true),
            ".type" => {
                if let Some((name, _)) = arguments.rsplit_once(',').filter(|(_, kind)| kind.contains("function")) {
                    self.functions.insert(unescaped_symbol(without_quotes(name.trim())));
                }
            }
            ".file" => {
                // A folder may stand before the name, and the file's text after its checksum.
                let mut strings =
                    arguments.split('"').skip(1).step_by(2).take(if arguments.contains("\" \"") { 2 } else { 1 });
                let first = strings.next();
                if let Some((number, name)) = numbers.next().zip(strings.next().or(first)) {
                    self.files.insert(number, name.to_owned());
                }
            }
            ".loc" => {
                let file = numbers.next().and_then(|number| self.files.get(&number));
                let line = numbers.next().and_then(|line| u32::try_from(line).ok());
                self.source_line = file.zip(line).and_then(|(file, line)| source_line(file, line));
            }
            ".amdhsa_kernel" => self.turn_to(without_quotes(arguments)).is_kernel = true,
            _ if word.starts_with(".amdhsa_") => {
                match evaluate(arguments, symbols).and_then(|value| value.try_into().ok()) {
                    Some(value) => self.state(word, value),
                    None => self.deferred.extend(self.subject.map(|subject| (subject, code.to_owned()))),
                }
            }
            _ if is_raw_code(code) && self.in_code && self.is_reached => self.instruction(code, line, symbols)?,
            _ => {}
        }
        Ok(())
    }

    fn enter_section(&mut self, is_code: bool) {
        self.earlier_sections.push(self.in_code);
        self.in_code = is_code;
        if is_code {
            self.items.push(CodeItem::Section);
        }
    }

    fn instruction(&mut self, code: &str, line: &AssemblyLine, symbols: &SymbolValues) -> Result<()> {
        if code.starts_with("<unknown>") {
            return Err(Diagnostic::new("the disassembler did not know this instruction")
                .help("name the processor to it, as in `llvm-objdump -d --mcpu=z16`"));
        }
        let mut decoded = self.decoder.decode(code, symbols)?;
        let instruction = &mut decoded.instruction;
        instruction.origin = Some(Origin { line: line.number, debug_location: None });
        let text = single_spaced(code);
        let assembly = Assembly { text, is_inline: self.is_inline, source_line: self.source_line.clone() };
        instruction.assembly = Some(assembly.into());
        if !decoded.is_padding {
            self.is_reached = !instruction.is(Traits::NO_FALLTHROUGH);
        }
        let spill_bytes = line
            .comment
            .split_once("-byte ")
            .and_then(|(bytes, what)| bytes.parse().ok().filter(|_| what.contains("Spill") || what.contains("Reload")));
        self.items.push(CodeItem::Statement(CodeStatement { decoded, address: line.address, spill_bytes }));
        Ok(())
    }
}

fn without_quotes(text: &str) -> &str {
    text.strip_prefix('"').and_then(|inside| inside.strip_suffix('"')).unwrap_or(text)
}

/// In a quoted symbol, LLVM escapes the quote, the backslash and the line break.
fn unescaped_symbol(text: &str) -> String {
    let pieces = text.split("\\\\").map(|piece| piece.replace("\\\"", "\"").replace("\\n", "\n"));
    pieces.collect::<Vec<_>>().join("\\")
}

/// Line 0 marks code that comes from no line. Of an overlong path, each instruction keeps only the end.
fn source_line(file: &str, line: u32) -> Option<SourceLine> {
    let file = &file[file.ceil_char_boundary(file.len().saturating_sub(MAX_PATH))..];
    (line > 0).then(|| SourceLine { file: file.to_owned(), line })
}

/// The IR block in a label's comment, `%for.body`.
fn ir_block_name(comment: &str) -> Option<String> {
    comment.strip_prefix('%').map(|name| name.trim_matches('"').to_owned())
}
