//! The analyses of a kernel.
