//! Experiments, each of which runs the phases several times.

mod agreement;
mod policies;
pub mod reentry;

pub use agreement::{Agreement, BlockAgreement, agreement};
pub use policies::differences_from_llc;
