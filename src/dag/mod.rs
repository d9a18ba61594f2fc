//! Scheduling regions, their dependence DAGs, and the mutations that change a DAG before it is scheduled.

mod build;
mod editor;
mod graph;
mod latency;
mod memory;
mod mutation;
mod node_bit_set;
mod packed;
mod paths;
mod phys_regs;
mod reach;
mod region;
mod stated;
mod virt_regs;

pub use build::build;
pub use editor::DagEditor;
pub use graph::{Dag, NodeId, SDep, SUnit};
pub use latency::is_transient;
pub use mutation::*;
pub use node_bit_set::{Block, NodeBitSet};
pub use paths::PathLengths;
pub use reach::{ReachCheckpoint, Reachability};
pub use region::*;

pub use crate::program::DepKind;
