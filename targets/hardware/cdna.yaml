# A CDNA compute unit. A cycle is four clocks, the time in which a wave issues one instruction.
#
# The sources, by the names used here and in the files that extend this one:
#   traces   thread traces of an MI350X (gfx950), in jhinpan/flydsl-kernel-profiling-lib at bce529c
#   totals   a trace's totals from an MI300 (gfx942), in ROCm/rocm-systems, projects/rocprof-trace-decoder
#   pyhip    microbenchmarks on gfx942, in tingqli/pyhip at 649e124
#   gluon    throughput tests on gfx950, in ROCm/gfx950-gluon-tutorials
#   gcnasm   latencies on an MI308X (gfx942), in carlushuang/gcnasm at 7191f76
extends: [hardware/amdgpu]
hardware:
  note: a model of one compute unit, without caches; derived from gfx942 and gfx950, as nothing was measured on this one
  simds: 4
  arbitration: oldest
  barrier_delay: 1
  source: measured on gfx950 (traces), and the taken branch on gfx942 too (totals); derived for the others
  units:
    lds:
      shared_by: 2
      delay: 11
      source: >-
        the way back to a pair of SIMDs; rate and latency measured on gfx942 (pyhip), sharing and queue on gfx950
        (gluon); derived for the others
    lds_bus: {shared_by: 2, source: "the way there; measured on gfx950 (traces), derived for the others"}
    vmem:
      shared_by: 4
      delay: 151
      queue: 12
      source: >-
        rate and queue measured on gfx950 (gluon), the latency of unloaded HBM on gfx942 (gcnasm); derived for the others
  memory:
    latency_range: [292, 2340]
    in_flight_bytes: 32768
    source: >-
      a hit in L2 measured on gfx942 (gcnasm); the highest mean of a run (traces) and the bytes (gluon) on gfx950
  banks: {unit: lds, rate: 2, source: "measured on gfx950 (gluon), derived for the others"}
  rules:
    vmem_1: {interval: 1, bytes: 256}
    vmem_2: {interval: 4, bytes: 512}
    vmem_3: {interval: 4, bytes: 768}
    vmem_4: {interval: 4, bytes: 1024}
  # An LDS access sends its address, and then each dword of its data, in a cycle each.
  issue:
    lds_read: {of: {class: [ds_read]}, bus: lds_bus, source: &traced "measured on gfx950 (traces), derived for the others"}
    lds_permute: {of: {class: [ds_read], opcodes: "*PERMUTE*"}, bus: lds_bus, transfer: 2, delay: 2, source: *traced}
    lds_write_1: {of: {class: [ds_write]}, bus: lds_bus, transfer: 2, delay: 2, source: *traced}
    lds_write_2:
      {of: {class: [ds_write], opcodes: ["*_[BUIF]64*", "*{2,2ST64}_B32*"]}, bus: lds_bus, transfer: 3, delay: 3, source: *traced}
    lds_write_3: {of: {class: [ds_write], opcodes: "*_B96*"}, bus: lds_bus, transfer: 4, delay: 4, source: derived}
    lds_write_4:
      of: {class: [ds_write], opcodes: ["*_B128*", "*{2,2ST64}_B64*"]}
      bus: lds_bus
      transfer: 5
      delay: 5
      source: *traced
    priority:
      of: {opcodes: S_SETPRIO}
      sets_priority: true
      source: "AMD's ISA guides; no trace that was read runs one"
  distances:
    long_valu: {from: {class: [valu, trans]}, after_release: true, source: *traced}
    valu_to_memory:
      from: {class: [valu, trans, copy]}
      to: {class: [ds_read, ds_write, vmem_read, vmem_write]}
      after_release: true
      cycles: 2
      source: *traced
    matrix_to_packed:
      from: {class: [matrix]}
      to: {class: [valu], opcodes: "V_PK_*_F32*"}
      after_release: true
      cycles: 2
      whole_simd: true
      source: measured on gfx942 (pyhip), derived for gfx90a
    store_to_matrix: {from: {class: [vmem_write]}, to: {class: [matrix]}, cycles: 3, source: *traced}
    sgpr_write_to_scalar:
      from: &writes_sgpr
        class: [valu]
        opcodes: ["V_CMP*", "V_READ*LANE*", "V_*_CO_*", "V_{ADDC,SUBB,SUBBREV}_*", "V_DIV_SCALE*", "V_MAD_[IU]64_*"]
      to: {class: [salu, scalar_memory]}
      cycles: 5
      source: &both "measured on gfx950 (traces) and gfx942 (totals), derived for the others"
    sgpr_write_to_branch: {from: *writes_sgpr, to: &branch {class: [branch], opcodes: "S_CBRANCH*"}, cycles: 6, source: *both}
    scalar_to_branch: {from: {class: [salu]}, to: *branch, cycles: 2, source: *both}
