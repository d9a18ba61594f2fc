# From CDNA 2 on, tuples are aligned, and a product may keep its sums in ordinary registers.
extends: [lowering/cdna]
lowering:
  banks:
    v: {tuple: "vreg_#_align2"}
    vp: {class: vreg_64_align2}
    a: {tuple: "areg_#_align2"}
  # An estimate of what leaves room for the factors among 256 VGPRs.
  sums_in_data: 160
  patterns:
    v:16 = matrix_f16 v:2, v:2, same:16: "%r = V_MFMA_F32_32X32X8F16_mac_vgprcd_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    v:16 = matrix_f16 v:2, v:2, v|imm:16: "early-clobber %r = V_MFMA_F32_32X32X8F16_vgprcd_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    v:16 = matrix_f32 v, v, same:16: "%r = V_MFMA_F32_32X32X2F32_mac_vgprcd_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    v:16 = matrix_f32 v, v, v|imm:16: "early-clobber %r = V_MFMA_F32_32X32X2F32_vgprcd_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    v:16 = matrix_bf16 v:2, v:2, same:16: "%r = V_MFMA_F32_32X32X8BF16_1K_mac_vgprcd_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    v:16 = matrix_bf16 v:2, v:2, v|imm:16: "early-clobber %r = V_MFMA_F32_32X32X8BF16_1K_vgprcd_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_bf16 v:2, v:2, same:16: "%r = V_MFMA_F32_32X32X8BF16_1K_mac_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_bf16 v:2, v:2, a|imm:16: "early-clobber %r = V_MFMA_F32_32X32X8BF16_1K_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    v:16 = matrix_i8 v, v, same:16: "%r = V_MFMA_I32_32X32X8I8_mac_vgprcd_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    v:16 = matrix_i8 v, v, v|imm:16: "early-clobber %r = V_MFMA_I32_32X32X8I8_vgprcd_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_i8 v, v, same:16: "%r = V_MFMA_I32_32X32X8I8_mac_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_i8 v, v, a|imm:16: "early-clobber %r = V_MFMA_I32_32X32X8I8_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
  intrinsics:
    bf16_2:
      {element: bf16, words: 2, factor: <4 x i16>, sums: <16 x float>,
       call: "@llvm.amdgcn.mfma.f32.32x32x8bf16.1k(%a, %b, %c, i32 0, i32 0, i32 0)"}
    i8_1:
      {element: i8, words: 1, factor: i32, sums: <16 x i32>,
       call: "@llvm.amdgcn.mfma.i32.32x32x8i8(%a, %b, %c, i32 0, i32 0, i32 0)"}
