# MFMAs after a softmax. The matrix unit runs beside the vector unit, so each MFMA that uses the
# probabilities is followed by vector work to hide: exponentials, or their conversions and sums.
version: 1
name: softmax
require: [mfma >= 2, trans > 0]
counts:
  # Q*K and P*V take the same number of matrix instructions when K and V are equally wide.
  steps: ceil_div(mfma, 2)
  # A step's share of the exponentials, and one vector instruction for each.
  work: 2 * ceil_div(trans, steps)
groups:
  - repeat: steps
    groups:
      - {mask: mfma, rules: [fed_by: trans]}
      - {mask: trans|valu, size: work}
