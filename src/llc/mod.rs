//! Runs the user's llc.
