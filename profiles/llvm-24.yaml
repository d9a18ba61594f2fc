# What LLVM 24 has changed so far. Checked against the LLVM 24.0.0git of Triton 3.9.0.
version: 1
extends: llvm-23
release: 24
targets:
  gfx1201:
    compiler:
      timings:
        trans: {latency: 9}
        quarter_rate: {latency: 6}
        scalar_trans: {latency: 8}
