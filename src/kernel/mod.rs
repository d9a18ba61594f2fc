//! Target-independent kernels.
