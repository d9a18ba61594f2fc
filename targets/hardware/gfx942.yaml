extends: [hardware/cdna]
hardware:
  note: a model of one compute unit, without caches; held to microbenchmarks, and the rest derived from gfx950
  rules:
    # Nothing co-issues under a matrix instruction with f32 inputs.
    matrix_f32: {class: [matrix], opcodes: "V_MFMA_F32_*X[124]F32*", unit: matrix, blocks: valu}
