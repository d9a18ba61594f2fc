# Tuples are aligned, and a product takes twice RDNA 4's steps of K.
extends: [lowering/rdna]
lowering:
  banks:
    v: {tuple: "vreg_#_align2"}
    vp: {class: vreg_64_align2}
  patterns:
    barrier: |
      ATOMIC_FENCE 5, 2
      S_BARRIER_SIGNAL_IMM -1
      S_BARRIER_WAIT -1
      ATOMIC_FENCE 4, 2
    v:8 = matrix_f16 v:8, v:8, same:8: "early-clobber %r = V_WMMA_F32_16X16X32_F16_w32_twoaddr 8, %a, 8, %b, 8, %c, 0, 0, 0, 0, implicit $exec"
    v:8 = matrix_f16 v:8, v:8, v|imm:8: "early-clobber %r = V_WMMA_F32_16X16X32_F16_w32_threeaddr 8, %a, 8, %b, 8, %c, 0, 0, 0, 0, implicit $exec"
    v:8 = matrix_bf16 v:8, v:8, same:8: "early-clobber %r = V_WMMA_F32_16X16X32_BF16_w32_twoaddr 8, %a, 8, %b, 8, %c, 0, 0, 0, 0, implicit $exec"
    v:8 = matrix_bf16 v:8, v:8, v|imm:8: "early-clobber %r = V_WMMA_F32_16X16X32_BF16_w32_threeaddr 8, %a, 8, %b, 8, %c, 0, 0, 0, 0, implicit $exec"
    v:8 = matrix_i8 v:8, v:8, same:8: "early-clobber %r = V_WMMA_I32_16X16X64_IU8_w32_twoaddr 8, %a, 8, %b, %c, 0, 0, 0, 0, implicit $exec"
    v:8 = matrix_i8 v:8, v:8, v|imm:8: "early-clobber %r = V_WMMA_I32_16X16X64_IU8_w32_threeaddr 8, %a, 8, %b, %c, 0, 0, 0, 0, implicit $exec"
  intrinsics:
    f16_8:
      {element: f16, words: 8, factor: <16 x half>, sums: <8 x float>,
       call: "@llvm.amdgcn.wmma.f32.16x16x32.f16(i1 false, %a, i1 false, %b, i16 0, %c, i1 false, i1 false)"}
    bf16_8:
      {element: bf16, words: 8, factor: <16 x bfloat>, sums: <8 x float>,
       call: "@llvm.amdgcn.wmma.f32.16x16x32.bf16(i1 false, %a, i1 false, %b, i16 0, %c, i1 false, i1 false)"}
    i8_8:
      {element: i8, words: 8, factor: <8 x i32>, sums: <8 x i32>,
       call: "@llvm.amdgcn.wmma.i32.16x16x64.iu8(i1 true, %a, i1 true, %b, %c, i1 false, i1 false, i1 false)"}
