version: 1
name: gfx908
description: AMD CDNA 1 (MI100)
extends: [families/cdna, scheduling/cdna, allocation/gfx908, hardware/gfx908, hazards/gfx908, lowering/gfx908]

# The accumulators are a second file of the same size.
occupancy:
  max_waves: 10
  vector: {total: 256, granule: 4, per_wave: 256}
  accumulator_alignment: null
  scalar: {special: 4}
