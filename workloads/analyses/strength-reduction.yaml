version: 1
description: Three addresses, each one opaque step from the last. LLVM's search takes 8 differences here.
target: sm_80
functions:
  - name: chain
    kernel: true
    parameters: {root: global, offset0: int, delta1: int, delta2: int, common: int}
    body:
      - offset1 = add offset0, delta1
      - offset2 = add offset1, delta2
      - base0 = gep root, offset0
      - candidate0 = gep base0, common
      - store8 candidate0[0], 0
      - base1 = gep root, offset1
      - candidate1 = gep base1, common
      - store8 candidate1[0], 1
      - base2 = gep root, offset2
      - candidate2 = gep base2, common
      - store8 candidate2[0], 2
