//! Cuts assembly, or what llvm-objdump prints, into statements and their comments.

use std::borrow::Cow;

use super::expression::split_name;
use crate::target::AssemblySyntax;

/// The lines that open and close a stretch of text that is not assembly. The closing line is skipped too.
const FOREIGN_TEXT: [(&str, &str); 4] = [
    (".amdgpu_metadata", ".end_amdgpu_metadata"),
    (".amdgpu_pal_metadata", ".end_amdgpu_pal_metadata"),
    ("Displaying notes found", OBJDUMP_HEADER),
    ("ELF Header:", OBJDUMP_HEADER),
];
pub const OBJDUMP_HEADER: &str = "file format elf";
pub const OBJDUMP_SECTION: &str = "Disassembly of section ";

/// One statement, or a comment alone.
#[derive(Clone, Debug, Default)]
pub struct AssemblyLine<'a> {
    /// From 1.
    pub number: u32,
    pub code: Cow<'a, str>,
    /// Without the mark that starts it.
    pub comment: &'a str,
    /// Where a disassembler found it.
    pub address: Option<u64>,
    /// Whether `code` is the name in a disassembler's `<name>:`.
    pub is_symbol: bool,
}

pub fn split<'a>(text: &'a str, syntax: &AssemblySyntax) -> Vec<AssemblyLine<'a>> {
    let mut lines = Vec::new();
    let mut foreign_until = None;
    let mut in_block_comment = false;
    let is_disassembly = text.contains(OBJDUMP_SECTION);
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        if let Some(end) = foreign_until {
            foreign_until = Some(end).filter(|&end| !line.contains(end));
            continue;
        }
        if !in_block_comment {
            foreign_until = FOREIGN_TEXT.iter().find(|(start, _)| line.starts_with(start)).map(|&(_, end)| end);
            if foreign_until.is_some() || line.is_empty() || line == "..." || line.contains(OBJDUMP_HEADER) {
                continue;
            }
            if let Some(line) = objdump_line(line, is_disassembly) {
                lines.push(AssemblyLine { number, ..line });
                continue;
            }
        }
        let (code, comment) = split_comment(line, syntax, &mut in_block_comment);
        // A disassembler pads the address in its comment with zeros.
        let address = leading_address(comment).filter(|_| comment.starts_with('0'));
        let line = AssemblyLine { number, code, comment, address, is_symbol: false };
        match syntax.separator.filter(|&separator| line.code.contains(separator) && !line.code.contains('"')) {
            Some(separator) => {
                let statement =
                    |code: &str| AssemblyLine { number, code: code.trim().to_owned().into(), ..Default::default() };
                lines.extend(line.code.split(separator).map(statement));
            }
            None => lines.push(line),
        }
    }
    lines
}

/// The address in `000000000010: BF850022`.
fn leading_address(text: &str) -> Option<u64> {
    u64::from_str_radix(text.split_once(": ")?.0, 16).ok()
}

/// Reads those of llvm-objdump's lines that are not assembly already.
fn objdump_line(line: &str, is_disassembly: bool) -> Option<AssemblyLine<'_>> {
    if let Some(section) = line.strip_prefix(OBJDUMP_SECTION) {
        let code = format!(".section {}", section.trim_end_matches(':')).into();
        return Some(AssemblyLine { code, ..AssemblyLine::default() });
    }
    if let Some((address, name)) = line.strip_suffix(">:").and_then(|line| line.split_once('<'))
        && address.trim_end().bytes().all(|byte| byte.is_ascii_hexdigit())
    {
        return Some(AssemblyLine { code: name.into(), is_symbol: true, ..AssemblyLine::default() });
    }
    // It marks source lines with `;` on every target.
    if let Some(comment) = line.strip_prefix("; ") {
        return Some(AssemblyLine { comment: comment.trim(), ..AssemblyLine::default() });
    }
    // `1c: e7 40 30 00 <tab> vl ...`, with its bytes or without. Elsewhere `1:` is a label.
    let address = leading_address(line).filter(|_| is_disassembly)?;
    let after = line.split_once(": ")?.1;
    if after.trim_start().starts_with("R_") {
        return Some(AssemblyLine::default());
    }
    let is_byte = |word: &&str| word.len() == 2 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let code = match after.split_once('\t') {
        Some((bytes, code)) if bytes.split_whitespace().all(|word| is_byte(&word)) => code,
        // Where tabs have become blanks, a wider gap follows the bytes.
        _ => after.split_once("  ").filter(|(bytes, _)| bytes.split_whitespace().all(|word| is_byte(&word)))?.1,
    };
    let code = code.split_once(" <").map_or(code, |(code, _)| code);
    let code = if code.trim().is_empty() { "<unknown>" } else { code.trim() };
    Some(AssemblyLine { code: code.into(), address: Some(address), ..AssemblyLine::default() })
}

fn split_comment<'a>(line: &'a str, syntax: &AssemblySyntax, in_block_comment: &mut bool) -> (Cow<'a, str>, &'a str) {
    let mut code = Cow::Borrowed("");
    let mut rest = line;
    loop {
        if *in_block_comment {
            let Some((_, after)) = rest.split_once("*/") else { return (trimmed(code), "") };
            *in_block_comment = false;
            rest = after;
        }
        let (before, comment) = rest.split_at(comment_start(rest, syntax));
        code += before;
        let Some(inside) = comment.strip_prefix("/*") else {
            let is_mark = |character| character == '/' || Some(character) == syntax.comment;
            return (trimmed(code), comment.trim_start_matches(is_mark).trim());
        };
        // Where a mode extends a register's number, the compiler writes the real one behind it: `v24 /*v280*/`.
        if let Some((real, _)) = inside.split_once("*/")
            && let Some(start) = written_register(&code, real, syntax)
        {
            code = format!("{}{real}", &code[..start]).into();
        } else {
            code += " ";
        }
        *in_block_comment = true;
        rest = inside;
    }
}

/// Where the register starts with which `code` ends, if `real` is a register of the same file.
fn written_register(code: &str, real: &str, syntax: &AssemblySyntax) -> Option<usize> {
    let is_number = |letter: char| letter.is_ascii_digit() || "[:]".contains(letter);
    let without_number = |text| {
        let whole =
            syntax.halves.iter().flatten().find_map(|half| str::strip_suffix(text, half.as_str())).unwrap_or(text);
        Some(whole.trim_end_matches(is_number)).filter(|rest| rest.len() < whole.len())
    };
    let prefix = without_number(real).filter(|&prefix| syntax.prefixes.contains_key(prefix))?;
    Some(without_number(code.trim_end())?.strip_suffix(prefix)?.len())
}

fn trimmed(code: Cow<str>) -> Cow<str> {
    match code {
        Cow::Borrowed(code) => code.trim().into(),
        Cow::Owned(code) => code.trim().to_owned().into(),
    }
}

fn comment_start(text: &str, syntax: &AssemblySyntax) -> usize {
    let mut in_string = false;
    let mut characters = text.char_indices();
    while let Some((position, character)) = characters.next() {
        match character {
            '"' => in_string = !in_string,
            '\\' if in_string => _ = characters.next(),
            _ if in_string => {}
            '/' if text[position + 1..].starts_with(['/', '*']) => return position,
            _ if Some(character) == syntax.comment => return position,
            _ => {}
        }
    }
    text.len()
}

/// Whether a statement is one of the directives with which people encode what their assembler lacks.
pub fn is_raw_code(code: &str) -> bool {
    [".long", ".word", ".inst", ".insn", ".byte", ".quad"].contains(&split_name(code).0)
}

pub fn single_spaced(code: &str) -> String {
    code.split_whitespace().collect::<Vec<_>>().join(" ")
}
