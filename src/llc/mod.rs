//! The old names. // ALIAS

#[cfg(test)]
pub mod testing;

pub use crate::compiler::{Compiler as Llc, Ir, Scheduler, Stop};
