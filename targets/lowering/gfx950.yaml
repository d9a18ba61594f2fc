extends: [lowering/gfx942]
lowering:
  patterns:
    v:16 = matrix_f16 v:4, v:4, same:16: "%r = V_MFMA_F32_32X32X16_F16_mac_vgprcd_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    v:16 = matrix_f16 v:4, v:4, v|imm:16: "early-clobber %r = V_MFMA_F32_32X32X16_F16_vgprcd_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_f16 v:4, v:4, same:16: "%r = V_MFMA_F32_32X32X16_F16_mac_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_f16 v:4, v:4, a|imm:16: "early-clobber %r = V_MFMA_F32_32X32X16_F16_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    v:16 = matrix_bf16 v:4, v:4, same:16: "%r = V_MFMA_F32_32X32X16_BF16_mac_vgprcd_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    v:16 = matrix_bf16 v:4, v:4, v|imm:16: "early-clobber %r = V_MFMA_F32_32X32X16_BF16_vgprcd_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_bf16 v:4, v:4, same:16: "%r = V_MFMA_F32_32X32X16_BF16_mac_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_bf16 v:4, v:4, a|imm:16: "early-clobber %r = V_MFMA_F32_32X32X16_BF16_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    v:16 = matrix_i8 v:4, v:4, same:16: "%r = V_MFMA_I32_32X32X32_I8_mac_vgprcd_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    v:16 = matrix_i8 v:4, v:4, v|imm:16: "early-clobber %r = V_MFMA_I32_32X32X32_I8_vgprcd_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_i8 v:4, v:4, same:16: "%r = V_MFMA_I32_32X32X32_I8_mac_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_i8 v:4, v:4, a|imm:16: "early-clobber %r = V_MFMA_I32_32X32X32_I8_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
  intrinsics:
    f16_4:
      {element: f16, words: 4, factor: <8 x half>, sums: <16 x float>,
       call: "@llvm.amdgcn.mfma.f32.32x32x16.f16(%a, %b, %c, i32 0, i32 0, i32 0)"}
    bf16_4:
      {element: bf16, words: 4, factor: <8 x bfloat>, sums: <16 x float>,
       call: "@llvm.amdgcn.mfma.f32.32x32x16.bf16(%a, %b, %c, i32 0, i32 0, i32 0)"}
    i8_4:
      {element: i8, words: 4, factor: <4 x i32>, sums: <16 x i32>,
       call: "@llvm.amdgcn.mfma.i32.32x32x32.i8(%a, %b, %c, i32 0, i32 0, i32 0)"}
