//! What the keywords of an IR instruction mean.

use crate::ir::cursor::Cursor;
use crate::program::address::{Arithmetic, Operator};

const PROMISES: [(&str, Arithmetic); 7] = [
    ("inbounds", Arithmetic::IN_BOUNDS.union(Arithmetic::NO_SIGNED_WRAP)),
    ("nusw", Arithmetic::NO_SIGNED_WRAP),
    ("nuw", Arithmetic::NO_UNSIGNED_WRAP),
    ("nsw", Arithmetic::NO_SIGNED_WRAP),
    ("disjoint", Arithmetic::DISJOINT),
    ("nneg", Arithmetic::NON_NEGATIVE),
    ("exact", Arithmetic::EXACT),
];

/// Reads the flags after an opcode.
pub fn promises(cursor: &mut Cursor) -> Arithmetic {
    let mut flags = Arithmetic::empty();
    while let Some(promise) = PROMISES.iter().find(|promise| cursor.eat_word(promise.0)) {
        flags |= promise.1;
    }
    flags
}

/// The address space of a global or an `alloca`, which is the one that is not part of a type.
pub fn first_space(text: &str) -> u32 {
    let mut mentions = text
        .match_indices("addrspace(")
        .map(|(start, marker)| (text.split_at(start).0, text.split_at(start + marker.len()).1));
    mentions
        .find(|(before, _)| !before.ends_with("ptr "))
        .and_then(|(_, after)| Cursor::new(after).number())
        .unwrap_or(0)
}

/// `range(i32 0, 1024)`.
pub fn range_attribute(attributes: &str) -> Option<(i64, i64)> {
    let mut cursor = Cursor::new(attributes.split_once("range(")?.1);
    cursor.word();
    Some((cursor.number().filter(|_| cursor.eat(","))?, cursor.number()?))
}

pub fn opcode<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    match cursor.word() {
        "tail" | "musttail" | "notail" => cursor.word(),
        name => name,
    }
}

/// Whether an intrinsic's result points into the same object as its first argument.
pub fn returns_its_argument(callee: &str) -> bool {
    let names = [
        "amdgcn.make.buffer.rsrc",
        "ptrmask",
        "launder.invariant.group",
        "strip.invariant.group",
        "threadlocal.address",
    ];
    callee.strip_prefix("llvm.").is_some_and(|intrinsic| names.iter().any(|name| intrinsic.starts_with(name)))
}

pub fn operator(name: &str) -> Option<Operator> {
    Some(match name {
        "add" => Operator::Add,
        "sub" => Operator::Subtract,
        "mul" => Operator::Multiply,
        "shl" => Operator::ShiftLeft,
        "lshr" => Operator::ShiftRight,
        "ashr" => Operator::SignedShiftRight,
        "and" => Operator::And,
        "or" => Operator::Or,
        "xor" => Operator::Xor,
        "udiv" => Operator::Divide,
        "urem" => Operator::Remainder,
        "umin" => Operator::Minimum,
        "umax" => Operator::Maximum,
        "smin" => Operator::SignedMinimum,
        "smax" => Operator::SignedMaximum,
        _ => return None,
    })
}
