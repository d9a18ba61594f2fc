version: 1
description: An f16 block GEMM whose accumulators take half of SystemZ's vector registers, so that it does not spill there
functions:
  - name: tile_128x64
    gemm: {layout: mk_nk_mn, tile: 128x64, k_step: 32, iglp: 1}
