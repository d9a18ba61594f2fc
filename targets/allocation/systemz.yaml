# LLVM 22: SystemZRegisterInfo.td (order), SystemZCallingConv.td (preserved registers).
allocation:
  files:
    gpr:
      # r15 is the stack pointer.
      order: [0, 1, 2, 3, 4, 5, 14, 13, 12, 11, 10, 9, 8, 7, 6]
      preserved: [[6, 15]]
      moves:
        LR: {from: [gpr], halves: 1}
        LGR: {from: [gpr], halves: 2}
      spills:
        - {store: ST, reload: L, halves: 1, half_bytes: 4}
        - {store: STG, reload: LG, halves: 2, half_bytes: 4}
    vr:
      # A call preserves only the top halves of v8 to v15, so they come last and count as lost.
      order: [0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
              8, 9, 10, 11, 12, 13, 14, 15]
      moves:
        VLR: {from: [vr], halves: 2}
      spills: [{store: VST, reload: VL, halves: 2, half_bytes: 8}]
