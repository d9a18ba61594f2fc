//! List scheduling.
