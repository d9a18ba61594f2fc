# iglp_opt(0) as data: two LDS accesses after each matrix instruction.
version: 1
name: small-gemm
require: [mfma > 0]
groups:
  # The spare groups let an instruction settle later than its first chance.
  - repeat: 3 * mfma
    groups:
      - {mask: mfma, size: 1}
      - {mask: ds, size: 2}
