version: 1
name: gfx942
description: AMD CDNA 3 (MI300)
extends: [families/cdna3, scheduling/amdgpu, allocation/cdna3, hardware/gfx942, hazards/gfx942, lowering/gfx942]
