//! Searches that pass over strings and comments, at the speed of `memchr`.

use memchr::{memchr, memchr_iter, memchr2, memchr3};

use super::cursor::{Cursor, span, without_blanks};

/// Where the string whose opening quote is at `quote` ends.
fn string_end(text: &str, quote: usize) -> usize {
    memchr(b'"', &text.as_bytes()[quote + 1..]).map_or(text.len(), |length| quote + length + 2)
}

/// Where the comment that starts at `start` ends. A stray slash counts as one.
fn comment_end(text: &str, start: usize) -> usize {
    let rest = &text[start..];
    let length = if rest.starts_with(';') {
        rest.find('\n')
    } else if let Some(inside) = rest.strip_prefix("/*") {
        inside.find("*/").map(|length| length + 4)
    } else {
        Some(1)
    };
    start + length.unwrap_or(rest.len())
}

/// The text up to its first line ending or comment. It is never empty where `text` starts with code.
pub fn line_of_code(text: &str) -> &str {
    let bytes = text.as_bytes();
    let mut at = 0;
    loop {
        let stop = memchr3(b'\n', b'"', b';', &bytes[at..]).map_or(text.len(), |length| at + length);
        if let Some(slash) = memchr(b'/', &bytes[at..stop]) {
            return text[..(at + slash).max(1)].trim_ascii_end();
        }
        if bytes.get(stop) != Some(&b'"') {
            return text[..stop].trim_ascii_end();
        }
        at = string_end(text, stop);
    }
}

/// The position of the `}` that closes a `{` just before `text`.
pub fn closing_brace(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = 0;
    let mut depth = 0usize;
    loop {
        let found = at + memchr3(b'{', b'}', b'"', &bytes[at..])?;
        while let Some(comment) = bytes.get(at..found).and_then(|gap| memchr2(b';', b'/', gap)) {
            at = comment_end(text, at + comment);
        }
        if at > found {
            // It lay in a comment.
            continue;
        }
        at = found + 1;
        match bytes[found] {
            b'"' => at = string_end(text, found),
            b'{' => depth += 1,
            _ if depth == 0 => return Some(found),
            _ => depth -= 1,
        }
    }
}

/// Each `%local`, `@global`, `!node` and `#group` in a text, as its sigil, its name and its whole spelling.
pub fn references(text: &str) -> impl Iterator<Item = (u8, &str, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            let start = rest.bytes().position(|byte| matches!(byte, b'%' | b'@' | b'!' | b'#' | b'"' | b';' | b'/'))?;
            match rest.as_bytes()[start] {
                b'"' => rest = &rest[string_end(rest, start)..],
                b';' | b'/' => rest = &rest[comment_end(rest, start)..],
                // A metadata string is no name.
                b'!' if rest[start + 1..].starts_with('"') => rest = &rest[start + 1..],
                sigil => {
                    let spelling = Cursor::new(&rest[start..]).token();
                    rest = &rest[start + spelling.len()..];
                    if spelling.len() > 1 {
                        return Some((sigil, spelling[1..].trim_matches('"'), spelling));
                    }
                }
            }
        }
    })
}

/// What follows `slice` in `text`, from its first token.
pub fn after<'a>(text: &'a str, slice: &str) -> &'a str {
    without_blanks(&text[span(text, slice).end..])
}

/// From the start of `first` to the end of `last`, which are both slices of `text`.
pub fn through<'a>(text: &'a str, first: &str, last: &str) -> &'a str {
    &text[span(text, first).start..span(text, last).end]
}

/// Gives the line on which a slice of a text starts.
pub struct LineIndex<'a> {
    text: &'a str,
    newlines: Vec<usize>,
}

impl<'a> LineIndex<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, newlines: memchr_iter(b'\n', text.as_bytes()).collect() }
    }

    /// Counted from 1.
    pub fn line(&self, slice: &str) -> u32 {
        let start = span(self.text, slice).start;
        self.newlines.partition_point(|&newline| newline < start) as u32 + 1
    }
}
