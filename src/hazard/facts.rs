//! What the wait-state rules ask about one instruction, apart from its registers.

use super::kinds::Kinds;

#[derive(Clone, Default)]
pub struct HazardFacts {
    pub kinds: Kinds,
    /// Equal for equal opcodes.
    pub opcode: usize,
    /// For a matrix instruction, its passes through the pipeline: its latency in the compiler's timing.
    pub passes: u16,
    /// The wait states that it supplies to later instructions.
    pub states: u32,
    pub emits_code: bool,
    pub stores: bool,
    /// The kind of soft clause that it joins, if any.
    pub clause: Kinds,
}
