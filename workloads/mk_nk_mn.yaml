version: 1
description: An f16 block GEMM in which neither operand is transposed
functions:
  - name: mk_nk_mn
    gemm: {layout: mk_nk_mn, tile: 256x128, k_step: 32, element: f16, waves: 4, prefetch: 1, unroll: 1, iglp: 1}
