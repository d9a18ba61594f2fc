version: 1
description: Strategy 1 never clears its counts, so the second kernel is shaped for the LDS writes of both
functions:
  - name: first
    gemm: {layout: mk_nk_mn, tile: 128x128, iglp: 1}
  - name: second
    gemm: {layout: km_nk_mn, tile: 128x128, iglp: 1}
