version: 1
description: The attention loop in a form in which iglp_opt(2) fills as many groups as in clang's kernel
functions:
  - name: attention_fma
    attention: {keys: 64, head: 64, probabilities: f16, decay: fma, iglp: 2}
