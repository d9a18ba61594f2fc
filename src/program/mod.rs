//! Machine instructions: what MIR parses to, workloads lower to, and every phase rewrites.

mod access;
pub mod address;
mod budget;
mod function;
mod instruction;
mod loops;
mod moves;
mod operand;
mod specialise;

pub use access::*;
pub use budget::*;
pub use function::*;
pub use instruction::*;
pub use loops::*;
pub use operand::*;

/// The functions of one module, in the order that a compiler would take them.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub functions: Vec<Function>,
}
