# AMDGPU's scalar unit: its memory instructions, then the rest.
opcodes:
  - match: &scalar_memory
      - S_{,BUFFER_,SCRATCH_}{LOAD,STORE,ATOMIC,PREFETCH}_*
      - S_{DCACHE_,ATC_PROBE,GL1_INV,MEMTIME,MEMREALTIME}*
    class: scalar_memory
    traits: smem
    timing: smem
    cases:
      - match: "*_LOAD_*"
        traits: [load, rematerializable]
        roles: [result, scalar_address, offset]
        cases:
          - {match: "*_SGPR_IMM*", roles: [result, scalar_address, scalar_offset, offset]}
          - {match: "*_SGPR*", roles: [result, scalar_address, scalar_offset]}
      - match: "*_STORE_*"
        traits: store
        roles: [data, scalar_address, offset]
        cases:
          - {match: "*_SGPR_IMM", roles: [data, scalar_address, scalar_offset, offset]}
          - {match: "*_SGPR", roles: [data, scalar_address, scalar_offset]}
      - {match: "*_PREFETCH_*", traits: [load, store]}
      - {match: "*_ATOMIC_*", traits: [load, store, atomic]}
      - {match: "*", except: "*_{LOAD,STORE,PREFETCH}_*", traits: side_effects}
  - match: S_*
    except: *scalar_memory
    traits: salu
    timing: salu
    cases:
      # Control flow
      - {match: S_*_term, traits: terminator}
      - {match: [S_BRANCH*, S_SETPC_*, S_ADD_PC_*], class: branch, traits: [terminator, no_fallthrough], timing: branch}
      - {match: [S_CBRANCH_*, S_SUBVECTOR_*], except: "*_{FORK,JOIN}", class: branch, traits: terminator, timing: branch}
      - {match: [S_ENDPGM*, S_CODE_END], class: branch, traits: [terminator, no_fallthrough]}
      - {match: [S_CALL_*, S_SWAPPC_*], class: branch, traits: call, roles: [result, source0]}
      # Barriers and waits
      - {match: [S_BARRIER, S_BARRIER_SIGNAL_*], traits: barrier_signal}
      - {match: S_BARRIER_WAIT, traits: barrier_wait}
      - {match: [S_BARRIER*, S_GET_BARRIER_*, S_WAKEUP_BARRIER_*], class: barrier, traits: side_effects, timing: barrier}
      - {match: ["S_WAITCNT_*CNT{,_soft}", "S_WAIT_{ASYNC,TENSOR}CNT", S_WAKEUP], traits: [load, store, side_effects]}
      - {match: [S_WAITCNT_DEPCTR, S_WAIT_IDLE, S_DELAY_ALU, S_WAITCNT_lds_direct], class: wait, without: side_effects}
      - {match: [S_WAIT*, S_NOP], class: wait, traits: side_effects}
      # State
      - {match: ["S_SETREG_{,IMM32_}B32", S_SETPRIO*, "S_SET_GPR_IDX_{ON,OFF}"], traits: [boundary, side_effects]}
      - {match: S_SET_GPR_IDX_MODE, traits: boundary}
      - match:
          - S_*_{SAVE,WR}EXEC_*
          - S_{ENDPGM,GETREG_B32,MOV_B32_sideeffects,TRAP,SETHALT,SETKILL,ICACHE_INV,ALLOC_VGPR,SET_VGPR_MSB}
          - S_{SENDMSG,SLEEP,MONITOR_SLEEP,TTRACEDATA,INCPERF,DECPERF,RFE_RESTORE,GET_SHADER,INDIRECT_}*
        class: salu
        traits: side_effects
      # Arithmetic
      - match: S_*_F{16,32}
        class: salu
        traits: [fp_exception, rematerializable]
        timing: scalar_float
        cases: [{match: [S_CMP_*, S_FMAC_*], without: rematerializable}]
      - {match: S_CVT_F32_?32, class: salu, traits: rematerializable, timing: scalar_float}
      - {match: S_MOV_B64_IMM_PSEUDO, timing: [salu, valu_64]}
      - {match: [S_MOV_B32, S_MOV_B64, S_MOVK_I32, S_MOV_B64_IMM_PSEUDO], traits: [move_immediate, rematerializable]}
      - {match: S_CMOV_*, traits: move_immediate}
      - {match: [S_*_PSEUDO, S_INVERSE_BALLOT_*, S_INDIRECT_*, S_WAITCNT_lds_direct], timing: valu}
      - match: ["S_{BFM,BITREPLICATE,BREV,FF0,FF1,FLBIT,MUL_HI,SEXT}_*", "S_PACK_{HH,LH,LL}_*", S_MUL_I32, S_GETPC_B64_pseudo]
        traits: rematerializable
      - match:
          - S_*_[BIU]{8,16,32,64}{,_*}
          - S_{CLAUSE,DENORM_MODE,ROUND_MODE,INST_PREFETCH,SETVSKIP,VERSION,WAKEUP}
          - S_{*_PSEUDO,SETPRIO*,SET_GPR_IDX_*,CBRANCH_*}
        class: salu
