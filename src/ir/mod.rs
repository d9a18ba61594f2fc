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
mod global;
mod instruction;
mod intrinsics;
mod layout;
mod metadata;
mod module;
mod opcodes;
mod operand;
mod scan;
mod target;
#[cfg(test)]
mod tests;
mod trips;

pub use self::body::IrBody;
pub use self::editor::IrEditor;
pub use self::instruction::IrInstruction;
pub use self::intrinsics::{IGLP_OPT, IrRole, SCHED_BARRIER, SCHED_GROUP_BARRIER};
pub use self::layout::{DataLayout, TypeSizes};
pub use self::metadata::{
    LONGEST_CHAIN, MdNode, SourcePosition, file_path, inlined_positions, node_number, source_line, written_line,
};
pub use self::module::{Entity, EntityKind, IrFunction, IrModule};
pub use self::operand::{IrOperand, address_space_of, attribute};
pub use self::scan::{LineIndex, references};
pub use self::target::{processor_of_triple, stated_processor, stated_triple};
pub use self::trips::{BlockFrequencies, TripCount};
