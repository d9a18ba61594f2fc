# What the CDNA generations share. One cycle of this model is four clocks.
extends: [families/amdgpu, assembly/cdna]

occupancy:
  max_waves: 8
  wave_size: 64
  max_groups: 16
  shared_bytes: 65536
  vector: {total: 512, granule: 8, per_wave: 512}
  accumulators: {unified: 4}
  scalar:
    pool: {total: 800, granule: 16, per_wave: 112, trap: 16}
    addressable: 102
    special: 6
    steps: [[80, 9], [88, 8], [100, 7]]

compiler:
  source: LLVM 22, SISchedule.td
  issue_width: 1
  buffer: 1
  load_latency: 4
  units:
    Branch: {count: 1, queueing: in_order}
    Export: {count: 1, queueing: in_order}
    LGKM: {count: 1, queueing: in_order}
    SALU: {count: 1, queueing: in_order}
    VALU: {count: 1, queueing: in_order}
    VMEM: {count: 1, queueing: in_order}
    XDL: {count: 1, queueing: reserved}
  timings:
    valu: {latency: 1, units: {VALU: 1}}
    valu_64: {latency: 1, units: {VALU: 1}}
    fma: {latency: 1, units: {VALU: 1}}
    convert: {latency: 4, units: {VALU: 1}}
    quarter_rate: {latency: 4, units: {VALU: 1}}
    multiply: {latency: 1, units: {VALU: 1}}
    trans: {latency: 4, units: {VALU: 1}}
    double: {latency: 1, units: {VALU: 1}}
    double_add: {latency: 1, units: {VALU: 1}}
    double_convert: {latency: 1, units: {VALU: 1}}
    double_trans: {latency: 4, units: {VALU: 1}}
    salu: {latency: 1, units: {SALU: 1}}
    lds: {latency: 5, units: {LGKM: 1}}
    smem: {latency: 5, units: {LGKM: 1}}
    vmem: {latency: 80, units: {VMEM: 1}}
    export: {latency: 4, units: {Export: 1}}
    branch: {latency: 8, units: {Branch: 1}}
    barrier: {latency: 500, units: {Branch: 1}}
    # Only RDNA has these.
    scalar_float: {}
    scalar_trans: {}
    mfma_2: {latency: 2, units: {XDL: 2}}
    mfma_4: {latency: 4, units: {XDL: 4}}
    mfma_8: {latency: 8, units: {XDL: 8}}
    mfma_16: {latency: 16, units: {XDL: 16}}
    dgemm_4: {latency: 4, units: {VALU: 4}}
    dgemm_8: {latency: 8, units: {VALU: 8}}
    dgemm_16: {latency: 16, units: {VALU: 16}}
    matrix_read: {read_delay: 4}

# The matrix instructions of gfx908 and gfx90a.
opcodes:
  - match: V_MFMA_*
    cases:
      - {match: V_MFMA_F64_4X4X*, timing: [dgemm_4, matrix_read]}
      - {match: V_MFMA_F64_16X16X*, timing: [dgemm_8, matrix_read]}
      - {match: V_MFMA_?32_4X4X*, timing: [mfma_2, matrix_read]}
      - {match: V_MFMA_?32_16X16X*, timing: [mfma_8, matrix_read]}
      - {match: V_MFMA_?32_32X32X*, timing: [mfma_16, matrix_read]}
