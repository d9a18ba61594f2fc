//! Scheduling regions and their dependence graphs.

mod build;
mod cluster;
mod copies;
mod dual_issue;
mod editor;
mod fence;
mod fuse;
mod graph;
mod latency;
mod memory;
mod paths;
mod reach;
mod region;
mod registers;

pub use build::build;
pub use cluster::cluster_accesses;
pub use copies::constrain_copies;
pub use dual_issue::pair_dual_issue;
pub use editor::Editor;
pub use fence::delay_fences;
pub use fuse::fuse_conditions;
pub use graph::*;
pub use latency::is_transient;
pub use paths::Paths;
pub use reach::*;
pub use region::*;
