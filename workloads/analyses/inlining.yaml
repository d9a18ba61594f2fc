version: 1
description: >-
  `mix` costs more than the plain threshold. `hot` shares a much-used global with it, so the bonus
  inlines it there; `cold` uses that global only 10 times, and keeps its call.
target: z16
globals:
  state: {bytes: 128}
functions:
  - name: mix
    parameters: {key: int}
    body:
      - repeat k < 24:
          - x = load state[4*k]
          - x = mul x, key
          - x = add x, 1
          - store state[4*k], x
  - name: hot
    parameters: {key: int}
    body:
      - repeat k < 5:
          - store state[4*k], key
      - call mix(key)
      - repeat k < 6:
          - store state[96 + 4*k], key
  - name: cold
    parameters: {key: int}
    body:
      - repeat k < 5:
          - store state[4*k], key
      - call mix(key)
      - repeat k < 5:
          - store state[96 + 4*k], key
