//! Splits a file into its embedded IR and the parts of each function, without reading them.
//!
//! MIR is YAML, but a YAML reader would spend longer on it than all the scheduling takes.

use std::ops::Range;

use memchr::memmem;

use crate::ir::cursor::{lines, span};
use crate::yaml::quoted_symbol;

#[derive(Default)]
pub struct MirDocument<'a> {
    pub ir: &'a str,
    pub functions: Vec<FunctionText<'a>>,
    /// Whether this is the output of `-print-before`, which has neither IR nor tables.
    pub is_dump: bool,
}

#[derive(Default)]
pub struct FunctionText<'a> {
    /// Each top-level key with all that follows its colon, nested lines included.
    entries: Vec<(&'a str, &'a str)>,
    /// The `0` of `@0`, for a function without a name.
    number: Option<u32>,
}

impl<'a> FunctionText<'a> {
    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.entries.iter().find(|entry| entry.0 == key).map(|entry| entry.1)
    }

    /// Where its keys and values lie in the file's text, which must not be a dump.
    pub fn span(&self, text: &str) -> Range<usize> {
        let ((first, _), (_, last)) = self.entries.first().zip(self.entries.last()).expect("a function has a key");
        span(text, first).start..span(text, last).end
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        scalar(self.get(key)?).parse().ok()
    }

    /// Its name as a slice of the file, with any escapes.
    pub fn written_name(&self) -> &'a str {
        self.get("name").map_or("", scalar)
    }

    /// Its symbol, or its number in the IR.
    pub fn name(&self) -> String {
        if let Some(number) = self.number {
            return number.to_string();
        }
        self.get("name").and_then(quoted_symbol).unwrap_or_else(|| self.written_name().to_owned())
    }

    /// The blocks, from the start of a line.
    pub fn body(&self) -> &'a str {
        let body = self.get("body").unwrap_or_default();
        body.split_once('\n').map_or(body.split_at(body.len()).1, |(_, blocks)| blocks)
    }
}

/// A YAML scalar at the start of `text`, without its quotes.
fn scalar(text: &str) -> &str {
    let text = text.trim_ascii_start();
    match text.strip_prefix(['\'', '"']) {
        Some(inside) => inside.split(text.split_at(1).0).next(),
        None => text.split([',', '}', '#', '\n']).next().map(str::trim_ascii_end),
    }
    .unwrap_or_default()
}

/// The first scalar under this key, anywhere in a block or flow mapping.
pub fn field<'a>(mapping: &'a str, key: &str) -> Option<&'a str> {
    mapping.match_indices(key).find_map(|(start, _)| {
        let (before, from) = mapping.split_at(start);
        let is_whole =
            before.bytes().next_back().is_none_or(|byte| byte.is_ascii_whitespace() || b"{,".contains(&byte));
        let is_comment = before.rsplit('\n').next().is_some_and(|line| line.trim_ascii_start().starts_with('#'));
        from.strip_prefix(key)?.strip_prefix(':').filter(|_| is_whole && !is_comment).map(scalar)
    })
}

/// The mappings of a YAML sequence, in block or flow style.
pub fn mappings(sequence: &str) -> impl Iterator<Item = &str> {
    let separator = if sequence.contains('{') { "{" } else { "- " };
    sequence.split(separator).skip(1)
}

impl<'a> MirDocument<'a> {
    pub fn split(text: &'a str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let mut document = Self::default();
        let mut current = FunctionText::default();
        let mut rest = text;
        while !rest.is_empty() {
            if rest.starts_with(DUMP_START) || rest.starts_with("# *** IR Dump") {
                return Self { ir: "", functions: dumped_functions(rest), is_dump: true };
            }
            // Triton appends its own listing of the graph.
            if rest.starts_with("=====") {
                break;
            }
            let entry;
            (entry, rest) = rest.split_at(entry_length(rest, current.entries.is_empty()));
            if entry.starts_with("---") || entry.starts_with("...") {
                document.add(std::mem::take(&mut current));
                if entry.split_at(3).1.trim_ascii_start().starts_with('|') {
                    document.ir = entry.split_once('\n').map_or("", |(_, ir)| ir);
                }
            } else if let Some((key, value)) = entry.split_once(':').filter(|_| !entry.starts_with('#')) {
                current.entries.push((key.trim_ascii_end(), value));
            }
        }
        document.add(current);
        document
    }

    /// MIR does not say which of the IR's functions without a name it means, but it keeps their order.
    pub fn number_unnamed<'n>(&mut self, defined: impl Iterator<Item = &'n str>) {
        let unnamed = self.functions.iter_mut().filter(|function| function.written_name().is_empty());
        for (function, number) in unnamed.zip(defined.filter_map(|name| name.parse().ok())) {
            function.number = Some(number);
        }
    }

    fn add(&mut self, function: FunctionText<'a>) {
        if function.get("name").is_some() || function.get("body").is_some() {
            self.functions.push(function);
        }
    }
}

/// The length of a line that starts at the margin, with all that is nested under it.
fn entry_length(text: &str, comments_end_it: bool) -> usize {
    let bytes = text.as_bytes();
    let starts_entry = |&start: &usize| match bytes.get(start) {
        Some(b' ' | b'\t' | b'\r' | b'\n') => false,
        Some(b'#') => comments_end_it || bytes[start..].starts_with(b"# *** IR Dump"),
        Some(b'-') => bytes.get(start + 1) == Some(&b'-'),
        _ => true,
    };
    memchr::memchr_iter(b'\n', bytes).map(|newline| newline + 1).find(starts_entry).unwrap_or(text.len())
}

const DUMP_START: &str = "# Machine code for function ";

fn dumped_functions(text: &str) -> Vec<FunctionText<'_>> {
    let function = |start: usize| {
        let dump = text.get(start + DUMP_START.len()..)?;
        let dump = dump.get(..memmem::find(dump.as_bytes(), b"# End machine code").unwrap_or(dump.len()))?;
        let (name, properties) = lines(dump).next()?.rsplit_once(':')?;
        let first_block = lines(dump).find(|line| without_slot(line).starts_with("bb."))?;
        let has = |property| if properties.contains(property) { "true" } else { "false" };
        let body = dump.get(span(dump, first_block).start.checked_sub(1)?..)?;
        let entries = vec![("name", name), ("noVRegs", has("NoVRegs")), ("noPhis", has("NoPHIs")), ("body", body)];
        Some(FunctionText { entries, number: None })
    };
    memmem::find_iter(text.as_bytes(), DUMP_START).filter_map(function).collect()
}

/// A line without its indentation, and without the `16B` that a dump puts before it.
pub fn without_slot(line: &str) -> &str {
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    line.split_at(digits).1.strip_prefix('B').filter(|_| digits > 0).unwrap_or(line).trim_ascii()
}
