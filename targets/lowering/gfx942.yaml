extends: [lowering/gfx90a]
lowering:
  patterns:
    v:16 = matrix_i8 v, v, same:16: null
    v:16 = matrix_i8 v, v, v|imm:16: null
    a:16 = matrix_i8 v, v, same:16: null
    a:16 = matrix_i8 v, v, a|imm:16: null
    v:16 = matrix_i8 v:2, v:2, same:16: "%r = V_MFMA_I32_32X32X16I8_mac_vgprcd_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    v:16 = matrix_i8 v:2, v:2, v|imm:16: "early-clobber %r = V_MFMA_I32_32X32X16I8_vgprcd_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_i8 v:2, v:2, same:16: "%r = V_MFMA_I32_32X32X16I8_mac_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_i8 v:2, v:2, a|imm:16: "early-clobber %r = V_MFMA_I32_32X32X16I8_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
