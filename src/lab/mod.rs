//! Experiments, each of which runs the phases several times.

mod policies;

pub use policies::differences_from_llc;
