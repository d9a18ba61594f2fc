version: 1
description: An f16 block GEMM with a large tile, shared among eight waves
functions:
  - name: tile_256x256
    gemm: {layout: mk_kn_mn, tile: 256x256, k_step: 32, waves: 8, iglp: 1}
