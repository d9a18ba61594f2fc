# The RDNA processors without `Feature1_5xVGPRs`. LLVM 22, AMDGPU.td and AMDGPUBaseInfo.cpp.
occupancy:
  vector: {total: 1024, granule: 16}
  modes:
    +wavefrontsize64: {vector: {total: 512, granule: 8}}
