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
  intrinsics:
    i8_1: null
    i8_2:
      {element: i8, words: 2, factor: i64, sums: <16 x i32>,
       call: "@llvm.amdgcn.mfma.i32.32x32x16.i8(%a, %b, %c, i32 0, i32 0, i32 0)"}
