extends: [hardware/gfx942]
hardware:
  units:
    matrix: {source: "LLVM 22, SISchedule.td; co-issue is an estimate, carried over from gfx942"}
