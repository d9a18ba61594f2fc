version: 1
description: Two stores that are columns 0 and 1 of a matrix k bytes wide, so they never meet.
target: gfx942
functions:
  - name: columns
    kernel: true
    parameters: {a: global restrict, b: global restrict, k: int 2..999}
    body:
      - t = thread
      - for i < 3:
          # The first store waits for this load. The second need not, once it is known to be apart.
          - x = load8 b[64*i + t]
          - store8 a[-k*i], x
          - store8 a[-k*i + 2*k + 1], t
