//! The old names. // ALIAS

#[cfg(test)]
pub use crate::compiler::testing;
pub use crate::compiler::{Compiler as Llc, Ir, Scheduler, Stop};
