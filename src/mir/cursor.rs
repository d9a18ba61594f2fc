//! The cursor that MIR shares with IR.

pub use crate::ir::cursor::*; // ALIAS
