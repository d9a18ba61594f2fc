version: 1
name: gfx908
description: AMD CDNA 1 (MI100)
extends: [families/cdna, scheduling/cdna, hardware/gfx908, hazards/gfx908, lowering/gfx908]
