//! Scheduling regions and their dependence graphs.

mod graph;
mod reach;
mod region;

pub use graph::*;
pub use reach::*;
pub use region::*;
