version: 1
description: A compile that is stopped before the post-RA scheduler, and resumed, has lost strategy 1's counts
functions:
  - name: resumed
    gemm: {layout: km_nk_mn, tile: 128x128, iglp: 1}
