# AMDGPU's opcodes as MIR names them. Flags, operands and timing classes are those of LLVM 22's tables.
extends: [opcodes/generic, opcodes/amdgpu-scalar, opcodes/amdgpu-memory, opcodes/amdgpu-vector]

# LLVM 22 compares a copy's size in bytes with 32, so only one of over 256 bits counts as wide.
variants:
  - {match: COPY, when: {vector_result_over: 8}, timing: valu_64}
  - {match: COPY, when: vector_result, timing: valu}

# Pseudo-instructions. LLVM times most of them as a VALU, whatever they become.
opcodes:
  - {match: COPY, timing: salu}
  - {match: [SCHED_*, IGLP_OPT], traits: salu}
  - {match: WAVE_BARRIER, class: meta, traits: [salu, meta, side_effects]}
  # From LLVM 23 on.
  - {match: ASYNCMARK, class: meta, traits: [salu, meta, side_effects, async_mark], timing: valu}
  - {match: WAIT_ASYNCMARK, class: meta, traits: [salu, meta, side_effects, async_wait], timing: salu}
  - {match: ATOMIC_FENCE, class: meta, traits: [salu, fence, side_effects], timing: valu}
  - {match: [WQM, SOFT_WQM, STRICT_W?M], class: valu, timing: valu}
  - {match: [ENTER_STRICT_*, EXIT_STRICT_*, WWM_COPY, GET_GROUPSTATICSIZE], class: salu, traits: salu, timing: valu}
  - {match: [ENDPGM_TRAP, SIMULATED_TRAP, GET_SHADERCYCLESHILO], class: salu, traits: [salu, side_effects], timing: valu}
  - {match: ADJCALLSTACK*, class: salu, traits: [salu, side_effects], timing: salu}
  - {match: [FPTRUNC_ROUND_*, WAVE_REDUCE_*], class: valu, traits: valu, timing: valu}
  - match: AV_MOV_*
    class: valu
    traits: [valu, move_immediate, rematerializable]
    timing: valu
    cases: [{match: AV_MOV_B64*, timing: [valu, valu]}]
  - match: SI_*
    timing: valu
    cases:
      - {match: SI_SPILL_S*_SAVE, class: salu, traits: [salu, store, side_effects]}
      - {match: SI_SPILL_S*_RESTORE, class: salu, traits: [salu, load, side_effects]}
      - {match: "*_SPILL_[AVW]*_SAVE", class: vmem_write, traits: [valu, store, side_effects], timing: vmem}
      - {match: "*_SPILL_[AVW]*_RESTORE", class: vmem_read, traits: [valu, load, side_effects], timing: vmem}
      - {match: SI_INDIRECT_*_V1, traits: side_effects}
      - {match: [SI_SPILL_S32_TO_VGPR, SI_RESTORE_S32_FROM_VGPR, SI_INDIRECT_*], class: valu, traits: valu}
      - {match: [SI_CALL, SI_TCRETURN_CHAIN, SI_*_WholeWave, SI_*_W64_DVGPR, SI_WHOLE_WAVE_*], traits: side_effects}
      - {match: SI_CALL, roles: [result, source0]}
      - {match: SI_CALL*, class: branch, traits: [salu, call], timing: branch}
      - {match: [SI_TCRETURN*, SI_CS_CHAIN_*], traits: call, roles: [source0]}
      - {match: SI_RETURN_TO_EPILOG, timing: valu}
      - match: [SI_*RETURN*, SI_CS_CHAIN_*]
        class: branch
        traits: [salu, terminator, no_fallthrough]
        timing: branch
      - {match: [SI_IF, SI_ELSE, SI_LOOP, SI_BR_UNDEF], class: branch, traits: [salu, terminator, side_effects]}
      - {match: SI_KILL_*_TERMINATOR, class: salu, traits: [salu, terminator, side_effects]}
      - {match: SI_WATERFALL_LOOP, class: branch, traits: [salu, terminator]}
      - {match: SI_MASKED_UNREACHABLE, class: meta, traits: [salu, meta, load, store, side_effects]}
      - {match: SI_KILL_*_PSEUDO, class: salu, traits: [load, store, side_effects]}
      - {match: SI_END_CF, class: salu, traits: [salu, load, store, side_effects, rematerializable]}
      - {match: [SI_IF_BREAK, SI_PC_ADD_REL_OFFSET, SI_INIT_M0], traits: rematerializable}
      - {match: [SI_INIT_*, SI_EARLY_*, SI_ILLEGAL_COPY, SI_WHOLE_*], class: salu, traits: [salu, side_effects]}
      - {match: SI_LIVE_MASK, traits: load}
      - {match: SI_DEMOTE_I1, traits: store}
      - {match: [SI_IF_BREAK, SI_PC_ADD_*, SI_PS_LIVE, SI_LIVE_MASK, SI_DEMOTE_I1], class: salu, traits: salu}
