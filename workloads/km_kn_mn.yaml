version: 1
description: An f16 block GEMM in which both operands are transposed on their way to shared memory
functions:
  - name: km_kn_mn
    gemm: {layout: km_kn_mn, tile: 256x128, k_step: 32, element: f16, waves: 4, prefetch: 1, unroll: 1, iglp: 1}
