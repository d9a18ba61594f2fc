# What the RDNA generations share, for waves of 32. A cycle is one clock.
extends: [hardware/amdgpu]
hardware:
  note: a model of one SIMD, without caches or traffic from other SIMDs; no measurement stands behind it
  clocks_per_cycle: 1
  taken_branch: 16
  workgroup: {threads_per_round: 128}
  units:
    matrix: {source: ROCm/amd_matrix_instruction_calculator}
    valu: {delay: 4}
    scalar: {delay: 1}
    lds: {delay: 48, source: "estimate: CDNA's latency and bytes per clock"}
    vmem: {delay: 500, source: "estimate: CDNA's latency and bytes per clock"}
    smem: {delay: 48}
  rules:
    trans: {latency: 10, source: "latency from LLVM 22, SISchedule.td; quarter rate is an estimate"}
    matrix: {blocks: valu}
    lds_1: {interval: 2}
    lds_2: {interval: 4}
    lds_3: {interval: 6}
    lds_4: {interval: 8}
    vmem_1: {interval: 4}
    vmem_2: {interval: 8}
    vmem_3: {interval: 12}
    vmem_4: {interval: 16}
    multiply:
      opcodes: ["V_MUL_{LO,HI}_[IU]32*", "V_MAD_[IU]64_*"]
      unit: valu
      interval: 4
      latency: 8
      source: latency from LLVM 22, SISchedule.td; quarter rate is an estimate
    double:
      class: [valu, trans]
      opcodes: "*_F64*"
      unit: valu
      interval: 32
      latency: 38
      source: latency from LLVM 22, SISchedule.td; the rate is an estimate
    # The model already holds a reader until its operands are ready, which is all that this hint asks.
    delay_hint: {opcodes: S_DELAY_ALU, free: true}
