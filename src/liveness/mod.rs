//! Live ranges and register pressure.

mod blocks;
mod set;

pub use blocks::*;
pub use set::*;
