//! Reads and edits the text of LLVM IR, by spans.
//!
//! Everything here is a slice of the text, so an edit changes nothing but what it names. Reading goes in three steps,
//! each taken only when it is asked for: [`IrModule`] locates the top-level entities, [`IrBody`] a function's blocks
//! and instructions, and [`IrInstruction`] their operands.
//!
//! The compiler decides whether IR is valid. Nothing here refuses a text; what cannot be read is absent.

mod body;
pub mod cursor;
mod editor;
mod instruction;
mod metadata;
mod module;
mod opcodes;
mod operand;
mod scan;
#[cfg(test)]
mod tests;
mod trips;

pub use self::body::{BasicBlock, IrBody};
pub use self::editor::IrEditor;
pub use self::instruction::IrInstruction;
pub use self::metadata::{Attachment, MdNode, node_number};
pub use self::module::{Entity, EntityKind, IrFunction, IrModule};
pub use self::operand::{IrOperand, read_type};
pub use self::scan::{LineIndex, references};
pub use self::trips::{BlockFrequencies, TripCount};
