//! Live lanes and register pressure.

mod accesses;
mod blocks;
mod flags;
mod points;
mod pressure;
mod set;

pub use accesses::{RegAccess, RegAccesses, TrackingScope};
pub use blocks::Liveness;
pub use flags::{fix_kill_flags, fix_subregister_flags};
pub use pressure::Pressure;
pub use set::{LiveRegSet, LiveRegs};
