//! The one store of analysis results, and the record of what it computed and reused.

mod event;
mod store;

pub use event::*;
pub use store::*;
