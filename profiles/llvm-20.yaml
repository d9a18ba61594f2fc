# What LLVM 20 lacks of LLVM 21. Checked against llc 20.1.8.
version: 1
extends: llvm-21
release: 20
scheduler:
  clusters_as_sets: false
  remat: constants
