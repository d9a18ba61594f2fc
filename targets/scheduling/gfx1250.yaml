# gfx1250 pairs more opcodes, and has a second encoding for pairs. LLVM 22, VOPDInstructions.td and GCNVOPDUtils.cpp.
extends: [scheduling/rdna]
scheduling:
  dual_issue:
    second: ["V_{ADD,SUB}_U32_e32", V_LSH?REV_B32_e32, "V_{MAX,MIN,ASHRREV}_I32_e32"]
    shared_sources: V_MOV_B32_e32
    same_sources: true
    long:
      either:
        - V_{FMAC,MUL,ADD,SUB,SUBREV,MUL_LEGACY,MAX,MIN}_F32_e{32,64}
        - V_{CNDMASK_B32,ADD_U32,SUB_U32,LSHLREV_B32,LSHRREV_B32,ASHRREV_I32}_e{32,64}
        - V_MOV_B32_e32
        - V_FMA_F32_e64
      first: [V_FMA_F64_e64, "V_{ADD,MUL}_F64_pseudo_e{32,64}", "V_{MAX,MIN}_NUM_F64_e{32,64}"]
      second: ["V_{MAX,MIN}_I32_e{32,64}", "V_{AND,OR,XOR,XNOR}_B32_e32", V_BITOP3_B32_e64]
      without_third_source: V_BITOP3_B32_e64
      # The results need only be different registers.
      banks: [1024, 4, 4, 4]
