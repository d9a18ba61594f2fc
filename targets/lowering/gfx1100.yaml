# Both halves of a wave need all of K, so a factor takes twice the registers and twice the reads.
extends: [lowering/rdna]
lowering:
  banks:
    factor: {class: vreg_64, tuple: "vreg_#", words: 4, width: 2}
  homes: {factor: factor}
  patterns:
    factor = mov v: |
      %r.0 = COPY %a
      %r.1 = V_MOV_B32_e32 %a, implicit $exec
    factor:2 = load_shared v: |
      %r = DS_READ_B128_gfx9 %a, %offset, 0, implicit $exec
    factor:4 = load_shared v: |
      %r.0..3 = DS_READ_B128_gfx9 %a, %offset, 0, implicit $exec
      %r.4..7 = DS_READ_B128_gfx9 %a, %offset, 0, implicit $exec
    v = mov factor: "%r = COPY %a.0"
    factor = mov factor: "%r = COPY %a"
    v:8 = matrix_f16 factor:4, factor:4, same:8: "early-clobber %r = V_WMMA_F32_16X16X16_F16_twoaddr_w32 8, %a, 8, %b, 8, %c, 0, 0, implicit $exec"
    v:8 = matrix_f16 factor:4, factor:4, v|imm:8: "early-clobber %r = V_WMMA_F32_16X16X16_F16_threeaddr_w32 8, %a, 8, %b, 8, %c, 0, 0, implicit $exec"
    v:8 = matrix_bf16 factor:4, factor:4, same:8: "early-clobber %r = V_WMMA_F32_16X16X16_BF16_twoaddr_w32 8, %a, 8, %b, 8, %c, 0, 0, implicit $exec"
    v:8 = matrix_bf16 factor:4, factor:4, v|imm:8: "early-clobber %r = V_WMMA_F32_16X16X16_BF16_threeaddr_w32 8, %a, 8, %b, 8, %c, 0, 0, implicit $exec"
    v:8 = matrix_i8 factor:2, factor:2, same:8: "early-clobber %r = V_WMMA_I32_16X16X16_IU8_twoaddr_w32 8, %a, 8, %b, 8, %c, 0, 0, 0, implicit $exec"
    v:8 = matrix_i8 factor:2, factor:2, v|imm:8: "early-clobber %r = V_WMMA_I32_16X16X16_IU8_threeaddr_w32 8, %a, 8, %b, 8, %c, 0, 0, 0, implicit $exec"
  intrinsics:
    f16_4:
      {element: f16, words: 4, factor: <16 x half>, sums: <8 x float>,
       call: "@llvm.amdgcn.wmma.f32.16x16x16.f16(%a, %b, %c)"}
    bf16_4:
      {element: bf16, words: 4, factor: <16 x i16>, sums: <8 x float>,
       call: "@llvm.amdgcn.wmma.f32.16x16x16.bf16(%a, %b, %c)"}
    i8_2:
      {element: i8, words: 2, factor: <4 x i32>, sums: <8 x i32>,
       call: "@llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, %a, i1 true, %b, %c, i1 false)"}
