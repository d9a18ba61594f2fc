version: 1
description: The inner loop of a fused attention forward pass
functions:
  - name: attention
    attention: {keys: 64, head: 64, probabilities: f16, iglp: 2}
