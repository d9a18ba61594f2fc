//! Cycle estimates.

mod estimate;

pub use estimate::*;
