# What the RDNA generations share. One cycle of this model is one clock.
extends: [families/amdgpu, assembly/rdna]

# A workgroup processor: two compute units that act as one.
occupancy:
  max_waves: 16
  wave_size: 32
  max_groups: 32
  shared_bytes: 131072
  vector: {total: 1536, granule: 24, per_wave: 256}
  scalar: {addressable: 106, special: 2}
  modes:
    +wavefrontsize64: {wave_size: 64, vector: {total: 768, granule: 12, per_wave: 256}}
    +cumode: {simds: 2, max_groups: 16, shared_bytes: 65536}

compiler:
  source: LLVM 22, SISchedule.td
  issue_width: 1
  buffer: 1
  load_latency: 4
  units:
    Branch: {count: 1, queueing: in_order}
    Export: {count: 1, queueing: in_order}
    LGKM: {count: 1, queueing: in_order}
    RC: {count: 1, queueing: in_order}
    SALU: {count: 1, queueing: in_order}
    TransVALU: {count: 1, queueing: in_order}
    VALU: {count: 1, queueing: in_order}
    VMEM: {count: 1, queueing: in_order}
  timings:
    valu: {latency: 5, units: {VALU: 1, RC: 1}}
    valu_64: {latency: 6, units: {VALU: 1, RC: 1}}
    fma: {latency: 5, units: {VALU: 1, RC: 1}}
    convert: {latency: 5, units: {VALU: 1, RC: 1}}
    quarter_rate: {latency: 8, units: {VALU: 1, RC: 1}}
    multiply: {latency: 8, units: {VALU: 1, RC: 1}}
    trans: {latency: 10, units: {TransVALU: 1, RC: 1}}
    double: {latency: 38, units: {VALU: 1, RC: 1}}
    double_add: {latency: 38, units: {VALU: 1, RC: 1}}
    double_convert: {latency: 38, units: {VALU: 1, RC: 1}}
    double_trans: {latency: 40, units: {VALU: 1, TransVALU: 1, RC: 1}}
    salu: {latency: 2, units: {SALU: 1, RC: 1}}
    scalar_float: {latency: 4, units: {SALU: 1, RC: 1}}
    scalar_trans: {latency: 7, units: {VALU: 1, RC: 1}}
    lds: {latency: 20, units: {LGKM: 1, RC: 1}}
    smem: {latency: 20, units: {LGKM: 1, RC: 1}}
    vmem: {latency: 320, units: {VMEM: 1, RC: 1}}
    export: {latency: 16, units: {Export: 1, RC: 1}}
    branch: {latency: 32, units: {Branch: 1}}
    barrier: {latency: 2000, units: {Branch: 1}}
