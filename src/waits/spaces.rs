//! LLVM's numbers for a GPU's address spaces. Models `AMDGPUAS` (AMDGPUAddrSpace.h).

pub const FLAT_SPACE: u32 = 0;
pub const GLOBAL_SPACE: u32 = 1;
pub const LOCAL_SPACE: u32 = 3;
