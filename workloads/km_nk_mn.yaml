version: 1
description: An f16 block GEMM in which A is transposed on its way to shared memory
functions:
  - name: km_nk_mn
    gemm: {layout: km_nk_mn, tile: 256x128, k_step: 32, element: f16, waves: 4, prefetch: 1, unroll: 1, iglp: 1}
