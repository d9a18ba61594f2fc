//! Register allocation, copy expansion and bundling.
