version: 1
description: >-
  Two kernels store different constants to one shared global. It lives only as long as a kernel, so
  each load sees its own. The halves of `tile` are disjoint whatever the thread, and need no memory edge.
target: gfx942
globals:
  mode: {space: shared, bytes: 4}
  tile: {space: shared, bytes: 8192}
functions:
  - name: first
    kernel: true
    parameters: {data: global restrict, slot: int 0..1023}
    body:
      - t = thread
      - store tile[4096 + 4*t], t
      - barrier
      - store mode[0], 3
      # The first store waits for this load. The load below it need not.
      - x = load data[4*t]
      - store tile[4*t], x
      - y = load tile[4096 + 4*slot]
      - scale = load mode[0]
      - y = mul y, scale
      - store data[4*t], y
  - name: second
    kernel: true
    parameters: {data: global restrict}
    body:
      - store mode[0], 5
      - scale = load mode[0]
      - store data[0], scale
