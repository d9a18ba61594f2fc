# What gfx1250 adds. Flags, operands and timing classes are those of LLVM 22's tables.
opcodes:
  - match: [V_WMMA_*, V_SWMMAC_*]
    traits: xdl
    timing: wmma_8
    cases:
      - {match: "*_16X16X4_F32*", without: xdl, timing: wmma_f32}
      # A factor of eight bits doubles the passes.
      - {match: ["*_IU[48]*", "*_f8_*"], timing: wmma_16}
      - {match: "V_WMMA_*_F{4,8F6F4}_*", roles: [result, source0, source1, other, source2]}

  # Transfers between global memory and LDS, which only their author waits for
  - match: ["{GLOBAL,CLUSTER}_LOAD_ASYNC_TO_LDS_*", GLOBAL_STORE_ASYNC_FROM_LDS_*, "TENSOR_{LOAD_TO,STORE_FROM}_LDS*"]
    class: vmem_read
    traits: [load, store, valu, lds_dma, async]
    timing: [vmem, lds]
    cases:
      - {match: "*_STORE_*", class: vmem_write}
      - {match: "*_TO_LDS_B*_SADDR", roles: [data, scalar_address, address, offset]}
      - {match: "*_TO_LDS_B*", roles: [data, address, offset]}
      - {match: "*_FROM_LDS_B*_SADDR", roles: [scalar_address, address, data, offset]}
      - {match: "*_FROM_LDS_B*", roles: [address, data, offset]}
  - {match: "TENSOR_{SAVE,STOP}", class: other, traits: [flat, global, load, store, side_effects], timing: vmem}
  - match: CLUSTER_LOAD_*
    class: vmem_read
    traits: [flat, global, load]
    timing: vmem
    roles: [result, address, offset]
    cases: [{match: "*_SADDR", roles: [result, scalar_address, address, offset]}]
  - {match: "{GLOBAL,FLAT}_PREFETCH_*", class: other, traits: [load, store]}
  - {match: DS_ATOMIC_*BARRIER_ARRIVE_*, class: ds_write, traits: [load, store, atomic]}

  # Arithmetic
  - {match: ["V_PK_*_BF16", "V_FMA_MIX*_BF16*", V_CVT_SCALE_*], class: valu}
  - {match: [V_CVT_SCALE_*, V_CVT_SR_PK_*16_F32*], without: fp_exception}
  - {match: "V_CVT_SCALEF32_{,SR_}PK{8,16}_*", traits: fp_exception}
  - {match: [V_CVT_SCALE_*, V_PERM_PK16_*, V_SAT_PK4_*, V_PK_M??3_NUM_*, V_TANH_*16*, "V_{EXP,LOG,RCP,RSQ,SQRT,SIN,COS}_BF16*"],
     without: rematerializable}
  - {match: "V_{ADD,SUB}_U64_e*", traits: rematerializable, timing: valu_64}
  - {match: "V_FMA{AK,MK}_F64", timing: valu_64}
  - {match: [V_MAD_NC_*, V_MAD_U32_e64*], timing: multiply}
  - {match: "V_{MAX,MIN}_[IU]64_*", timing: double_add}

  # The operands of the long encodings that can be half of a pair
  - {match: "V_{ADD,SUB,SUBREV,MUL,MUL_LEGACY,MAX,MIN}_F32_e64", roles: &two_floats [result, other, source0, other, source1]}
  - {match: ["V_{ADD,MUL}_F64_pseudo_e64", "V_{MAX,MIN}_NUM_F64_e64"], roles: *two_floats}
  - {match: ["V_FMA{,C}_F32_e64", V_FMA_F64_e64], roles: [result, other, source0, other, source1, other, source2]}
  - {match: ["V_{ADD,SUB}_U32_e64", "V_{MAX,MIN,ASHRREV}_I32_e64", V_LSH?REV_B32_e64], roles: [result, source0, source1]}
  - {match: V_BITOP3_B32_e64, roles: [result, source0, source1, source2]}
