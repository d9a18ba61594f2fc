# What the CDNA generations share. One cycle of this model is four clocks.
extends: [families/amdgpu]

occupancy:
  max_waves: 8
  wave_size: 64
  max_groups: 16
  shared_bytes: 65536
  vector: {total: 512, granule: 8, per_wave: 512}
  accumulator_alignment: 4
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
    mfma_2: {latency: 2, units: {XDL: 2}, read_delay: 4}
    mfma_4: {latency: 4, units: {XDL: 4}, read_delay: 4}
    mfma_8: {latency: 8, units: {XDL: 8}, read_delay: 4}
    mfma_16: {latency: 16, units: {XDL: 16}, read_delay: 4}
    dgemm_4: {latency: 4, units: {VALU: 4}, read_delay: 4}
    dgemm_8: {latency: 8, units: {VALU: 8}, read_delay: 4}

opcodes:
  - match: V_{MFMA,SMFMAC}_*
    cases:
      - {match: "*_F64_4X4X*", timing: dgemm_4}
      - {match: "*_F64_16X16X*", timing: dgemm_8}
      - {match: "*_4X4X*", timing: mfma_2}
      - {match: "V_MFMA_*_16X16X[14][FBI]*", timing: mfma_8}
      - {match: "*_16X16X*", timing: mfma_4}
      - {match: "V_MFMA_*_32X32X[124][FBI]*", timing: mfma_16}
      - {match: "*_32X32X*", timing: mfma_8}
