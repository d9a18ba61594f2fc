//! Wait states between instructions.
