extends: [lowering/cdna]
lowering:
  patterns:
    a:16 = matrix_bf16 v, v, same:16: "%r = V_MFMA_F32_32X32X4BF16_mac_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_bf16 v, v, a|imm:16: "early-clobber %r = V_MFMA_F32_32X32X4BF16_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_i8 v, v, same:16: "%r = V_MFMA_I32_32X32X8I8_mac_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_i8 v, v, a|imm:16: "early-clobber %r = V_MFMA_I32_32X32X8I8_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
