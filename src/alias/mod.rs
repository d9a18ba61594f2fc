//! Whether two memory accesses may overlap.
