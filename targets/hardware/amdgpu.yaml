# The units of an AMD SIMD, and the opcodes that each runs. The figures are in cycles of four clocks, as on CDNA.
hardware:
  clocks_per_cycle: 4
  taken_branch: 4
  source: estimate
  workgroup: {attributes: [amdgpu-flat-work-group-size], threads_per_round: 256}
  units:
    matrix: {port: valu, source: "ROCm/amd_matrix_instruction_calculator, whose passes equal LLVM 22's"}
    valu: {source: "LLVM 22, SISchedule.td"}
    scalar: {source: "LLVM 22, SISchedule.td"}
    lds:
      delay: 12
      queue: 8
      source: >-
        reads measured on MI308X (tingqli/pyhip, docs/mem_latency.md); queue measured on gfx950
        (ROCm/gfx950-gluon-tutorials, docs/lds_throughput.md); an estimate for writes and for other generations
    vmem:
      delay: 125
      queue: 63
      source: >-
        four dwords from HBM at their fastest on MI308X (tingqli/pyhip, docs/mem_latency.md); an estimate for other
        widths and generations, and for the queue, which is as deep as vmcnt counts
    smem: {delay: 12, queue: 15, source: "estimate: a hit in the scalar cache, as fast as LDS"}
  rules:
    scalar: {unit: scalar, interval: 1}
    wait: {class: [wait], interval: 1}
    barrier: {opcodes: [S_BARRIER, S_BARRIER_WAIT], unit: scalar, interval: 1, joins_waves: true}
    valu: {class: [valu, copy, inline_asm], unit: valu, interval: 1}
    trans: {class: [trans], unit: valu, interval: 4}
    # Without an interval, the passes are those of the compiler's timing.
    matrix: {class: [matrix], unit: matrix}
    matrix_f64: {class: [matrix], opcodes: "*_F64_*", unit: matrix, blocks: valu}
    smem: {class: [scalar_memory], unit: smem, interval: 1}
    lds_1: {class: [ds_read, ds_write], unit: lds, interval: 1}
    lds_2: {class: [ds_read, ds_write], opcodes: ["*_B64*", "*{2,2ST64}_B32*"], unit: lds, interval: 2}
    lds_3: {class: [ds_read, ds_write], opcodes: "*_B96*", unit: lds, interval: 3}
    lds_4: {class: [ds_read, ds_write], opcodes: ["*_B128*", "*{2,2ST64}_B64*"], unit: lds, interval: 4}
    vmem_1: {class: [vmem_read, vmem_write], unit: vmem, interval: 2}
    vmem_2: {class: [vmem_read, vmem_write], opcodes: ["*X2*", "*{B,V,A}64*"], unit: vmem, interval: 4}
    vmem_3: {class: [vmem_read, vmem_write], opcodes: ["*X3*", "*96*"], unit: vmem, interval: 6}
    vmem_4: {class: [vmem_read, vmem_write], opcodes: ["*X4*", "*128*"], unit: vmem, interval: 8}
