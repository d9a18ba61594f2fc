version: 1
description: Strategy 2 does not fit the second kernel, which after allocation gets the groups of the first
functions:
  - name: packed
    attention: {probabilities: f16, iglp: 2}
  - name: unpacked
    attention: {probabilities: f32, iglp: 2}
