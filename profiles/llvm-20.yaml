# What LLVM 20 lacks of LLVM 21. Checked against llc 20.1.8.
version: 1
extends: llvm-21
release: 20
scheduler:
  clusters_as_sets: false
  lookup_depth: 6
  remat: constants
  groups_limit_waves: false
  accumulators_by_attribute: false
iglp:
  single_wave_gemm:
    pairs_by_flat_loads: false
targets:
  scheduling/amdgpu:
    scheduling:
      strategies: {iterative-ilp: null}
