//! Workload files and generators.
