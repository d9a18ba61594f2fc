version: 1
name: gfx950
description: AMD CDNA 4 (MI350)
extends: [families/cdna, scheduling/cdna, allocation/cdna3, hardware/gfx950, hazards/gfx950, lowering/gfx950]

occupancy:
  shared_bytes: 163840
