# What the CDNA generations share: accumulation registers, and the products that write them.
extends: [lowering/amdgpu]
lowering:
  banks:
    a: {class: agpr_32, tuple: "areg_#", words: 16}
  homes: {sum: a}
  patterns:
    a = mov v|imm: "%r = V_ACCVGPR_WRITE_B32_e64 %a, implicit $exec"
    v = mov a: "%r = V_ACCVGPR_READ_B32_e64 %a, implicit $exec"
    a:16 = matrix_f16 v:2, v:2, same:16: "%r = V_MFMA_F32_32X32X8F16_mac_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_f16 v:2, v:2, a|imm:16: "early-clobber %r = V_MFMA_F32_32X32X8F16_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_f32 v, v, same:16: "%r = V_MFMA_F32_32X32X2F32_mac_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
    a:16 = matrix_f32 v, v, a|imm:16: "early-clobber %r = V_MFMA_F32_32X32X2F32_e64 %a, %b, %c, 0, 0, 0, implicit $mode, implicit $exec"
  intrinsics:
    f16_2:
      {element: f16, words: 2, factor: <4 x half>, sums: <16 x float>,
       call: "@llvm.amdgcn.mfma.f32.32x32x8f16(%a, %b, %c, i32 0, i32 0, i32 0)"}
    f32_1:
      {element: f32, words: 1, factor: float, sums: <16 x float>,
       call: "@llvm.amdgcn.mfma.f32.32x32x2f32(%a, %b, %c, i32 0, i32 0, i32 0)"}
