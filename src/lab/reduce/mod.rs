//! Edits of a test case's text: the cuts that shrink it, and the removal of its `iglp_opt`s.

mod delta;
mod ir_text;
mod mir_text;
mod reducible;
#[cfg(test)]
mod tests;

pub use self::delta::{ShrinkStop, Shrinkable, shrink};
pub use self::ir_text::IrText;
pub use self::mir_text::MirText;
pub use self::reducible::{IglpEdit, Reducible, WRITER_MARK, without_stale_lines};
