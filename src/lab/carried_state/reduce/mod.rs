//! Edits of a test case's text: the cuts that shrink it, and the removal of its `iglp_opt`s.

mod ir_text;
mod mir_text;
mod reducible;
mod workload_text;

pub use self::ir_text::IrText;
pub use self::mir_text::MirText;
pub use self::reducible::{IglpEdit, Reducible, WRITER_MARK};
pub use self::workload_text::{WorkloadText, join_workloads};
