//! How one release of LLVM schedules.
