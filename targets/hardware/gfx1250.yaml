# Nothing here was measured: these are RDNA's figures, with LLVM's passes for a WMMA.
extends: [hardware/rdna]
hardware:
  note: an estimate, from RDNA 4's figures and LLVM's timings; one SIMD, without caches or bank conflicts
  source: estimate
  units:
    matrix: {source: "estimate: the passes of LLVM 22, SISchedule.td"}
    valu: {source: "estimate: as on RDNA 4"}
    scalar: {source: "estimate: as on RDNA 4"}
    trans: {port: valu, source: "estimate: a unit of its own, as in LLVM 22, SISchedule.td"}
  rules:
    trans: {unit: trans, latency: 7}
    matrix: {blocks: null}
