//! From a kernel to a program.
