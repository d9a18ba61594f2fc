# What LLVM 24 has changed so far. Checked against the LLVM 24.0.0git of Triton 3.9.0.
version: 1
extends: llvm-23
release: 24
targets:
  # Narrow products take half the passes.
  opcodes/gfx1250:
    opcodes:
      - {match: ["V_WMMA_*_16X16X64_[FB][PF]8_*", "V_WMMA_*_f4_f4_*"], timing: wmma_4}
      - {match: "V_WMMA_*_F8F6F4_*", timing: wmma_8}
