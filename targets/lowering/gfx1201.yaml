extends: [lowering/rdna]
lowering:
  patterns:
    barrier: |
      ATOMIC_FENCE 5, 2
      S_BARRIER_SIGNAL_IMM -1
      S_BARRIER_WAIT -1
      ATOMIC_FENCE 4, 2
    v:8 = matrix_f16 v:4, v:4, same:8: "early-clobber %r = V_WMMA_F32_16X16X16_F16_w32_twoaddr 8, %a, 8, %b, 8, %c, 0, 0, implicit $exec"
    v:8 = matrix_f16 v:4, v:4, v|imm:8: "early-clobber %r = V_WMMA_F32_16X16X16_F16_w32_threeaddr 8, %a, 8, %b, 8, %c, 0, 0, implicit $exec"
    v:8 = matrix_bf16 v:4, v:4, same:8: "early-clobber %r = V_WMMA_F32_16X16X16_BF16_w32_twoaddr 8, %a, 8, %b, 8, %c, 0, 0, implicit $exec"
    v:8 = matrix_bf16 v:4, v:4, v|imm:8: "early-clobber %r = V_WMMA_F32_16X16X16_BF16_w32_threeaddr 8, %a, 8, %b, 8, %c, 0, 0, implicit $exec"
    v:8 = matrix_i8 v:2, v:2, same:8: "early-clobber %r = V_WMMA_I32_16X16X16_IU8_w32_twoaddr 8, %a, 8, %b, %c, 0, 0, implicit $exec"
    v:8 = matrix_i8 v:2, v:2, v|imm:8: "early-clobber %r = V_WMMA_I32_16X16X16_IU8_w32_threeaddr 8, %a, 8, %b, %c, 0, 0, implicit $exec"
  intrinsics:
    f16_4:
      {element: f16, words: 4, factor: <8 x half>, sums: <8 x float>,
       call: "@llvm.amdgcn.wmma.f32.16x16x16.f16(%a, %b, %c)"}
    bf16_4:
      {element: bf16, words: 4, factor: <8 x i16>, sums: <8 x float>,
       call: "@llvm.amdgcn.wmma.f32.16x16x16.bf16(%a, %b, %c)"}
    i8_2:
      {element: i8, words: 2, factor: <2 x i32>, sums: <8 x i32>,
       call: "@llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, %a, i1 true, %b, %c, i1 false)"}
