# CDNA 3 renamed the matrix instructions that it inherited, and LLVM's opcodes keep the old names.
extends: [assembly/cdna]
assembly:
  spellings:
    blocks:
      match: ["v_mfma_*x1_*b_f32", "v_mfma_*x4_*b_{f16,bf16,i8}", v_mfma_f64_4x4x4_4b_f64]
      replace:
        {32x32x1_2b_: 32x32x1_, 16x16x1_4b_: 16x16x1_, 4x4x1_16b_: 4x4x1_, 32x32x4_2b_: 32x32x4_,
         16x16x4_4b_: 16x16x4_, 4x4x4_16b_: 4x4x4_, f64_4x4x4_4b_: f64_4x4x4_}
    wide_bf16:
      match: "v_mfma_f32_{*x4,32x32x8,16x16x16}_bf16"
      replace: {_bf16$: bf16_1k$}
    matrix:
      match: ["v_mfma_*x{1,2,4}_{f32,f64,f16,i8,xf32}", "v_mfma_*_{32x32x8,16x16x16}_f16", "v_mfma_*_{32x32x16,16x16x32}_i8",
              v_mfma_*_xf32]
      replace: {_xf32$: xf32$, _f32$: f32$, _f64$: f64$, _f16$: f16$, _i8$: i8$}
