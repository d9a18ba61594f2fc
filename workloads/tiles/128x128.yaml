version: 1
description: An f16 block GEMM with a square tile and a deep step
functions:
  - name: tile_128x128
    gemm: {layout: km_kn_mn, tile: 128x128, k_step: 64, iglp: 1}
