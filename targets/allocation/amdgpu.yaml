# LLVM 22: SIInstrInfo.cpp (copies), SIRegisterInfo.cpp (spills), AMDGPUCallingConv.td (preserved registers).
allocation:
  bundles: true
  files:
    sgpr:
      special: [vcc, exec, m0]
      preserved: [[30, 39], [48, 55], [64, 71], [80, 87], [96, 105]]
      moves:
        S_MOV_B32: {from: [sgpr], halves: 2}
        S_MOV_B64: {from: [sgpr], halves: 4}
      # A scalar waits in one lane of a vector register.
      spills: [{store: V_WRITELANE_B32, reload: V_READLANE_B32, halves: 2, half_bytes: 2, space: 5}]
      expansions: {S_MOV_B64_IMM_PSEUDO: S_MOV_B64}
    vgpr:
      mask: exec
      separate_halves: true
      preserved:
        [[40, 47], [56, 63], [72, 79], [88, 95], [104, 111], [120, 127], [136, 143], [152, 159], [168, 175],
         [184, 191], [200, 207], [216, 223], [232, 239], [248, 255]]
      moves:
        V_MOV_B32_e32: {from: [vgpr, sgpr], halves: 2}
        V_ACCVGPR_READ_B32_e64: {from: [agpr], halves: 2}
      spills: &scratch
        - {store: SCRATCH_STORE_DWORD_SADDR, reload: SCRATCH_LOAD_DWORD_SADDR, halves: 2, half_bytes: 2, space: 5}
        - {store: SCRATCH_STORE_DWORDX2_SADDR, reload: SCRATCH_LOAD_DWORDX2_SADDR, halves: 4, half_bytes: 2, space: 5}
        - {store: SCRATCH_STORE_DWORDX4_SADDR, reload: SCRATCH_LOAD_DWORDX4_SADDR, halves: 8, half_bytes: 2, space: 5}
      expansions: {AV_MOV_B32_IMM_PSEUDO: V_MOV_B32_e32}
    agpr:
      mask: exec
      preserved: [[32, 255]]
      moves:
        V_ACCVGPR_WRITE_B32_e64: {from: [vgpr], halves: 2}
      spills: *scratch
      expansions: {AV_MOV_B32_IMM_PSEUDO: V_ACCVGPR_WRITE_B32_e64}
