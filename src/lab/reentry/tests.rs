//! Tests of the re-entry lab.
