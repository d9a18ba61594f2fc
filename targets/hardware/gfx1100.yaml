extends: [hardware/rdna]
hardware:
  units:
    trans: {port: valu, source: "LLVM 22, SISchedule.td"}
  rules:
    trans: {unit: trans}
    matrix: {interval: 32}
    matrix_narrow: {class: [matrix], opcodes: "*_IU4*", unit: matrix, blocks: valu, interval: 16, source: estimate}
