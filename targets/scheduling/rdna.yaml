# What RDNA 3 and 4 add, with 32 lanes: store clusters and dual issue (GCNVOPDUtils.cpp in LLVM 22).
extends: [scheduling/amdgpu]
scheduling:
  pre_ra:
    mutations: [cluster_loads, cluster_stores, iglp, fuse_conditions, fence_latency]
  post_ra:
    mutations: [cluster_loads, cluster_stores, iglp, pair_dual_issue, fence_latency]
  pressure:
    occupancy: {wave_size: 32}
  dual_issue:
    either:
      - V_FMA{AK,MK}_F32
      - V_{FMAC,MUL,ADD,SUB,SUBREV,MUL_LEGACY,MAX,MIN}_F32_e32
      - V_{MOV,CNDMASK}_B32_e32
      - V_DOT2C_F32_F16_e32
    second: [V_ADD_U32_e32, "V_{LSHLREV,AND}_B32_e32", V_DOT2C_F32_BF16_e32]
    with_literal: V_FMA{AK,MK}_F32
    banks: [2, 4, 4, 2]
