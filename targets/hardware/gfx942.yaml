extends: [hardware/cdna]
hardware:
  rules:
    # Nothing co-issues under a matrix instruction with f32 inputs.
    matrix_f32: {class: [matrix], opcodes: "V_MFMA_F32_*X[124]F32*", unit: matrix, blocks: valu}
