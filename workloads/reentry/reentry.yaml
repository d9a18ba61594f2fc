version: 1
description: Short of registers, the first loop is scheduled again, and by then the second has added its counts
globals:
  tile: {space: shared, bytes: 8192}
functions:
  - name: two_loops
    kernel: true
    attributes: {amdgpu-flat-work-group-size: "256,256", amdgpu-waves-per-eu: "4,8"}
    parameters: {a: global restrict, c: global restrict, trips: int}
    body:
      - t = thread
      - sum0:16 = mov 0
      - sum1:16 = mov 0
      - sum2:16 = mov 0
      - sum3:16 = mov 0
      - x:4 = load a[16*t]
      - y:4 = load a[16*t + 4096]
      - for i < trips: &step
          - iglp_opt 1
          - barrier
          - repeat k < 2:
              - left:4 = load tile[16*t + 256*k]
              - right:4 = load tile[16*t + 256*k + 2048]
              - sum0 = matrix f16 left, right, sum0
              - sum1 = matrix f16 right, left, sum1
              - sum2 = matrix f16 left, left, sum2
              - sum3 = matrix f16 right, right, sum3
          - barrier
          - low:4 = perm x, y, 0x05040100
          - high:4 = perm x, y, 0x07060302
          - store tile[16*t], low
          - store tile[16*t + 4096], high
          - x = load a[8192*i + 16*t + 8192]
          - y = load a[8192*i + 16*t + 12288]
      - for i < trips: *step
      - store c[64*t + 0], sum0
      - store c[64*t + 16384], sum1
      - store c[64*t + 32768], sum2
      - store c[64*t + 49152], sum3
