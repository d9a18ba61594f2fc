version: 1
name: gfx1151
description: AMD RDNA 3.5, wave32 (Radeon 8060S)
extends: gfx1100

# This generation waits for a transcendental's result by itself. LLVM 22, AMDGPU.td.
hazards:
  repairs: {trans_use: null}
