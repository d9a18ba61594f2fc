version: 1
name: gfx1201
description: AMD RDNA 4, wave32
extends: [families/rdna, scheduling/rdna, allocation/rdna, hardware/gfx1201, hazards/gfx1201, lowering/gfx1201]
