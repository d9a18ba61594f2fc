//! Edits of a text, each given as a slice of it. All else keeps its bytes.

use std::collections::BTreeMap;
use std::ops::Range;

use super::cursor::{Cursor, escape, span};
use super::module::{EntityKind, IrFunction, IrModule};

/// Collects edits in any order. One that lies inside a replaced or removed slice goes with that slice, and insertions
/// at one place keep the order in which they were made.
pub struct IrEditor<'a> {
    text: &'a str,
    edits: Vec<(Range<usize>, String)>,
    line_ending: &'static str,
    /// The intrinsics that inserted calls need and the module lacks, each with its number of parameters.
    undeclared: BTreeMap<String, usize>,
    added_groups: u64,
}

impl<'a> IrEditor<'a> {
    pub fn new(text: &'a str) -> Self {
        let has_crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        let line_ending = if has_crlf { "\r\n" } else { "\n" };
        Self { text, edits: Vec::new(), line_ending, undeclared: BTreeMap::new(), added_groups: 0 }
    }

    pub fn replace(&mut self, slice: &str, new: impl Into<String>) {
        self.edits.push((self.span(slice), new.into()));
    }

    /// Removes a slice. Where it has its lines to itself, they go too, with the comment that ends the last.
    pub fn remove(&mut self, slice: &str) {
        let mut range = self.span(slice);
        let rest = self.text[range.end..].split_inclusive('\n').next().unwrap_or_default();
        let ends_line = matches!(rest.trim_ascii_start().bytes().next(), None | Some(b';'));
        if let Some(indentation) = self.indentation(range.start).filter(|_| ends_line) {
            range = range.start - indentation.len()..range.end + rest.len();
        }
        self.edits.push((range, String::new()));
    }

    /// Puts an instruction or an entity before another, on a line of its own and indented alike.
    pub fn insert_before(&mut self, slice: &str, statement: &str) {
        let start = self.span(slice).start;
        let ending = self.line_ending;
        let (at, new) = match self.indentation(start) {
            Some(indentation) => (start - indentation.len(), format!("{indentation}{statement}{ending}")),
            None => (start, format!("{ending}  {statement}{ending}  ")),
        };
        self.edits.push((at..at, new));
    }

    /// Puts text directly after a slice, as for an attachment.
    pub fn insert_after(&mut self, slice: &str, new: impl Into<String>) {
        let end = self.span(slice).end;
        self.edits.push((end..end, new.into()));
    }

    /// Adds a line at the end of the text, after an empty one.
    pub fn append(&mut self, line: &str) {
        let ending = self.line_ending;
        self.edits.push((self.text.len()..self.text.len(), format!("{ending}{line}{ending}")));
    }

    /// Puts a call of a `void` intrinsic with constant `i32` arguments before an instruction. The intrinsic is
    /// declared, once, if the module does not have it.
    pub fn insert_call(&mut self, module: &IrModule, before: &str, intrinsic: &str, arguments: &[i64]) {
        let call = self.declared_call(module, intrinsic, arguments);
        self.insert_before(before, &call);
    }

    /// As [`Self::insert_call`], but on the instruction's own line, so that no line changes its number.
    pub fn insert_call_in_line(&mut self, module: &IrModule, before: &str, intrinsic: &str, arguments: &[i64]) {
        let call = self.declared_call(module, intrinsic, arguments);
        self.insert_after(&before[..0], call + " ");
    }

    /// Removes a slice but for its line endings, so that no line changes its number.
    pub fn blank(&mut self, slice: &str) {
        self.replace(slice, slice.replace(|letter| !matches!(letter, '\r' | '\n'), ""));
    }

    fn declared_call(&mut self, module: &IrModule, intrinsic: &str, arguments: &[i64]) -> String {
        if module.function(intrinsic).is_none() {
            self.undeclared.insert(intrinsic.to_owned(), arguments.len());
        }
        let typed: Vec<String> = arguments.iter().map(|value| format!("i32 {value}")).collect();
        format!("call void @{intrinsic}({})", typed.join(", "))
    }

    /// Gives one function an attribute such as `"amdgpu-waves-per-eu"="2"`, in place of any value that it has.
    ///
    /// Its attribute groups may be shared, so they stay as they are. It gets a further one, and the last group wins.
    pub fn set_string_attribute(&mut self, module: &IrModule, function: &IrFunction, key: &str, value: &str) {
        let groups = module.entities.iter().filter(|entity| entity.kind == EntityKind::AttributeGroup);
        let unused =
            groups.filter_map(|group| group.name.parse::<u32>().ok()).max().map_or(0, |last| u64::from(last) + 1);
        let number = unused + self.added_groups;
        self.added_groups += 1;
        self.insert_after(last_attribute_group(function), format!(" #{number}"));
        self.append(&format!("attributes #{number} = {{ \"{}\"=\"{}\" }}", escape(key), escape(value)));
    }

    pub fn finish(mut self) -> String {
        for (name, count) in std::mem::take(&mut self.undeclared) {
            self.append(&format!("declare void @{name}({})", vec!["i32 immarg"; count].join(", ")));
        }
        // At one place insertions come first, and then the widest edit, which covers the others.
        self.edits.sort_by_key(|(range, _)| (range.start, !range.is_empty(), std::cmp::Reverse(range.end)));
        let mut edited = String::with_capacity(self.text.len() + self.text.len() / 8);
        let mut copied = 0;
        for (range, new) in &self.edits {
            if range.start >= copied {
                edited += &self.text[copied..range.start];
                edited += new;
                copied = range.end;
            }
            debug_assert!(range.end <= copied, "edits are apart, or one lies inside the other");
        }
        edited + &self.text[copied..]
    }

    fn span(&self, slice: &str) -> Range<usize> {
        let range = span(self.text, slice);
        assert!(std::ptr::eq(&self.text[range.clone()], slice), "an edit names a slice of the editor's text");
        range
    }

    /// The blanks before a position, if nothing else precedes it on its line.
    fn indentation(&self, position: usize) -> Option<&'a str> {
        let before = &self.text[..position];
        let code = before.trim_end_matches([' ', '\t']);
        (code.is_empty() || code.ends_with('\n')).then(|| &before[code.len()..])
    }
}

/// The token of a function's header after which a further attribute group may stand. With none, the empty slice that
/// follows its parameters.
fn last_attribute_group<'a>(function: &IrFunction<'a>) -> &'a str {
    let header = &function.text[..span(function.text, function.after_parameters).start];
    let parameters_end = header.rfind(')').map_or(header.len(), |bracket| bracket + 1);
    let mut last = &header[parameters_end..parameters_end];
    let mut cursor = Cursor::new(function.after_parameters);
    while !cursor.at_end() {
        let token = cursor.token();
        // These stand before the attributes.
        if token == "addrspace" {
            last = cursor.token();
        } else if token.ends_with("unnamed_addr") || token.starts_with('#') {
            last = token;
        }
    }
    last
}
