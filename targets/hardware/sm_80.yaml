# One of an SM's four schedulers. A cycle is one clock.
hardware:
  note: a model of PTX, which ptxas will reorder and allocate anew
  taken_branch: 4
  source: estimate
  workgroup: {attributes: [nvvm.reqntid, nvvm.maxntid], threads_per_round: 128}
  units:
    tensor: {source: "arXiv 2402.13499, mma.sync m16n8k16 f16; the interval follows from its throughput"}
    integer: {source: "latency from ptxas's stall counts; interval from the number of lanes"}
    float: {source: "latency from ptxas's stall counts; interval from the number of lanes"}
    double: {source: estimate}
    special: {source: "Accel-Sim, trace.config"}
    memory: {queue: 8, source: "latencies from arXiv 2402.13499, interval from arXiv 2503.20481; the queue is an estimate"}
  # All instructions of a scheduler go through one port.
  single_issue: true
  memory:
    accesses: [{class: [vmem_read, vmem_write, scalar_memory]}, {opcodes: CP_ASYNC_COMMIT_GROUP}]
  rules:
    integer: {unit: integer, interval: 2, latency: 4}
    control: {class: [wait, branch], interval: 1}
    barrier: {class: [barrier], interval: 1, joins_waves: true}
    float: {class: [valu], opcodes: "*{F,f}{16,32}*", unit: float, interval: 2, latency: 4}
    double: {class: [valu], opcodes: "*{F,f}64*", unit: double, interval: 4, latency: 8}
    special: {class: [trans], unit: special, interval: 8, latency: 20}
    tensor: {class: [matrix], unit: tensor, interval: 8, latency: 25}
    shared: {class: [ds_read, ds_write], unit: memory, interval: 4, latency: 29}
    # A hit in L2.
    global: {class: [vmem_read, vmem_write, scalar_memory], unit: memory, interval: 4, latency: 262}
    # It stands for its group of copies, and finishes just after the last of them.
    commit: {opcodes: CP_ASYNC_COMMIT_GROUP, unit: memory, interval: 1, latency: 262}
    move:
      opcodes: [COPY, "MOV_*_r", "V2[IF]*to*", "I{32,64}toV2*"]
      free: true
      source: "estimate: ptxas coalesces them"
