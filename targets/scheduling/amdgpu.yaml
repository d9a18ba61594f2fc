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
  strategies:
    max-ilp:
      rules:
        [excess_pressure, physical_register, stall, critical_unit, demanded_unit, any_latency, weak_edges, cluster,
         critical_pressure, order]
      mutations: [iglp]
    max-memory-clause:
      rules:
        [physical_register, excess_pressure, critical_pressure, cluster, loop_latency, long_load, stall, weak_edges,
         critical_unit, demanded_unit, latency, order]
      mutations: [cluster_loads, cluster_stores, fence_latency]
    iterative-ilp:
      picker: ilp
      mutations: [cluster_loads, cluster_stores, fuse_conditions, iglp]
  post_ra_direction_attribute: amdgpu-post-ra-direction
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
    amdgpu-sched-strategy: [iterative-minreg, iterative-maxocc]
