//! Types and typed values.

use super::cursor::{Cursor, span};
use super::opcodes::is_opcode;

/// An operand, an argument or a parameter: `ptr addrspace(1) noalias %a`. A part that is not written is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct IrOperand<'a> {
    pub ty: &'a str,
    pub attributes: &'a str,
    pub value: &'a str,
}

impl<'a> IrOperand<'a> {
    /// Reads a type, attributes and a value, and stops before the `to` of a cast or the ordering of an atomic.
    pub fn read(cursor: &mut Cursor<'a>) -> Self {
        let ty = read_type(cursor);
        let start = cursor.rest();
        while let Some(after) = past_attribute(*cursor) {
            *cursor = after;
        }
        let attributes = start[..start.len() - cursor.rest().len()].trim_ascii_end();
        Self { ty, attributes, value: read_value(cursor) }
    }

    /// The name of `%name`, without its quotes.
    pub fn local(&self) -> Option<&'a str> {
        Some(self.value.strip_prefix('%')?.trim_matches('"'))
    }

    /// The name of `@name`, without its quotes.
    pub fn global(&self) -> Option<&'a str> {
        Some(self.value.strip_prefix('@')?.trim_matches('"'))
    }

    /// The value of an integer constant, however it is spelled. `true` is 1.
    pub fn integer(&self) -> Option<i64> {
        match self.value {
            "true" => Some(1),
            "false" | "zeroinitializer" => Some(0),
            text => match text.strip_prefix("u0x") {
                Some(digits) => u64::from_str_radix(digits, 16).ok().map(u64::cast_signed),
                None => text.parse().or_else(|_| text.parse().map(u64::cast_signed)).ok(),
            },
        }
    }

    /// The address space of a pointer.
    pub fn address_space(&self) -> Option<u32> {
        address_space_of(self.ty)
    }
}

/// The address space of a type, if it is a pointer's.
pub fn address_space_of(ty: &str) -> Option<u32> {
    let mut ty = Cursor::new(ty);
    if !ty.eat_word("ptr") {
        return None;
    }
    if ty.eat_word("addrspace") { Cursor::new(ty.group()?).number() } else { Some(0) }
}

/// Finds an attribute in a list, and gives what it has in brackets: `none` of `captures(none)`, and `""` of `noalias`.
pub fn attribute<'a>(list: &'a str, name: &str) -> Option<&'a str> {
    let mut cursor = Cursor::new(list);
    while !cursor.at_end() {
        if cursor.token() == name {
            return if cursor.peek() == Some(b'(') { cursor.group() } else { Some("") };
        }
    }
    None
}

/// Reads a type. Of a function's type, that is the result's.
pub fn read_type<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    let start = cursor.rest();
    let mut last = cursor.token();
    if last == "target" || last == "ptr" && cursor.eat_word("addrspace") {
        last = cursor.token();
    }
    &start[..span(start, last).end]
}

/// Reads the keywords and attributes that stand before a type.
pub fn read_keywords<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    let start = cursor.rest();
    let mut end = 0;
    while !cursor.at_end() && !starts_type(*cursor) && cursor.peek() != Some(b',') {
        end = span(start, cursor.token()).end;
    }
    &start[..end]
}

fn starts_type(mut cursor: Cursor) -> bool {
    if matches!(cursor.peek(), Some(b'%' | b'<' | b'[' | b'{')) {
        return true;
    }
    let word = cursor.word();
    let is_sized =
        word.strip_prefix(['i', 'b']).is_some_and(|bits| bits.starts_with(|digit: char| digit.is_ascii_digit()));
    is_sized
        || matches!(word, "ptr" | "void" | "half" | "bfloat" | "float" | "double" | "fp128" | "label" | "metadata")
        || matches!(word, "token" | "target" | "x86_fp80" | "x86_amx" | "ppc_fp128")
}

/// Reads up to a comma, or a keyword that follows an operand.
pub fn read_value<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    if matches!(cursor.peek(), Some(b'%' | b'@')) {
        return cursor.token();
    }
    let start = cursor.rest();
    let mut end = 0;
    while !ends_value(*cursor) {
        end = span(start, cursor.token()).end;
    }
    &start[..end]
}

fn ends_value(mut cursor: Cursor) -> bool {
    cursor.at_end()
        || cursor.peek() == Some(b',')
        || matches!(
            cursor.word(),
            "to" | "syncscope" | "unordered" | "monotonic" | "acquire" | "release" | "acq_rel" | "seq_cst"
        )
}

/// The position after the parameter attribute that stands here, if one does.
fn past_attribute(mut cursor: Cursor) -> Option<Cursor> {
    if cursor.string().is_some() {
        if cursor.eat("=") {
            cursor.string();
        }
        return Some(cursor);
    }
    if !cursor.peek()?.is_ascii_lowercase() || ends_value(cursor) {
        return None;
    }
    // Releases add attributes often and kinds of constant seldom, so it is the constants that are listed.
    let word = cursor.word();
    let is_constant = is_opcode(word)
        || matches!(word, "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer" | "splat" | "c")
        || matches!(word, "blockaddress" | "dso_local_equivalent" | "no_cfi" | "ptrauth")
        || word.get(1..3) == Some("0x");
    if is_constant {
        return None;
    }
    if word == "align" || cursor.peek() == Some(b'(') {
        cursor.token();
    }
    Some(cursor)
}
