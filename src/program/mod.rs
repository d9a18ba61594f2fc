//! Machine instructions: what MIR parses to, workloads lower to, and every phase rewrites.

mod access;
pub mod address;
mod block_frequency;
mod budget;
mod conditions;
mod dependence;
mod display;
mod frequencies;
mod function;
mod hot;
mod ids;
mod instruction;
mod launch;
mod loop_choice;
mod loops;
mod moves;
mod names;
mod operand;
mod slot_gaps;
mod specialise;
#[cfg(test)]
pub mod testing;
mod work;

pub use access::*;
pub use block_frequency::{ENTRY_FREQUENCY, block_frequencies};
pub use budget::*;
pub use conditions::RunConditions;
pub use dependence::{DepKind, StatedEdge, StatedGraph, StatedNode};
pub use display::{display, display_with};
pub use function::*;
pub use ids::{BlockId, InstId, VirtualId};
pub use instruction::*;
pub use launch::Launch;
pub use loop_choice::SourceLines;
pub use loops::{LoopId, LoopInfo};
pub use names::{demangle, select_functions, short_name, short_names};
pub use operand::*;
pub use slot_gaps::{INSTR_DIST, SlotGaps};
pub use work::{WorkRatio, multiplications};

pub use crate::ir::TripCount;

/// The functions of one module, in the order that a compiler would take them.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub functions: Vec<Function>,
}
