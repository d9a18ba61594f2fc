# What the RDNA generations share. A wave has 32 lanes, so a thread's 16 sums are two WMMA tiles.
extends: [lowering/amdgpu]
lowering:
  banks:
    carry: {class: sgpr_32}
    v: {words: 8}
  patterns:
    v = cvt v|s|imm: "%r = nofpexcept V_CVT_F16_F32_fake16_e64 0, %a, 0, 0, implicit $mode, implicit $exec"
    v = pack v, v: "%r = nofpexcept V_PACK_B32_F16_fake16_e64 0, %a, 0, %b, 0, 0, implicit $mode, implicit $exec"
    # WMMA has no f32 form. A word of each factor holds two steps of K.
    v = matrix_f32 v, v, v|imm: |
      %r = nofpexcept V_FMA_F32_e64 0, %a, 0, %b, 0, %c, 0, 0, implicit $mode, implicit $exec
      %r = nofpexcept V_FMA_F32_e64 0, %a, 0, %b, 0, %r, 0, 0, implicit $mode, implicit $exec
  intrinsics:
    f32_1:
      {element: f32, words: 1, factor: float, sums: float,
       call: "@llvm.fma.f32(%a, %b, %c)"}
