//! Experiments built on whole compiles.
