version: 1
description: Each row of a matrix is computed from the row two above, which bounds the loop from below.
target: gfx942
functions:
  - name: rows
    kernel: true
    parameters: {a: global, width: int 1024..65536}
    body:
      - t = thread
      - for row < 64:
          - x = load a[4*(width*row + t)]
          - y = fmul x, x
          - store a[4*(width*(row + 2) + t)], y
