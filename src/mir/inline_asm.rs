//! The flag words of `INLINEASM`. LLVM 22 prints them as numbers, and later releases as words.

use crate::diagnostic::Result;
use crate::ir::cursor::Cursor;
use crate::program::Operand;
use crate::target::Traits;

/// Models `InlineAsm::Extra_*` (InlineAsm.h).
const EXTRA_INFO: [(&str, i64); 8] = [
    ("attdialect", 0),
    ("sideeffect", 1),
    ("alignstack", 2),
    ("inteldialect", 4),
    ("mayload", 8),
    ("maystore", 16),
    ("isconvergent", 32),
    ("unwind", 64),
];

/// The bits of the extra information that matter to a scheduler.
pub const EFFECTS: [(i64, Traits); 3] = [(1, Traits::SIDE_EFFECTS), (8, Traits::LOAD), (16, Traits::STORE)];

/// Models `InlineAsm::Kind` (InlineAsm.h). Above these three bits, a flag word counts the operands that follow it.
const KINDS: [(&str, i64); 7] =
    [("reguse", 1), ("regdef", 2), ("regdef-ec", 3), ("clobber", 4), ("imm", 5), ("mem", 6), ("func", 7)];
const ONE_OPERAND: i64 = 1 << 3;
/// Marks a use that is tied to the operand whose number is in the bits from 16 up.
const TIED: i64 = 1 << 31;

/// Reads the operand after the text.
pub fn extra_info(cursor: &mut Cursor) -> Result<i64> {
    let number = cursor.number();
    if number.is_none() && !EXTRA_INFO.iter().any(|(name, _)| cursor.rest().starts_with(name)) {
        return Err(cursor.expected("the flags of the inline assembly"));
    }
    let words = cursor.skip_to(b",;:{");
    Ok(number.unwrap_or_else(|| extra_info_of_words(words)))
}

pub fn extra_info_of_words(words: &str) -> i64 {
    EXTRA_INFO.iter().filter(|(name, _)| words.contains(name)).map(|(_, bit)| bit).sum()
}

/// Reads a flag such as `regdef:VGPR_32` or `reguse tiedto:$0`, if one stands here. It counts no operand yet.
pub fn operand_flag(outer: &mut Cursor) -> Option<i64> {
    let mut cursor = *outer;
    let word = cursor.word();
    let &(_, mut flag) = KINDS.iter().find(|(name, _)| *name == word)?;
    let tied_to =
        cursor.skip_to(b",;{").split_once("tiedto:$").and_then(|(_, after)| Cursor::new(after).number::<u16>());
    if let Some(operand) = tied_to {
        flag |= TIED | i64::from(operand) << 16;
    }
    *outer = cursor;
    Some(flag)
}

/// Counts the operand at the cursor in its flag word, unless it is one of those that follow all groups.
pub fn count_operand(flag: &mut Operand, cursor: &Cursor) {
    let Operand::Immediate(word) = flag else { return };
    let is_trailing = ["!", "debug-", "<0x"].iter().any(|start| cursor.rest().starts_with(start));
    // Physical registers that a constraint names are implicit too, but come first in their group.
    let is_added = cursor.rest().starts_with("implicit") && *word & 0xffff >= ONE_OPERAND;
    if !is_trailing && !is_added {
        *word += ONE_OPERAND;
    }
}
