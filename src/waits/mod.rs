//! Counter waits and nops.
