//! The one way in which allocation fails.

/// No spilling can make room for an instruction's operands.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{function}` runs out of `{file}` registers at `{opcode}`")]
pub struct OutOfRegisters {
    pub function: String,
    pub file: String,
    pub opcode: String,
    /// Where the instruction was written.
    pub line: Option<u32>,
}
