version: 1
name: gfx1250
description: AMD gfx1250, wave32; its hardware timing is an estimate
extends: [families/rdna, opcodes/gfx1250, scheduling/gfx1250, allocation/rdna, hardware/gfx1250, hazards/gfx1250,
          lowering/gfx1250, assembly/gfx1250]

registers:
  files:
    vgpr: {count: 1024}
  special:
    src_flat_scratch_base: [src_flat_scratch_base_lo, src_flat_scratch_base_hi]
    asynccnt: []
    tensorcnt: []
  reserved: [exec, mode, m0, flat_scr, xnack_mask, tba, tma, sgpr_null64, src_*, lds_direct, ttmp0_*, asynccnt, tensorcnt]
  constant: [sgpr_null64, "src_{shared,private}_{base,limit}", src_flat_scratch_base]

# One compute unit of four SIMDs, which has no other mode.
occupancy:
  max_groups: 16
  shared_bytes: 327680
  vector: {total: 1024, granule: 16, per_wave: 1024}
  modes: null

compiler:
  units:
    XDL: {count: 1, queueing: reserved}
  timings:
    valu_64: {latency: 7}
    quarter_rate: {latency: 6}
    multiply: {latency: 11}
    trans: {latency: 7}
    double: {latency: 32}
    double_add: {latency: 32}
    double_convert: {latency: 32}
    double_trans: {latency: 38}
    scalar_trans: {latency: 8}
    wmma_4: {latency: 4, units: {XDL: 4}}
    wmma_8: {latency: 8, units: {XDL: 8}}
    wmma_16: {latency: 16, units: {XDL: 16}}
    wmma_f32: {latency: 16, units: {VALU: 1}}
