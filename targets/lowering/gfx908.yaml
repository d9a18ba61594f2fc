extends: [lowering/cdna]
lowering:
  patterns:
    a:16 = matrix_bf16 v, v, same:16: "%r = V_MFMA_F32_32X32X4BF16_mac_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_bf16 v, v, a|imm:16: "early-clobber %r = V_MFMA_F32_32X32X4BF16_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_i8 v, v, same:16: "%r = V_MFMA_I32_32X32X8I8_mac_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_i8 v, v, a|imm:16: "early-clobber %r = V_MFMA_I32_32X32X8I8_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
  intrinsics:
    bf16_1:
      {element: bf16, words: 1, factor: <2 x i16>, sums: <16 x float>,
       call: "@llvm.amdgcn.mfma.f32.32x32x4bf16(%a, %b, %c, i32 0, i32 0, i32 0)"}
    i8_1:
      {element: i8, words: 1, factor: i32, sums: <16 x i32>,
       call: "@llvm.amdgcn.mfma.i32.32x32x8i8(%a, %b, %c, i32 0, i32 0, i32 0)"}
