# What LLVM 23 changed. Checked against clang 23.1.3.
version: 1
extends: llvm-22
release: 23
scheduler:
  fence_latency: of-load
  packed_reads_by_half: true
  debug_in_bundle_counts: false
  dual_issue_keeps_loads_apart: true
  dual_issue_checks_places: true
  access_limit_clears_all: true
  remat: scored
  stalls_precede_hazards: true
iglp:
  lds_dma_bit: true
  classifies_inline_asm: true
  greedy_cost_is_last_tried: false
  greedy_links_every_choice: false
targets:
  # A second result no longer takes a second cycle to issue: WriteSALUDummy and WriteVALUDummy.
  opcodes/amdgpu:
    opcodes:
      - {match: "V_MAD_[IU]64_[IU]32_*", timing: [multiply, second_scalar]}
      - {match: V_DIV_SCALE_F32_*, timing: [fma, second_scalar]}
      - {match: V_DIV_SCALE_F64_*, timing: [double, second_scalar]}
      - {match: V_PERMLANE*_SWAP_*, timing: [valu, second_vector]}
  families/cdna:
    compiler:
      timings:
        second_scalar: {latency: 1, micro_ops: 0, units: {SALU: 1}}
        second_vector: {latency: 1, micro_ops: 0, units: {VALU: 1}}
  families/rdna:
    compiler:
      timings:
        second_scalar: {latency: 2, micro_ops: 0, units: {SALU: 1}}
        second_vector: {latency: 5, micro_ops: 0, units: {VALU: 1}}
  scheduling/amdgpu:
    scheduling:
      access_limit: 500
      unmodelled: {amdgpu-sched-strategy: [iterative-minreg, iterative-maxocc, coexec]}
      # Before RDNA, a workgroup's fence waits for no load.
      fences: {narrow_scopes: [wavefront, wavefront-one-as, singlethread-one-as, workgroup]}
  gfx1201:
    compiler:
      timings:
        trans: {latency: 9}
        quarter_rate: {latency: 6}
        scalar_trans: {latency: 8}
    scheduling:
      dual_issue: {same_sources: true}
  scheduling/rdna:
    scheduling:
      fences: {narrow_scopes: [wavefront, wavefront-one-as, singlethread-one-as]}
  gfx1250:
    compiler:
      timings:
        valu_64: {latency: 6}
        multiply: {latency: 8}
        trans: {latency: 8}
        double: {latency: 37}
        double_add: {latency: 37}
        double_convert: {latency: 37}
    scheduling:
      counter_registers: [asynccnt, tensorcnt]
    # The factors of a dense float product have lost their modifiers.
    opcodes:
      - {match: "V_WMMA_*_{,B}F{16,32}_w32*", roles: [result, source0, source1, other, source2]}
    lowering:
      patterns:
        v:8 = matrix_f16 v:8, v:8, same:8: "early-clobber %r = V_WMMA_F32_16X16X32_F16_w32_twoaddr %a, %b, 8, %c, 0, 0, 0, 0, implicit $exec"
        v:8 = matrix_f16 v:8, v:8, v|imm:8: "early-clobber %r = V_WMMA_F32_16X16X32_F16_w32_threeaddr %a, %b, 8, %c, 0, 0, 0, 0, implicit $exec"
        v:8 = matrix_bf16 v:8, v:8, same:8: "early-clobber %r = V_WMMA_F32_16X16X32_BF16_w32_twoaddr %a, %b, 8, %c, 0, 0, 0, 0, implicit $exec"
        v:8 = matrix_bf16 v:8, v:8, v|imm:8: "early-clobber %r = V_WMMA_F32_16X16X32_BF16_w32_threeaddr %a, %b, 8, %c, 0, 0, 0, 0, implicit $exec"
