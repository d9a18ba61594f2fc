# What NVIDIA GPUs share. PTX has only virtual registers; these files are the ones that ptxas allocates.
extends: [opcodes/nvptx]
triple: nvptx64-nvidia-cuda
family: nvptx

registers:
  files:
    predicate: {kind: scalar, count: 64, names: {"p#": {halves: 2}}}
    register: {kind: vector, count: 255, names: {"r#": {halves: 2}}}
  classes:
    - {match: [b1, int1regs], file: predicate, halves: 2}
    - {match: [b16, int16regs], file: register, halves: 2}
    - {match: ["b{32,64,128}", "{int,float}{32,64,128}regs"], file: register, alignment: 4}
  subregisters:
    "sub#": {halves: 2}
  special: {vrframe32: [], vrframe64: [], vrframelocal32: [], vrframelocal64: [], vrdepot: []}
  reserved: vr*

# An SM, whose four schedulers count as SIMDs.
occupancy:
  source: estimate, from NVIDIA's limits for each compute capability
  max_waves: 16
  wave_size: 32
  simds: 4
  max_groups: 32
  max_group_size: 1024
  default_group_size: 128
  shared_bytes: 167936
  vector: {total: 512, granule: 8, per_wave: 255}
  scalar: {addressable: 64}
  attributes: {group_shape: [nvvm.reqntid, nvvm.maxntid], vector: nvvm.maxnreg}

compiler:
  source: estimate; LLVM has no timing model for NVPTX
  issue_width: 1
  buffer: 1
  load_latency: 4
  units:
    ALU: {count: 1, queueing: in_order}
    Branch: {count: 1, queueing: in_order}
    Memory: {count: 1, queueing: in_order}
    Special: {count: 1, queueing: in_order}
    Tensor: {count: 1, queueing: reserved}
  timings:
    alu: {latency: 4, units: {ALU: 1}}
    special: {latency: 20, units: {Special: 1}}
    tensor: {latency: 24, units: {Tensor: 8}}
    shared: {latency: 29, units: {Memory: 1}}
    global: {latency: 260, units: {Memory: 1}}
    branch: {latency: 8, units: {Branch: 1}}

analyses:
  source: LLVM 22, NVPTXTargetTransformInfo.h
  inline_threshold: 225
  inline_multiplier: 11
  kernel_lifetime: true
  indexed_addressing: nowhere
