//! MIR in and out.
