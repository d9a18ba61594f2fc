version: 1
name: gfx908
description: AMD CDNA 1 (MI100)
extends: [families/cdna, scheduling/amdgpu, allocation/gfx908, hardware/gfx908, hazards/gfx908, lowering/gfx908]

occupancy:
  max_waves: 10
  vector: {total: 256, granule: 4, per_wave: 256}
  accumulators: separate
  scalar: {special: 4}

compiler:
  timings:
    valu_64: {latency: 2}
    multiply: {latency: 4}
    fma: {latency: 16}
    double: {latency: 16}
    double_add: {latency: 8}
    double_convert: {latency: 4}
    double_trans: {latency: 16}
    vector_read: {read_delay: 2}

variants:
  - {match: V_ACCVGPR_WRITE_B32_e64, when: vector_source, timing: [valu_64, vector_read]}

opcodes:
  - {match: V_ACCVGPR_WRITE_B32_e64, timing: valu_64}
