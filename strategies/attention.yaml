# Attention: the matrix instructions that make the scores come first. Then the softmax's exps are
# spread between the matrix instructions that use them, so that the two units work at once.
version: 1
name: attention
require: [mfma >= 2, trans > 0]
counts:
  # Q*K and P*V take the same number of matrix instructions when K and V are equally wide.
  steps: ceil_div(mfma, 2)
  exps_per_step: ceil_div(trans, steps)
groups:
  - {mask: mfma, size: mfma, rules: [feeds: trans]}
  # One matrix instruction needs four to eight exps, so these run ahead.
  - {mask: trans, size: "max(8, exps_per_step)", rules: [feeds: mfma]}
  - repeat: steps
    groups:
      - {mask: mfma, size: 1, rules: [fed_by: trans]}
      - {mask: trans, size: exps_per_step, rules: [feeds: mfma]}
