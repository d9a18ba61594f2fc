# What gfx942 and gfx950 share: the deeper matrix instructions take half as many passes.
extends: [families/cdna, assembly/cdna3]

opcodes:
  - match: [V_MFMA_?32_*, V_SMFMAC_*]
    cases:
      - {match: "*X[124]F32_*", without: xdl}
      - {match: "*_16X16X*", except: "*X[14][FBI]*", timing: [mfma_4, matrix_read]}
      - {match: "*_32X32X*", except: "*X[124][FBI]*", timing: [mfma_8, matrix_read]}
