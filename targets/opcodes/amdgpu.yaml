extends: [opcodes/generic]
variants:
  - {match: COPY, when: wide_vector_result, timing: valu_64}
  - {match: COPY, when: vector_result, timing: valu}
opcodes:
  - {match: COPY, timing: salu}
  - match: [V_*, AV_MOV_*]
    class: valu
    traits: valu
    timing: valu
    cases:
      - {match: "V_{MFMA,SMFMAC}_*", class: matrix, traits: [mfma, xdl], roles: [result, source0, source1, source2]}
      - {match: "V_{WMMA,SWMMAC}_*", class: matrix, traits: wmma, roles: [result, other, source0, other, source1, other, source2]}
      - {match: "V_{EXP,LOG,RCP,RSQ,SQRT,SIN,COS}_*", class: trans, traits: trans, timing: trans}
      - {match: V_CVT_F*, timing: convert}
      - {match: V_PERM_B32*, traits: permute}
  - {match: "DS_{READ,BPERMUTE}*", class: ds_read, traits: [ds, load], timing: lds, roles: [result, address, offset]}
  - {match: DS_WRITE*, class: ds_write, traits: [ds, store], timing: lds, roles: [address, data, offset]}
  - {match: BUFFER_*, traits: buffer, timing: vmem}
  - {match: GLOBAL_*, traits: [flat, global], timing: vmem}
  - {match: SCRATCH_*, traits: [flat, scratch], timing: vmem}
  - {match: FLAT_*, traits: flat, timing: [vmem, lds]}
  - {match: "{BUFFER,GLOBAL,FLAT,SCRATCH}_LOAD*", class: vmem_read, traits: load}
  - {match: "{BUFFER,GLOBAL,FLAT,SCRATCH}_{STORE,ATOMIC}*", class: vmem_write, traits: store}
  - {match: S_LOAD_*, class: scalar_memory, traits: [smem, load], timing: smem}
  - {match: S_BARRIER*, class: barrier, traits: [salu, side_effects], timing: barrier}
  - {match: [S_WAIT*, S_NOP], class: wait, traits: [salu, side_effects], timing: salu}
  - {match: [S_BRANCH, S_ENDPGM, SI_RETURN, S_SETPC*], traits: no_fallthrough}
  - {match: [S_*BRANCH*, S_ENDPGM, SI_RETURN, S_SETPC*], class: branch, traits: [salu, terminator], timing: branch}
  - {match: S_*_term, traits: terminator}
  - {match: S_SETPRIO, traits: [boundary, side_effects]}
  - {match: S_*, except: ["S_LOAD*"], class: salu, traits: salu, timing: salu}
  - {match: ATOMIC_FENCE, class: meta, traits: [fence, side_effects]}
  - {match: WAVE_BARRIER, class: meta, traits: [meta, side_effects]}
