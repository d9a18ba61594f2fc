//! Metadata nodes and attachments.

use std::path::{Path, PathBuf};

use super::cursor::{Cursor, items, span, unescape};

/// The text of a node: `!{...}`, or a specialised one such as `distinct !DILocation(...)`. Models `MDNode`
/// (Metadata.h).
#[derive(Clone, Copy, Debug, Default)]
pub struct MdNode<'a> {
    pub text: &'a str,
}

impl<'a> MdNode<'a> {
    /// The operands of a tuple, or the fields of a specialised node.
    pub fn operands(self) -> impl Iterator<Item = Cursor<'a>> {
        let mut cursor = self.past_sigil();
        cursor.word();
        items(cursor.group().unwrap_or_default())
    }

    /// The value of a field such as `line`.
    pub fn field(self, key: &str) -> Option<Cursor<'a>> {
        self.operands().find_map(|mut field| (field.eat_word(key) && field.eat(":")).then_some(field))
    }

    /// The operands that are strings, with their escapes as written.
    pub fn strings(self) -> impl Iterator<Item = &'a str> {
        self.operands().filter_map(|mut operand| if operand.eat("!") { operand.string() } else { None })
    }

    /// The operands that are integers, such as the weights of `!prof`.
    pub fn integers(self) -> impl Iterator<Item = i64> {
        self.operands().filter_map(|mut operand| super::operand::IrOperand::read(&mut operand).integer())
    }

    fn past_sigil(self) -> Cursor<'a> {
        let mut cursor = Cursor::new(self.text);
        cursor.eat_word("distinct");
        cursor.eat("!");
        cursor
    }
}

/// The number of a reference such as `!12`.
pub fn node_number(reference: &str) -> Option<u32> {
    Cursor::new(reference.strip_prefix('!')?).number()
}

/// Such as `!dbg !12`.
#[derive(Clone, Copy, Debug)]
pub struct Attachment<'a> {
    /// Without its `!`.
    pub kind: &'a str,
    /// A reference, or a node that is written in place.
    pub node: &'a str,
    /// All of it, with the comma before it if it has one: what to remove in order to drop it.
    pub text: &'a str,
}

/// The attachments in the text of an instruction, a global or a function's header.
pub fn attachments(text: &str) -> impl Iterator<Item = Attachment<'_>> {
    let mut cursor = Cursor::new(text);
    std::iter::from_fn(move || {
        let mut previous = "";
        while !cursor.at_end() {
            let token = cursor.token();
            if let Some(kind) = token.strip_prefix('!').filter(|_| cursor.peek() == Some(b'!')) {
                let first = cursor.token();
                let is_in_place = node_number(first).is_none();
                let end = span(text, if is_in_place { cursor.token() } else { first }).end;
                let start = span(text, if previous == "," { previous } else { token }).start;
                return Some(Attachment { kind, node: &text[span(text, first).start..end], text: &text[start..end] });
            }
            previous = token;
        }
        None
    })
}

/// No chain of nodes is longer than this, unless it is a cycle.
pub const LONGEST_CHAIN: usize = 256;

/// The file and line of a debug location. For inlined code that is the outermost call, which is in the kernel itself.
pub fn source_line<'a>(location: &'a str, numbered: impl Fn(u32) -> Option<MdNode<'a>>) -> Option<(String, u32)> {
    file_and_line(chain(resolve(location, &numbered)?, "inlinedAt", &numbered).last()?, &numbered)
}

/// The same, but of the inlined code itself.
pub fn written_line<'a>(location: &'a str, numbered: impl Fn(u32) -> Option<MdNode<'a>>) -> Option<(String, u32)> {
    file_and_line(resolve(location, &numbered)?, &numbered)
}

/// A place in a source file. Two in one file compare in the order in which they are written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourcePosition {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The folder that `file` is relative to.
    pub directory: String,
}

impl SourcePosition {
    pub fn path(&self) -> PathBuf {
        Path::new(&self.directory).join(&self.file)
    }
}

/// The path of a `DIFile`.
pub fn file_path(node: MdNode<'_>) -> Option<PathBuf> {
    let text_of = |key: &str| node.field(key)?.string().map(unescape);
    let name = text_of("filename")?;
    Some(Path::new(&text_of("directory").unwrap_or_default()).join(name))
}

/// Each call that a debug location is inlined through, from the kernel's own inwards, and then the location itself.
pub fn inlined_positions<'a>(
    location: &'a str,
    numbered: impl Fn(u32) -> Option<MdNode<'a>>,
) -> Option<Vec<SourcePosition>> {
    let position = |location: MdNode<'a>| {
        let (file, line) = file_and_line(location, &numbered)?;
        // LLVM leaves out a column of 0.
        Some(SourcePosition {
            file,
            line,
            column: location.field("column").and_then(|mut it| it.number()).unwrap_or(0),
            directory: file_of(location, &numbered)?
                .field("directory")
                .and_then(|mut it| it.string())
                .map(unescape)
                .unwrap_or_default(),
        })
    };
    let outwards = chain(resolve(location, &numbered)?, "inlinedAt", &numbered);
    let mut positions = outwards.map(position).collect::<Option<Vec<_>>>()?;
    positions.reverse();
    Some(positions)
}

type NumberedNodes<'n, 'a> = &'n dyn Fn(u32) -> Option<MdNode<'a>>;

fn file_and_line<'a>(location: MdNode<'a>, numbered: NumberedNodes<'_, 'a>) -> Option<(String, u32)> {
    let line = location.field("line")?.number().filter(|&line| line > 0)?;
    Some((unescape(file_of(location, numbered)?.field("filename")?.string()?), line))
}

fn file_of<'a>(location: MdNode<'a>, numbered: NumberedNodes<'_, 'a>) -> Option<MdNode<'a>> {
    chain(location, "scope", numbered).find_map(|scope| resolve(scope.field("file")?.rest(), numbered))
}

fn resolve<'a>(reference: &'a str, numbered: NumberedNodes<'_, 'a>) -> Option<MdNode<'a>> {
    node_number(reference).map_or(Some(MdNode { text: reference }), numbered)
}

/// A node, and each that the field `key` leads on to.
fn chain<'a>(
    start: MdNode<'a>,
    key: &'static str,
    numbered: NumberedNodes<'_, 'a>,
) -> impl Iterator<Item = MdNode<'a>> {
    std::iter::successors(Some(start), move |node| resolve(node.field(key)?.rest(), numbered)).take(LONGEST_CHAIN)
}
