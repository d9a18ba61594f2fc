version: 1
name: gfx90a
description: AMD CDNA 2 (MI200)
extends: [families/cdna, scheduling/amdgpu, allocation/gfx90a, hardware/gfx90a, hazards/gfx90a, lowering/gfx90a]

occupancy:
  scalar: {special: 4}
