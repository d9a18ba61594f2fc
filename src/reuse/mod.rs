//! The one store of analysis results, and the record of what it computed and reused.

mod carried;
mod event;
mod store;

pub use carried::CarriedCounts;
pub use event::*;
pub use store::*;
