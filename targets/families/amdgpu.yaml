# What all AMD GPUs share. Register names and classes: LLVM 22, SIRegisterInfo.td.
extends: [opcodes/amdgpu]
triple: amdgcn-amd-amdhsa
family: amdgpu

registers:
  files:
    sgpr:
      kind: scalar
      count: 106
      names: {"sgpr#": {halves: 2}, "sgpr#_lo16": {halves: 1}, "sgpr#_hi16": {offset: 1, halves: 1}}
    vgpr:
      kind: vector
      count: 256
      names: {"vgpr#": {halves: 2}, "vgpr#_lo16": {halves: 1}, "vgpr#_hi16": {offset: 1, halves: 1}}
    agpr:
      kind: accumulator
      count: 256
      names: {"agpr#": {halves: 2}, "agpr#_lo16": {halves: 1}, "agpr#_hi16": {offset: 1, halves: 1}}
  classes:
    - {match: ["{vreg,vgpr}_*_align2*"], file: vgpr, alignment: 2}
    - {match: [vreg_*, vgpr_*, vs_*, vregorlds_*], file: vgpr}
    - {match: av_*_align2*, file: vgpr, alternative: agpr, alignment: 2}
    - {match: av_*, file: vgpr, alternative: agpr}
    - {match: areg_*_align2*, file: agpr, alignment: 2}
    - {match: [areg_*, agpr_*], file: agpr}
    - {match: [m0_class, sreg_1, sreg_1_*], file: sgpr, halves: 2}
    - {match: [sreg_*, sgpr_*, ttmp_*, ccr_sgpr_*, gfx_ccr_sgpr_*], file: sgpr, alignment: 4}
  subregisters:
    "sub#": {halves: 2}
    "sub#_lo16": {halves: 1}
    "sub#_hi16": {offset: 1, halves: 1}
    lo16: {halves: 1}
    hi16: {offset: 1, halves: 1}
  special:
    exec: [exec_lo, exec_hi]
    vcc: [vcc_lo, vcc_hi]
    scc: []
    mode: []
    m0: []
    flat_scr: [flat_scr_lo, flat_scr_hi]
    xnack_mask: [xnack_mask_lo, xnack_mask_hi]
    tba: [tba_lo, tba_hi]
    tma: [tma_lo, tma_hi]
    sgpr_null64: [sgpr_null, sgpr_null_hi]
    src_shared_base: [src_shared_base_lo, src_shared_base_hi]
    src_shared_limit: [src_shared_limit_lo, src_shared_limit_hi]
    src_private_base: [src_private_base_lo, src_private_base_hi]
    src_private_limit: [src_private_limit_lo, src_private_limit_hi]
    src_vccz: []
    src_execz: []
    src_scc: []
    src_pops_exiting_wave_id: []
    lds_direct: []
    pc_reg: []
    sp_reg: []
    fp_reg: []
    private_rsrc_reg: []
    ttmp0_ttmp1_ttmp2_ttmp3_ttmp4_ttmp5_ttmp6_ttmp7_ttmp8_ttmp9_ttmp10_ttmp11_ttmp12_ttmp13_ttmp14_ttmp15:
      [ttmp0, ttmp1, ttmp2, ttmp3, ttmp4, ttmp5, ttmp6, ttmp7, ttmp8, ttmp9, ttmp10, ttmp11, ttmp12, ttmp13, ttmp14, ttmp15]
  reserved: [exec, mode, m0, flat_scr, xnack_mask, tba, tma, sgpr_null64, src_*, lds_direct, ttmp0_*]
  constant: [sgpr_null64, "src_{shared,private}_{base,limit}"]

occupancy:
  source: LLVM 22, AMDGPUBaseInfo.cpp and GCNSubtarget.cpp
  simds: 4
  max_group_size: 1024
  default_group_size: 1024
  attributes:
    waves: amdgpu-waves-per-eu
    group_size: amdgpu-flat-work-group-size
    shared_bytes: amdgpu-lds-size
    vector: amdgpu-num-vgpr
    scalar: amdgpu-num-sgpr
    accumulators: amdgpu-agpr-alloc

analyses:
  source: LLVM 22, AMDGPUTargetTransformInfo.h and SIISelLowering.cpp
  inline_threshold: 225
  inline_multiplier: 11
  kernel_lifetime: true
  indexed_addressing: shared
