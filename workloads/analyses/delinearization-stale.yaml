version: 1
description: >-
  With `--variant instruction-cache`, the last two stores are judged on splits made for other pairs,
  and seem independent. They collide at n = 4, m = 3, i = 1.
target: gfx942
functions:
  - name: stale
    kernel: true
    parameters: {a: global, n: int 3..999, m: int 3..999}
    body:
      - for i < 3:
          - store8 a[i], 1
          - store8 a[n*i], 2
          - store8 a[m*i + 1], 3
