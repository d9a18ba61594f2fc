//! Live ranges and register pressure.

mod blocks;
mod borders;
mod flags;
mod mentions;
mod pressure;
mod set;

pub use blocks::*;
pub use borders::Live;
pub use flags::{mark_definitions, mark_kills};
pub use mentions::{Mention, Mentions, View};
pub use pressure::Pressure;
pub use set::*;
