//! Each cause on a small kernel.
