//! Cycle estimates.
