# iglp_opt(3) as data: one transcendental after each matrix instruction.
version: 1
name: simple-exp
require: [mfma > 0]
groups:
  - repeat: 3 * mfma
    groups:
      - {mask: mfma, size: 1}
      - {mask: trans, size: 1}
