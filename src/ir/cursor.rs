//! A position in MIR or LLVM IR, which share their lexical rules.

use std::borrow::Cow;
use std::ops::Range;

use crate::diagnostic::{Diagnostic, Result};

/// Every method that consumes a token also consumes the blanks and comments after it. A `;` comment that ends the
/// text stays.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    rest: &'a str,
}

const fn byte_set(extra: &[u8]) -> [bool; 256] {
    let mut set = [false; 256];
    let mut index = 0;
    while index < 128 {
        set[index] = (index as u8).is_ascii_alphanumeric();
        index += 1;
    }
    index = 0;
    while index < extra.len() {
        set[extra[index] as usize] = true;
        index += 1;
    }
    set
}

const WORD: [bool; 256] = byte_set(b"_-.$");
/// A dot after a register starts its subregister.
const REGISTER: [bool; 256] = byte_set(b"_-$");

pub fn is_word_byte(byte: u8) -> bool {
    WORD[usize::from(byte)]
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: next_token(text) }
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest.as_bytes().first().copied()
    }

    /// Whether nothing is left but a comment.
    pub fn at_end(&self) -> bool {
        matches!(self.peek(), None | Some(b';'))
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length.min(self.rest.len()));
        self.rest = next_token(rest);
        taken
    }

    fn take_while(&mut self, accept: impl Fn(u8) -> bool) -> &'a str {
        self.take(self.rest.bytes().position(|byte| !accept(byte)).unwrap_or(self.rest.len()))
    }

    #[inline]
    pub fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest.starts_with(prefix);
        if found {
            self.take(prefix.len());
        }
        found
    }

    /// Like [`Self::eat`], but not where the word goes on.
    pub fn eat_word(&mut self, word: &str) -> bool {
        !self.rest.as_bytes().get(word.len()).copied().is_some_and(is_word_byte) && self.eat(word)
    }

    pub fn expect(&mut self, prefix: &str) -> Result<()> {
        if self.eat(prefix) { Ok(()) } else { Err(self.expected(&format!("`{prefix}`"))) }
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        match self.rest.split_whitespace().next() {
            Some(found) => Diagnostic::new(format!("expected {what}, found `{found:.40}`")),
            None => Diagnostic::new(format!("expected {what}, but the line ends")),
        }
    }

    pub fn word(&mut self) -> &'a str {
        self.take_while(is_word_byte)
    }

    /// A word, a string, a name with its sigil, a whole bracketed group, or else one character.
    pub fn token(&mut self) -> &'a str {
        let bytes = self.rest.as_bytes();
        let sigil = usize::from(matches!(bytes.first(), Some(b'%' | b'@' | b'!' | b'#' | b'$')));
        let length = match bytes.get(sigil) {
            Some(b'"') => memchr::memchr(b'"', &bytes[sigil + 1..]).map_or(bytes.len(), |inside| sigil + inside + 2),
            Some(b'(' | b'[' | b'{' | b'<') if sigil == 0 => distance_to(&bytes[1..], &[]) + 2,
            _ => sigil + bytes[sigil..].iter().take_while(|&&byte| is_word_byte(byte)).count(),
        };
        self.take(if length == 0 { self.rest.chars().next().map_or(0, char::len_utf8) } else { length })
    }

    pub fn tokens(mut self) -> impl Iterator<Item = &'a str> {
        std::iter::from_fn(move || (!self.at_end()).then(|| self.token()))
    }

    pub fn register_name(&mut self) -> &'a str {
        self.take_while(|byte| REGISTER[usize::from(byte)])
    }

    /// A word or a string, without its quotes. Escapes stay as they are written.
    pub fn name(&mut self) -> &'a str {
        self.string().unwrap_or_else(|| self.word())
    }

    pub fn string(&mut self) -> Option<&'a str> {
        self.quoted(b'"')
    }

    pub fn quoted(&mut self, quote: u8) -> Option<&'a str> {
        let inside = self.rest.as_bytes().strip_prefix(&[quote])?;
        let length = memchr::memchr(quote, inside)?;
        self.take(length + 2).get(1..=length)
    }

    /// A decimal number that fits the type. Consumes nothing otherwise.
    pub fn number<T: TryFrom<i128>>(&mut self) -> Option<T> {
        let bytes = self.rest.as_bytes();
        let sign = usize::from(bytes.first() == Some(&b'-'));
        let mut length = sign;
        let mut magnitude = 0u64;
        while let Some(digit @ b'0'..=b'9') = bytes.get(length) {
            magnitude = magnitude.checked_mul(10)?.checked_add(u64::from(digit - b'0'))?;
            length += 1;
        }
        if length == sign {
            return None;
        }
        let value = T::try_from(if sign == 1 { -i128::from(magnitude) } else { i128::from(magnitude) }).ok()?;
        self.take(length);
        Some(value)
    }

    /// Skips up to the first of `stops` or closing bracket that is outside brackets, strings and comments.
    pub fn skip_to(&mut self, stops: &[u8]) -> &'a str {
        self.take(distance_to(self.rest.as_bytes(), stops))
    }

    /// Consumes a bracketed group, if one starts here, and gives what is inside.
    pub fn group(&mut self) -> Option<&'a str> {
        if !matches!(self.peek()?, b'(' | b'[' | b'{' | b'<') {
            return None;
        }
        self.take(1);
        let inside = self.skip_to(&[]);
        self.take(1);
        Some(inside)
    }
}

/// See [`Cursor::skip_to`].
fn distance_to(bytes: &[u8], stops: &[u8]) -> usize {
    let mut at = 0;
    let mut depth = 0usize;
    while let Some(&byte) = bytes.get(at) {
        let after = &bytes[at + 1..];
        match byte {
            _ if depth == 0 && stops.contains(&byte) => break,
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' if depth == 0 => break,
            b')' | b']' | b'}' | b'>' => depth -= 1,
            b'"' | b'`' => at += memchr::memchr(byte, after).map_or(after.len(), |length| length + 1),
            b';' => at += memchr::memchr(b'\n', after).unwrap_or(after.len()),
            b'/' if after.starts_with(b"*") => {
                at += memchr::memmem::find(&after[1..], b"*/").map_or(after.len(), |end| end + 3)
            }
            _ => {}
        }
        at += 1;
    }
    at
}

/// The text from its first token, or else from the `;` comment that ends it.
#[inline]
fn next_token(text: &str) -> &str {
    let text = text.trim_ascii_start();
    if !matches!(text.as_bytes().first(), Some(b';' | b'/')) {
        return text;
    }
    let code = without_blanks(text);
    if code.is_empty() && text.starts_with(';') { text } else { code }
}

/// The text without the blanks and comments that start it.
pub fn without_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_ascii_start();
        let length = match text.as_bytes() {
            [b';', ..] => text.find('\n'),
            [b'/', b'*', ..] => text[2..].find("*/").map(|inside| inside + 4),
            _ => return text,
        };
        text = &text[length.unwrap_or(text.len())..];
    }
}

/// The items of a comma-separated list, whose brackets and strings may hold commas.
pub fn items(list: &str) -> impl Iterator<Item = Cursor<'_>> {
    let mut cursor = Cursor::new(list);
    let mut more = !cursor.at_end();
    std::iter::from_fn(move || {
        let item = more.then(|| Cursor::new(cursor.skip_to(b",").trim_ascii_end()));
        more = cursor.eat(",");
        item
    })
}

/// The lines of a text, each with its line ending.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text.as_bytes())
        .map(|newline| newline + 1)
        .chain([text.len()])
        .filter_map(move |end| text.get(std::mem::replace(&mut start, end)..end).filter(|line| !line.is_empty()))
}

/// Where a slice of `text` lies within it.
pub fn span(text: &str, slice: &str) -> Range<usize> {
    let start = slice.as_ptr().addr().saturating_sub(text.as_ptr().addr()).min(text.len());
    start..(start + slice.len()).min(text.len())
}

/// [`unescape`], which copies nothing where there is no escape.
pub fn unescaped(text: &str) -> Cow<'_, str> {
    if text.contains('\\') { unescape(text).into() } else { text.into() }
}

/// Decodes LLVM's escapes: `\\` and two hexadecimal digits.
pub fn unescape(text: &str) -> String {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some((plain, after)) = rest.split_once('\\') {
        bytes.extend_from_slice(plain.as_bytes());
        let coded = after.split_at_checked(2).and_then(|(hex, after)| Some((u8::from_str_radix(hex, 16).ok()?, after)));
        let (byte, after) = coded.unwrap_or((b'\\', after.strip_prefix('\\').unwrap_or(after)));
        bytes.push(byte);
        rest = after;
    }
    bytes.extend_from_slice(rest.as_bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Spells a text as the inside of an IR string. Models `printEscapedString` (StringExtras.h).
pub fn escape(text: &str) -> String {
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\');
    text.bytes().map(|byte| if is_plain(byte) { char::from(byte).into() } else { format!("\\{byte:02X}") }).collect()
}
