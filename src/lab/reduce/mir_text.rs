//! Edits of MIR, in which an instruction is a line.

use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::ir_text::without_unused_entities;
use super::reducible::{IglpEdit, Reducible, WRITER_MARK, without_stale_lines};
use crate::diagnostic::Result;
use crate::ir::cursor::{Cursor, span};
use crate::ir::{IrEditor, IrModule};
use crate::mir::{FunctionText, MirDocument};

/// A line with one of these shapes the control flow, or has effects that its text does not show.
const FIXED: [&str; 7] = ["bb.", "liveins:", "successors:", "ENDPGM", "RETURN", "INLINEASM", "CALL"];

pub struct MirText<'a> {
    text: &'a str,
    document: MirDocument<'a>,
}

/// Lines that can only go together: all that write one virtual register.
struct RegisterWrites<'a> {
    function: usize,
    registers: Vec<&'a str>,
    lines: Vec<&'a str>,
}

impl<'a> MirText<'a> {
    pub fn read(text: &'a str) -> Self {
        Self { text, document: MirDocument::split(text) }
    }

    /// `edit` is given each `IGLP_OPT`'s function, and how many come before it there.
    pub fn edit_iglp_opts(&self, edit: impl Fn(&str, usize) -> IglpEdit) -> String {
        let mut editor = IrEditor::new(self.text);
        for function in &self.document.functions {
            for (ordinal, line) in code_lines(function).filter(|line| line.starts_with("IGLP_OPT ")).enumerate() {
                let unmarked = line.trim_end_matches(WRITER_MARK).trim_end();
                match edit(&function.name(), ordinal) {
                    IglpEdit::Keep => editor.replace(line, unmarked),
                    IglpEdit::Mark => editor.replace(line, format!("{unmarked} {WRITER_MARK}")),
                    IglpEdit::Remove => editor.remove(line),
                }
            }
        }
        without_stale_lines(&editor.finish())
    }

    /// Without the rows of each table of registers that nothing mentions.
    pub fn without_unused_registers(&self) -> String {
        let mut editor = IrEditor::new(self.text);
        for function in &self.document.functions {
            let used: FxHashSet<&str> = registers(&self.text[function.span(self.text)], '%').collect();
            for row in function.get("registers").unwrap_or_default().lines().map(str::trim) {
                let id = row.strip_prefix("- { id: ").and_then(|rest| rest.split(',').next());
                if id.is_some_and(|id| !used.contains(&*format!("%{id}"))) {
                    editor.remove(row);
                }
            }
        }
        editor.finish()
    }

    fn pieces(&self) -> Vec<RegisterWrites<'a>> {
        let mut all = Vec::new();
        for (position, function) in self.document.functions.iter().enumerate() {
            let read: FxHashSet<&str> = code_lines(function).flat_map(|line| physical_registers(line, false)).collect();
            // Keyed by the first result or, for a line that has none, by the line's position.
            let mut pieces = IndexMap::<std::result::Result<&str, usize>, RegisterWrites>::new();
            let mut fixed = FxHashSet::default();
            for (number, line) in code_lines(function).enumerate() {
                let written = line.split_once(" = ").map_or("", |(written, _)| written);
                let results: Vec<&str> = registers(written, '%').collect();
                if !can_go(line, &read) {
                    fixed.extend(results);
                    continue;
                }
                let empty = RegisterWrites { function: position, registers: Vec::new(), lines: Vec::new() };
                let piece = pieces.entry(results.first().copied().ok_or(number)).or_insert(empty);
                piece.lines.push(line);
                piece.registers.extend(results);
            }
            all.extend(pieces.into_values().filter(|piece| piece.registers.iter().all(|name| !fixed.contains(name))));
        }
        all
    }

    /// The lines that read the whole of the one register that they write, as an MFMA does its tied sum.
    fn updates(&self) -> Vec<&'a str> {
        let mut all = Vec::new();
        for function in &self.document.functions {
            let read: FxHashSet<&str> = code_lines(function).flat_map(|line| physical_registers(line, false)).collect();
            let is_update = |line: &&str| {
                let Some((written, operands)) = line.split_once(" = ") else { return false };
                let [result] = registers(written, '%').collect::<Vec<_>>()[..] else { return false };
                let is_defined = |operand: &str| !line[..span(line, operand).start].ends_with("undef ");
                !written.contains('.')
                    && registers(operands, '%').any(|operand| operand == result && is_defined(operand))
                    && can_go(line, &read)
            };
            all.extend(code_lines(function).filter(is_update));
        }
        all
    }

    /// A function's YAML document, with the markers around it.
    fn whole_document(&self, function: &FunctionText<'a>) -> &'a str {
        let keys = function.span(self.text);
        let start = self.text[..keys.start].rfind("---").unwrap_or(keys.start);
        let end = if self.text[keys.end..].starts_with("...") { keys.end + "...".len() } else { keys.end };
        self.text[start..end].trim_end()
    }
}

impl Reducible for MirText<'_> {
    fn function_count(&self) -> usize {
        self.document.functions.len()
    }

    fn piece_count(&self) -> usize {
        self.pieces().len()
    }

    fn instruction_count(&self) -> usize {
        let is_heading = |line: &str| ["bb.", "successors:", "liveins:"].iter().any(|start| line.starts_with(start));
        self.document.functions.iter().flat_map(code_lines).filter(|line| !is_heading(line)).count()
    }

    fn without_functions(&self, cut: Range<usize>) -> Result<String> {
        let module = IrModule::parse(self.document.ir);
        let mut editor = IrEditor::new(self.text);
        for function in &self.document.functions[cut] {
            editor.remove(self.whole_document(function));
            if let Some(definition) = module.function(&function.name()) {
                editor.remove(definition.text);
            }
        }
        Ok(tidy(&editor.finish()))
    }

    /// What read their results is marked `undef`.
    fn without_pieces(&self, cut: Range<usize>) -> Result<String> {
        let mut editor = IrEditor::new(self.text);
        let mut gone = FxHashSet::default();
        for piece in &self.pieces()[cut] {
            piece.lines.iter().for_each(|line| editor.remove(line));
            gone.extend(piece.registers.iter().map(|&register| (piece.function, register)));
        }
        for (position, function) in self.document.functions.iter().enumerate() {
            for line in code_lines(function) {
                for register in registers(line, '%').filter(|&register| gone.contains(&(position, register))) {
                    if !line[..span(line, register).start].ends_with("undef ") {
                        editor.replace(register, format!("undef {register}"));
                    }
                }
            }
        }
        Ok(tidy(&editor.finish()))
    }

    fn update_count(&self) -> usize {
        self.updates().len()
    }

    fn without_updates(&self, cut: Range<usize>) -> Result<String> {
        let mut editor = IrEditor::new(self.text);
        self.updates()[cut].iter().for_each(|line| editor.remove(line));
        Ok(tidy(&editor.finish()))
    }
}

fn tidy(text: &str) -> String {
    without_unused_entities(text, MirDocument::split(text).ir)
}

/// The lines of a function's body, without blanks around them and without those that are only a comment.
fn code_lines<'a>(function: &FunctionText<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    function.body().lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with([';', '#']))
}

/// `read` has the physical registers that the function reads.
fn can_go(line: &str, read: &FxHashSet<&str>) -> bool {
    let code = line.split_once(" :: ").map_or(line, |(code, _)| code);
    let is_fixed = FIXED.iter().any(|mark| code.contains(mark))
        || code.ends_with(['{', '}'])
        || code.split_once(" = ").is_some_and(|(written, _)| written.contains('$'))
        || physical_registers(code, true).any(|register| read.contains(register));
    !is_fixed
}

/// The physical registers that a line writes implicitly, or else those that it reads. Parts count as their whole.
fn physical_registers(line: &str, written: bool) -> impl Iterator<Item = &str> {
    let is_wanted = move |register: &&str| {
        let before = &line[..span(line, register).start];
        !before.ends_with("dead ") && before.ends_with("implicit-def ") == written
    };
    registers(line, '$').filter(is_wanted).filter_map(|register| register.split('_').next())
}

/// The registers of a line that have this sigil, each with it and without its subregister.
fn registers(line: &str, sigil: char) -> impl Iterator<Item = &str> {
    line.match_indices(sigil).filter_map(|(start, _)| {
        let name = Cursor::new(&line[start + 1..]).register_name();
        (!name.is_empty()).then(|| &line[start..span(line, name).end])
    })
}
