//! Edits of a text, each given as a slice of it. All else keeps its bytes.

use std::ops::Range;

use super::cursor::span;

/// Collects edits in any order. One that lies inside a replaced or removed slice goes with that slice, and insertions
/// at one place keep the order in which they were made.
pub struct IrEditor<'a> {
    text: &'a str,
    edits: Vec<(Range<usize>, String)>,
    line_ending: &'static str,
}

impl<'a> IrEditor<'a> {
    pub fn new(text: &'a str) -> Self {
        let has_crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        Self { text, edits: Vec::new(), line_ending: if has_crlf { "\r\n" } else { "\n" } }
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

    pub fn finish(mut self) -> String {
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
