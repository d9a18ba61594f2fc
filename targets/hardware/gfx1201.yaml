extends: [hardware/rdna]
hardware:
  rules:
    matrix: {interval: 16}
    matrix_narrow: {class: [matrix], opcodes: "*_{IU4,IU8,FP8,BF8}*", unit: matrix, blocks: valu, interval: 8}
