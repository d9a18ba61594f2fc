//! What the opcodes, flags and attributes of IR mean for an address.

use crate::ir::IrInstruction;
use crate::ir::cursor::Cursor;
use crate::program::address::{Arithmetic, Operator};

/// The poison-generating flags after an opcode.
pub fn poison_flags(instruction: &IrInstruction) -> Arithmetic {
    let flag = |keyword| match keyword {
        "inbounds" => Arithmetic::IN_BOUNDS | Arithmetic::NO_SIGNED_WRAP,
        "nusw" | "nsw" => Arithmetic::NO_SIGNED_WRAP,
        "nuw" => Arithmetic::NO_UNSIGNED_WRAP,
        "disjoint" => Arithmetic::DISJOINT,
        "nneg" => Arithmetic::NON_NEGATIVE,
        "exact" => Arithmetic::EXACT,
        _ => Arithmetic::empty(),
    };
    Cursor::new(instruction.keywords()).tokens().map(flag).collect()
}

/// The bounds of `range(i32 0, 1024)` in a list of attributes.
pub fn range_attribute(attributes: &str) -> Option<(i64, i64)> {
    let mut bounds = Cursor::new(crate::ir::attribute(attributes, "range")?);
    bounds.word();
    Some((bounds.number().filter(|_| bounds.eat(","))?, bounds.number()?))
}

/// Whether an intrinsic's result points into the same object as its first argument. Models
/// `isIntrinsicReturningPointerAliasingArgumentWithoutCapturing` (ValueTracking.cpp).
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

/// The operator of an opcode, or of an intrinsic such as `umin`.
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
