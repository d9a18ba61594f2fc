//! Scheduling regions and their dependence graphs.

mod graph;
mod region;

pub use graph::*;
pub use region::*;
