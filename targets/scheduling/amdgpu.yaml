# How LLVM 22 schedules AMD GPUs: GCNSchedStrategy.cpp, AMDGPUTargetMachine.cpp and MachineScheduler.cpp.
scheduling:
  pre_ra:
    direction: both
    rules:
      [physical_register, excess_pressure, critical_pressure, loop_latency, stall, cluster, weak_edges, critical_unit,
       demanded_unit, latency, order]
    pending_rules: [physical_register, excess_pressure, critical_pressure, critical_unit, demanded_unit]
    mutations: [cluster_loads, iglp, fuse_conditions, fence_latency]
    directives_exclude_mutations: true
  post_ra:
    direction: top_down
    rules: [stall, cluster, critical_unit, demanded_unit, latency, order]
    mutations: [cluster_loads, iglp, fence_latency]
    directives_exclude_mutations: true
    exclusion_persists: true
  reentry: [unclustered, low_occupancy, rematerialize]
  pressure:
    occupancy:
      {margin: 3, unclustered_margin: 7, vector_lookahead: 16, memory_bound_waves: 4, stall_allowance: 10, wave_size: 64}
    sets: [{file: sgpr, also: [vcc]}, {file: vgpr}]
  boundary_registers: [exec]
  track_lanes: true
  ready_limit: 256
  access_limit: 1000
  fences: {load_latency: 2000, signal_latency: 16, narrow_scopes: [wavefront, wavefront-one-as, singlethread-one-as]}
  lane_dependent: [V_CMP*, V_READFIRSTLANE_B32]
  unmodelled:
    amdgpu-sched-strategy: [max-ilp, max-memory-clause, iterative-ilp, iterative-minreg, iterative-maxocc]
    amdgpu-post-ra-direction: [bottomup, bidirectional]
