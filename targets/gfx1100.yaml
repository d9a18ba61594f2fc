version: 1
name: gfx1100
description: AMD RDNA 3, wave32
extends: [families/rdna, scheduling/rdna, allocation/rdna, hardware/gfx1100, hazards/gfx1100, lowering/gfx1100]
